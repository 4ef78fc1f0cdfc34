#include "tui/audit/archived.h"

#include "base/clock.h"

#include <inttypes.h>

char *archived_notice(const json_t *reply)
{
    const json_t *archived = json_object_get(reply, "archived");
    return archived ? xasprintf("Events up to %" PRId64 " (%s) are archived, and left out here.",
                                json_number(archived, "seq"),
                                clock_rfc3339(json_time(archived, "until")).text)
                    : NULL;
}

char *pruned_notice(const struct resource *resource, const json_t *reply)
{
    const int64_t until = json_time(json_object_get(reply, "pruned"), "until");
    return until ? xasprintf("Some %s from before %s have been deleted, and are left out here.",
                             resource->name, clock_rfc3339(until).text)
                 : NULL;
}

bool stop_if_archived(struct invocation *invocation, const json_t *reply, int64_t seq)
{
    if (json_number(json_object_get(reply, "archived"), "seq") <= seq)
        return false;
    AUTO_ERROR struct error err = {0};
    error_set(&err, ERROR_ARCHIVED, "event %" PRId64 " was archived before it could be read",
              seq + 1);
    error_set_next(&err, "Run this again once the archiving has ended.");
    invocation_finish(invocation, &err);
    return true;
}
