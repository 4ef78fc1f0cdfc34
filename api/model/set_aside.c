#include "api/model/set_aside.h"

#include "base/clock.h"
#include "base/text.h"

#include <string.h>

static const struct {
    const char *name;
    const char *reason;
} causes[] = {
    [SET_ASIDE_NO] = {"", ""},
    [SET_ASIDE_STAFF_STOP] = {"staff_stop", "staff stopped the sandbox"},
    [SET_ASIDE_CONCERN] = {"concern", "there was a block or an alert concerning its owner"},
    [SET_ASIDE_VM_REVOKED] = {"vm_revoked", "the VM was revoked"},
    [SET_ASIDE_PORTAL_RESTORED] = {"portal_restored", "the portal was restored or rolled back"},
    [SET_ASIDE_HOST_RESTARTED] = {"host_restarted", "its host restarted"},
    [SET_ASIDE_UPGRADED] = {"upgraded", "it was in use before the agent was upgraded"},
};

char *set_aside_id(int64_t time, enum set_aside_cause cause)
{
    AUTO_FREE char *compact =
        text_fill(clock_rfc3339(time).text, (const char *const[][2]){{"-", ""}, {":", ""}}, 2);
    return xasprintf("%s_%s", compact, causes[cause].name);
}

enum set_aside_cause set_aside_cause_of(const char *id)
{
    const size_t length = strspn(id, "0123456789TZ");
    for (size_t i = 0; length == strlen("20260301T031246Z") && i < COUNT(causes); i++)
        if (id[length] == '_' && text_equal(id + length + 1, causes[i].name))
            return (enum set_aside_cause)i;
    return SET_ASIDE_NO;
}

const char *set_aside_reason(enum set_aside_cause cause)
{
    return causes[cause].reason;
}
