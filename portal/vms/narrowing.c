#include "portal/vms/narrowing.h"

#include "api/model/egress.h"
#include "api/model/limits.h"
#include "base/text.h"
#include "portal/vms/policy.h"

static bool covers_host(const json_t *hosts, const char *wanted)
{
    AUTO_ERROR struct error unreadable = {0};
    struct endpoint target;
    if (!egress_host_parse(wanted, &target, &unreadable))
        return false;
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        struct endpoint listed;
        if (egress_host_parse(json_string_value(json_array_get(hosts, i)), &listed, &unreadable) &&
            egress_host_covers(&listed, &target))
            return true;
    }
    return false;
}

/* To go from `open` to a list of hosts counts as narrowing, whichever hosts the list names. */
static bool egress_narrows(const json_t *before, const json_t *after)
{
    const enum egress_level had = egress_level_named(json_text(before, "egress"));
    const json_t *hosts = json_object_get(after, "egress_hosts");
    for (size_t i = 0; i < json_array_size(hosts); i++)
        if (!covers_host(json_object_get(before, "egress_hosts"),
                         json_string_value(json_array_get(hosts, i))) &&
            !(had == EGRESS_OPEN && egress_level_named(json_text(after, "egress")) < had))
            return false;
    return egress_level_named(json_text(after, "egress")) <= had;
}

static bool covers_folder(const json_t *folders, const json_t *wanted)
{
    for (size_t i = 0; i < json_array_size(folders); i++) {
        const json_t *folder = json_array_get(folders, i);
        if (text_equal(json_text(folder, "path"), json_text(wanted, "path")))
            return json_flag(folder, "writable") || !json_flag(wanted, "writable");
    }
    return false;
}

static bool folders_narrow(const json_t *before, const json_t *after)
{
    const json_t *folders = json_object_get(after, "folders");
    for (size_t i = 0; i < json_array_size(folders); i++)
        if (!covers_folder(json_object_get(before, "folders"), json_array_get(folders, i)))
            return false;
    return true;
}

/* A limit that the portal leaves open can still have a value that the agent chose for its host. */
static bool limits_narrow(const struct settings *settings, const json_t *before,
                          const json_t *after)
{
    AUTO_JSON json_t *old_policy = policy_for_vm(settings, before, false);
    AUTO_JSON json_t *new_policy = policy_for_vm(settings, after, false);
    const json_t *in_force = json_object_get(json_object_get(before, "in_force"), "limits");
    for (const struct limit_kind *kind = limit_kinds; kind < limit_kinds + LIMIT_COUNT; kind++) {
        const json_t *old_value =
            json_object_get(json_object_get(old_policy, "limits"), kind->name);
        const json_t *new_value =
            json_object_get(json_object_get(new_policy, "limits"), kind->name);
        if (old_value == new_value || json_equal(old_value, new_value))
            continue;
        const int64_t wanted = json_integer_value(new_value);
        const int64_t had = json_integer_value(old_value) > 0 ? json_integer_value(old_value)
                                                              : json_number(in_force, kind->name);
        if (wanted <= 0 || (had > 0 && wanted > had))
            return false;
    }
    return true;
}

bool sandbox_change_narrows(const struct settings *settings, const json_t *before,
                            const json_t *after)
{
    return egress_narrows(before, after) && folders_narrow(before, after) &&
           limits_narrow(settings, before, after);
}
