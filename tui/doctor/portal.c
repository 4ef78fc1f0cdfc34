/* The state of the portal itself. */
#include "api/client.h"
#include "base/text.h"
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

static void add_row(json_t *rows, const char *check, const char *status, const char *detail,
                    const char *fix)
{
    json_array_append_new(rows, json_pack("{sssssoso}", "check", check, "status", status, "detail",
                                          json_from_text(detail), "fix",
                                          json_from_text(fix && *fix ? fix : NULL)));
}

json_t *checks_of_portal(const struct checkup *checkup)
{
    AUTO_ERROR struct error err = {0};
    AUTO_JSON json_t *overview =
        api_call_once(&checkup->identity, (struct api_request){.path = "/v1/overview"}, &err);
    const json_t *conditions = json_object_get(overview, "conditions");
    json_t *rows = json_array();
    if (!overview && err.code != ERROR_NOT_SERVED)
        add_row(rows, "portal", "failed", err.cause, err.next);
    else if (!conditions)
        add_row(rows, "portal", "unknown", "this portal does not report on its own state", NULL);
    size_t i = 0;
    const json_t *condition = NULL;
    json_array_foreach (conditions, i, condition)
        if (!text_equal(json_text(condition, "name"), "restore")) /* check_restore has said it */
            add_row(rows, json_text(condition, "name"), json_text(condition, "status"),
                    json_text(condition, "detail"), json_text(condition, "fix"));
    return rows;
}
