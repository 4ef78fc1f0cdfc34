/* Whether the portal lets anyone in: after a restore it waits. */
#include "api/client.h"
#include "tui/doctor/checks.h"

enum verdict check_restore(struct checkup *checkup, struct buf *found, struct error *err)
{
    AUTO_JSON json_t *me =
        api_call_once(&checkup->identity, (struct api_request){.path = "/v1/whoami"}, err);
    const json_t *waiting = json_object_get(me, "waiting");
    if (waiting) {
        error_set(err, ERROR_RESTORE_PENDING, "%s", json_text(waiting, "detail"));
        error_set_next(err, "%s", json_text(waiting, "fix"));
    }
    if (!me || waiting)
        return VERDICT_FAILED;
    buf_add(found, "the portal is not waiting after one");
    return VERDICT_OK;
}
