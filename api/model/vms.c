/* Sandboxes: their fields, limits, folders, set-aside homes and long poll. */
#include "api/model/descriptor.h"
#include "api/model/egress.h"
#include "api/model/folder.h"
#include "api/model/limits.h"
#include "api/model/set_aside.h"
#include "api/model/sync.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"

#include <string.h>

static const struct field vm_fields[] = {
    {"id", "Id", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"name", "Name", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF},
    {"user", "Owner", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF, .alias = "owner"},
    {"address", "Address", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"kind", "Kind", FIELD_CHOICE, .traits = FILTERS | BRIEF,
     .choices = CHOICES("container", "vm")},
    {"account", "Account", FIELD_TEXT, .traits = FILTERS},
    {"status", "Status", FIELD_CHOICE, .traits = FILTERS | SORTS | BRIEF,
     .choices = CHOICES("pending", "active", "expired", "revoked")},
    {"wanted", "Wanted", FIELD_CHOICE, .traits = FILTERS | SORTS | BRIEF,
     .choices = CHOICES("running", "stopped")},
    {"actual", "Actual", FIELD_CHOICE, .traits = FILTERS | SORTS | BRIEF,
     .choices = CHOICES("running", "stopped", "failed", "unknown")},
    {"detail", "Because", FIELD_TEXT, .traits = FILTERS},
    {"sessions", "Open sessions", FIELD_NUMBER, .traits = FILTERS, .alias = "ssh"},
    {"last_seen", "Agent last seen", FIELD_TIME, .traits = FILTERS | SORTS, .alias = "seen"},
    {"cert_expires", "Certificate ends", FIELD_TIME, .traits = FILTERS | SORTS | FIELD_AHEAD,
     .alias = "cert"},
    {"added", "Added", FIELD_TIME, .traits = FILTERS | SORTS},
    {"difference", "Not as wanted", FIELD_TEXT, .traits = FILTERS},
    {"stop", "Stop", FIELD_CHOICE, .traits = FILTERS, .choices = CHOICES("owner", "idle", "staff")},
    {"stopped_by", "Stopped by", FIELD_TEXT, .traits = FILTERS},
    {"stop_reason", "Stopped because", FIELD_TEXT, .traits = FILTERS},
    {"home", "Home", FIELD_CHOICE, .traits = FILTERS, .choices = CHOICES("lasting", "ephemeral")},
    {"set_aside", "Homes set aside", FIELD_JSON, .traits = 0},
    {"egress", "Egress", FIELD_CHOICE, .traits = FILTERS | SORTS | BRIEF,
     .choices = egress_level_names},
    {"egress_source", "Egress is", FIELD_CHOICE, .traits = FILTERS,
     .choices = CHOICES("default", "own")},
    {"egress_hosts", "Named hosts", FIELD_JSON, .traits = 0},
    {"limits", "Own limits", FIELD_JSON, .traits = 0},
    {"folders", "Folders", FIELD_JSON, .traits = 0},
    {"policy", "Policy", FIELD_CHOICE, .traits = FILTERS, .choices = CHOICES("applied", "pending")},
    {"in_force", "In force", FIELD_JSON, .traits = 0},
    {"started", "Started", FIELD_TIME, .traits = FILTERS | SORTS, .alias = "up"},
    {"cpu_percent", "CPU (%)", FIELD_NUMBER, .traits = FILTERS | SORTS, .alias = "cpu"},
    {"memory_bytes", "Memory", FIELD_NUMBER, .traits = FILTERS | SORTS, .alias = "memory"},
    {"disk_bytes", "Disk", FIELD_NUMBER, .traits = FILTERS | SORTS, .alias = "disk"},
    {"disk_state", "Disk is", FIELD_CHOICE, .traits = FILTERS,
     .choices = CHOICES("ok", "over_limit", "host_full", "unknown")},
    {"machine", "Machine", FIELD_TEXT, .traits = FINDS},
    {"machine_status", "Machine is", FIELD_TEXT, .traits = FILTERS},
    {"machine_error", "Machine's error", FIELD_TEXT, .traits = FILTERS},
    {"who_can_start", "Who can start it", FIELD_CHOICE, .traits = FILTERS,
     .choices = CHOICES("owner", "helpdesk", "security")},
};

const struct resource vms_resource = {
    .name = "vms",
    .singular = "vm",
    .key = "id",
    .named_by = "id or name",
    .default_sort = "name",
    .permit = PERMIT_READ_VMS,
    .fields = vm_fields,
    .field_count = COUNT(vm_fields),
};

/* With less memory or fewer processes than these, nobody could log in. */
const struct limit_kind limit_kinds[LIMIT_COUNT] = {
    [LIMIT_MEMORY] = {"memory_mb", 64, 10000000},
    [LIMIT_DISK] = {"disk_mb", 1, 1000000000},
    [LIMIT_CPUS] = {"cpus", 1, 4096},
    [LIMIT_PROCESSES] = {"processes", 16, 4000000},
    [LIMIT_IDLE] = {"idle_seconds", 1, INT64_C(365) * 24 * 60 * 60},
};

enum {
    LONGEST_NAME = 100
};

bool folder_check_path(const char *path, struct error *err)
{
    AUTO_FREE char *closed = xasprintf("%s/", path);
    if (*path == '/' && !strstr(closed, "//") && !strstr(closed, "/./") && !strstr(closed, "/../"))
        return true;
    error_set(err, ERROR_USAGE, "\"%s\" is not the whole path of a folder", path);
    return advise(err, "Write it as on the sandbox's host, like /srv/projects/audit, with no . or "
                       ".. in it.");
}

bool folder_check_name(const char *name, struct error *err)
{
    AUTO_FREE char *shown = text_safe(name);
    if (*name && *name != '.' && !strchr(name, '/') && strlen(name) <= LONGEST_NAME &&
        text_equal(shown, name))
        return true;
    error_set(err, ERROR_USAGE, "a folder cannot be called \"%s\" in the sandbox", name);
    return advise(err, "Give it a short name, with no / and no leading dot.");
}

static bool is_still_granted(const json_t *folder, const json_t *wanted)
{
    size_t i = 0;
    const json_t *each = NULL;
    json_array_foreach (wanted, i, each)
        if (text_equal(json_text(each, "path"), json_text(folder, "path")) &&
            (json_flag(each, "writable") || !json_flag(folder, "writable")))
            return true;
    return false;
}

const json_t *folder_find_withdrawn(const json_t *connected, const json_t *wanted)
{
    size_t i = 0;
    const json_t *folder = NULL;
    json_array_foreach (connected, i, folder)
        if (!*json_text(folder, "refused") && !is_still_granted(folder, wanted))
            return folder;
    return NULL;
}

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

#define LONGEST_HOLD (10 * SECOND)

int64_t sync_longest_hold(int64_t lease)
{
    return lease ? LESSER(lease / 3, LONGEST_HOLD) : LONGEST_HOLD;
}
