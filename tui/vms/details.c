/* A VM's details. Where a setting differs from what the agent reports as in force, both are shown.
 */
#include "api/model/egress.h"
#include "api/model/folder.h"
#include "api/model/limits.h"
#include "api/model/machine.h"
#include "base/clock.h"
#include "base/text.h"
#include "tui/vms/vms.h"

#include <inttypes.h>

/* NULL unless the sandbox is known to run. */
static json_t *in_force(const json_t *vm, const char *what)
{
    return json_object_get(json_object_get(vm, "in_force"), what);
}

bool vm_is_isolated(const json_t *vm, const char *kind)
{
    size_t i = 0;
    const json_t *name = NULL;
    json_array_foreach (in_force(vm, "walls"), i, name)
        if (text_equal(json_string_value(name), kind))
            return true;
    return false;
}

static void describe_use(struct sheet *sheet, const json_t *row, int64_t now)
{
    AUTO_FREE char *memory = text_bytes(json_number(row, "memory_bytes"));
    AUTO_FREE char *disk = text_bytes(json_number(row, "disk_bytes"));
    const int64_t started = json_time(row, "started");
    if (started)
        sheet_fact(sheet, "Use", TONE_PLAIN, "CPU %" PRId64 "%%, memory %s, disk %s, up %s",
                   json_number(row, "cpu_percent"), memory, disk,
                   clock_span_words(GREATER(now - started, 0)).text);
    else if (json_number(row, "disk_bytes"))
        sheet_fact(sheet, "Use", TONE_PLAIN, "disk %s", disk);
    if (text_equal(json_text(row, "disk_state"), "over_limit"))
        sheet_fact(sheet, "Disk", TONE_BAD, "over its limit: if it grows, its programs are paused");
    else if (text_equal(json_text(row, "disk_state"), "host_full"))
        sheet_fact(sheet, "Disk", TONE_BAD, "its host's disk is full");
}

static void describe_isolation(struct sheet *sheet, const json_t *row, UNUSED int64_t now)
{
    static const char *const kinds[] = {"account", "files", "processes", "network"};
    if (!in_force(row, "walls"))
        return;
    AUTO_BUF struct buf text = {0};
    bool all = true;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        buf_join(&text, "  ", vm_is_isolated(row, kinds[i]) ? "✓ " : "✗ no ");
        buf_printf(&text, "%s%s", kinds[i], vm_is_isolated(row, kinds[i]) ? "" : " isolation");
        all = all && vm_is_isolated(row, kinds[i]);
    }
    sheet_fact(sheet, "Isolation", all ? TONE_GOOD : TONE_WARN, "%s", buf_text(&text));
    size_t i = 0;
    const json_t *gap = NULL;
    json_array_foreach (in_force(row, "wall_gaps"), i, gap) {
        AUTO_FREE char *words = json_display(gap);
        sheet_fact(sheet, "", TONE_WARN, "%s", words);
    }
}

void describe_egress(struct sheet *sheet, const json_t *row, UNUSED int64_t now)
{
    static const char *const reaches[] = {[EGRESS_NONE] = "nothing",
                                          [EGRESS_MODEL] = "Vertex AI only",
                                          [EGRESS_PACKAGES] = "Vertex AI and the package mirrors",
                                          [EGRESS_NAMED] = "Vertex AI, the mirrors and named hosts",
                                          [EGRESS_OPEN] = "any public host"};
    const char *name = json_text(row, "egress");
    const enum egress_level level = egress_level_named(name);
    const char *applied = json_string_value(in_force(row, "egress"));
    AUTO_FREE char *hosts = json_display(json_object_get(row, "egress_hosts"));
    sheet_fact(sheet, "Egress", level == EGRESS_OPEN ? TONE_WARN : TONE_PLAIN, "%s: %s%s", name,
               reaches[level],
               text_equal(json_text(row, "egress_source"), "default") ? " (the default)" : "");
    sheet_fact(sheet, "", TONE_PLAIN, "%s", hosts);
    if (applied && !text_equal(applied, name))
        sheet_fact(sheet, "", TONE_WARN, "%s is still in force", applied);
    if (applied && !vm_is_isolated(row, "network"))
        sheet_fact(sheet, "", TONE_BAD, "not enforced: a program can go around the proxy");
    if (json_is_true(in_force(row, "model_blocked")))
        sheet_fact(sheet, "", TONE_BAD, "model calls are blocked: the budget is spent");
}

static char *word_limit(enum limit limit, int64_t amount)
{
    switch (limit) {
    case LIMIT_MEMORY:
        return xasprintf("%" PRId64 " MB of memory", amount);
    case LIMIT_DISK:
        return xasprintf("%" PRId64 " MB of disk", amount);
    case LIMIT_CPUS:
        return xasprintf("%" PRId64 " core%s", amount, text_plural(amount));
    case LIMIT_PROCESSES:
        return xasprintf("%" PRId64 " processes", amount);
    default:
        return xasprintf("stops after %s idle", clock_span_words(amount * SECOND).text);
    }
}

/* The portal itself stops an idle one. The rest is up to the host's cgroups. */
void describe_limits(struct sheet *sheet, const json_t *row, UNUSED int64_t now)
{
    const json_t *running = in_force(row, "limits_wanted");
    const json_t *wanted = running ? running : json_object_get(row, "limits");
    AUTO_BUF struct buf enforced = {0};
    AUTO_BUF struct buf unenforced = {0};
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        const char *name = limit_kinds[limit].name;
        const int64_t amount = LESSER(json_number(wanted, name), limit_kinds[limit].most);
        const bool holds =
            !running || limit == LIMIT_IDLE || json_number(in_force(row, "limits"), name);
        AUTO_FREE char *words = amount > 0 ? word_limit(limit, amount) : NULL;
        if (words)
            buf_join(holds ? &enforced : &unenforced, ", ", words);
    }
    if (running || enforced.length)
        sheet_fact(sheet, "Limits", TONE_PLAIN, "%s%s", running ? "" : "for its next start: ",
                   enforced.length ? buf_text(&enforced) : "none");
    if (unenforced.length)
        sheet_fact(sheet, "", TONE_WARN, "not in force on this host: %s", buf_text(&unenforced));
}

/* The entry of the list that is that folder in that mode, or NULL. */
static const json_t *find_folder(const json_t *list, const json_t *folder)
{
    size_t i = 0;
    const json_t *each = NULL;
    json_array_foreach (list, i, each)
        if (text_equal(json_text(each, "path"), json_text(folder, "path")) &&
            text_equal(json_text(each, "name"), json_text(folder, "name")) &&
            json_flag(each, "writable") == json_flag(folder, "writable"))
            return each;
    return NULL;
}

static void describe_folder(struct sheet *sheet, const json_t *folder, const char *caveat,
                            const char *why)
{
    sheet_fact(sheet, "Folder", *caveat ? TONE_WARN : TONE_PLAIN, "%s at /mnt/%s, %s",
               json_text(folder, "path"), json_text(folder, "name"),
               json_flag(folder, "writable") ? "writable" : "read-only");
    sheet_fact(sheet, "", TONE_WARN, "%s%s", caveat, why);
}

void describe_folders(struct sheet *sheet, const json_t *row, UNUSED int64_t now)
{
    const json_t *wanted = json_object_get(row, "folders");
    const json_t *mounted = in_force(row, "folders");
    size_t i = 0;
    const json_t *folder = NULL;
    json_array_foreach (wanted, i, folder) {
        const json_t *outcome = find_folder(mounted, folder);
        const char *refusal = json_text(outcome, "refused");
        describe_folder(sheet, folder,
                        *refusal  ? "refused: "
                        : outcome ? ""
                        : mounted ? "not connected until all its programs end, or a restart"
                                  : "not connected until the sandbox runs",
                        refusal);
    }
    const char *until = folder_find_withdrawn(mounted, wanted)
                            ? "its agent has ended the sandbox's programs"
                            : "all its programs end, or a stop";
    json_array_foreach (mounted, i, folder)
        if (!find_folder(wanted, folder) && !*json_text(folder, "refused"))
            describe_folder(sheet, folder, "still connected until ", until);
}

static char *word_fate(const json_t *vm, const json_t *home, int64_t now)
{
    if (text_equal(json_text(vm, "status"), "revoked"))
        return xstrdup("It stays until someone deletes it on the host");
    if (json_flag(home, "discard"))
        return xstrdup("The agent has yet to delete it");
    if (json_time(home, "until") > now)
        return xasprintf("It is kept until %s, or 'vms discard'", json_text(home, "until"));
    return xstrdup("It is deleted once its owner has no hold or suspension");
}

void describe_set_aside(struct sheet *sheet, const json_t *row, int64_t now)
{
    size_t i = 0;
    const json_t *home = NULL;
    json_array_foreach (json_object_get(row, "set_aside"), i, home) {
        AUTO_FREE char *fate = word_fate(row, home, now);
        sheet_fact(sheet, "Set aside", TONE_WARN, "set-aside/%s in the agent's folder",
                   json_text(home, "id"));
        sheet_fact(sheet, "", TONE_PLAIN, "This home was kept because %s. %s.",
                   json_text(home, "reason"), fate);
    }
}

static void describe_claude(struct sheet *sheet, const json_t *row, UNUSED int64_t now)
{
    const char *location = json_string_value(in_force(row, "location"));
    if (location)
        sheet_fact(sheet, "Claude Code", TONE_PLAIN, "set to Vertex AI in %s", location);
    size_t i = 0;
    const json_t *note = NULL;
    json_array_foreach (in_force(row, "notes"), i, note) {
        AUTO_FREE char *text = json_display(note);
        sheet_fact(sheet, "", TONE_WARN, "%s", text);
    }
}

enum tone tone_of_host(const json_t *host)
{
    return text_equal(json_text(host, "status"), "refused") ? TONE_WARN : TONE_PLAIN;
}

void describe_host_in_a_line(struct sheet *sheet, const json_t *row, int64_t now)
{
    AUTO_FREE char *time = time_in_brief(json_time(row, "last_seen"), now);
    const char *status = json_text(row, "status");
    AUTO_FREE char *count = text_count(json_number(row, status));
    sheet_fact(sheet, time, tone_of_host(row), "%s  %s  %s time%s  %s", status,
               json_text(row, "host"), count, text_plural(json_number(row, status)),
               json_text(row, "reason"));
    sheet_clip_last(sheet);
}

enum tone tone_of_vm(const json_t *vm)
{
    const char *actual = json_text(vm, "actual");
    if (!text_equal(json_text(vm, "status"), "active"))
        return TONE_QUIET;
    if (*json_text(vm, "difference"))
        return text_equal(actual, "failed") ? TONE_BAD : TONE_WARN;
    return text_equal(actual, "running") ? TONE_GOOD : TONE_PLAIN;
}

static char *state_of_vm(const json_t *vm)
{
    if (text_equal(json_text(vm, "status"), "pending"))
        return xstrdup(json_text(vm, "difference"));
    return join_fields(vm, ": ", FIELDS("actual", "difference"));
}

static char *wanted_state(const json_t *vm)
{
    const char *stop = json_text(vm, "stop");
    if (!*stop)
        return xstrdup(json_text(vm, "wanted"));
    AUTO_FREE char *who = join_fields(vm, ": ", FIELDS("stopped_by", "stop_reason"));
    if (text_equal(json_text(vm, "status"), "revoked"))
        return xasprintf("revoked by %s", *who ? who : stop);
    return xasprintf("stopped by %s; %s", *who ? who : stop,
                     text_equal(json_text(vm, "who_can_start"), "security")
                         ? "only security or an admin can start it"
                     : text_equal(stop, "staff") ? "its owner cannot start it"
                                                 : "ssh starts it");
}

static void describe_machine(struct sheet *sheet, const json_t *row)
{
    struct machine_name name;
    const char *status = json_text(row, "machine_status");
    if (!machine_parse(json_text(row, "machine"), &name))
        return;
    sheet_fact(sheet, "Machine", TONE_PLAIN, "%s%sin %s of %s", status, *status ? ", " : "",
               name.zone, name.project);
    if (!text_equal(json_text(row, "machine_error"), json_text(row, "difference")))
        sheet_fact(sheet, "", TONE_BAD, "%s", json_text(row, "machine_error"));
}

static void describe_state(struct sheet *sheet, const json_t *row)
{
    AUTO_FREE char *state = state_of_vm(row);
    AUTO_FREE char *wanted = wanted_state(row);
    AUTO_FREE char *kind = join_fields(row, ", as ", FIELDS("kind", "account"));
    const char *status = json_text(row, "status");
    sheet_fact(sheet, "VM", TONE_STRONG, "%s", json_text(row, "name"));
    sheet_fact(sheet, "Owner", TONE_STRONG, "%s", json_text(row, "user"));
    sheet_fact(sheet, *kind ? "Kind" : "Address", TONE_PLAIN, "%s%s%s", kind, *kind ? ", at " : "",
               json_text(row, "address"));
    if (text_equal(json_text(row, "home"), "ephemeral"))
        sheet_fact(sheet, "Home", TONE_WARN,
                   "ephemeral: a stop by its owner or by idleness wipes it");
    if (!text_equal(status, "active"))
        sheet_fact(sheet, "Status", tone_of_status(status), "%s", status);
    sheet_fact(sheet, "Wanted", TONE_PLAIN, "%s", wanted);
    sheet_fact(sheet, "Actual", tone_of_vm(row), "%s", state);
    describe_machine(sheet, row);
    sheet_fact(sheet, "Sessions", TONE_PLAIN, "%" PRId64 " open", json_number(row, "sessions"));
}

void describe_vm_briefly(struct sheet *sheet, const json_t *row, int64_t now)
{
    describe_state(sheet, row);
    describe_time(sheet, "Last heard", json_time(row, "last_seen"), now);
    sheet_fact(sheet, "Id", TONE_PLAIN, "%s", json_text(row, "id"));
}

void describe_vm(struct sheet *sheet, const json_t *row, int64_t now)
{
    describe_fn *const parts[] = {describe_use,    describe_isolation, describe_egress,
                                  describe_limits, describe_folders,   describe_set_aside,
                                  describe_claude};
    describe_state(sheet, row);
    for (size_t i = 0; i < COUNT(parts); i++)
        parts[i](sheet, row, now);
    describe_time(sheet, "Last heard", json_time(row, "last_seen"), now);
    sheet_fact(sheet, "Id", TONE_PLAIN, "%s", json_text(row, "id"));
}

void describe_vm_in_a_line(struct sheet *sheet, const json_t *row, UNUSED int64_t now)
{
    AUTO_FREE char *state = state_of_vm(row);
    sheet_fact(sheet, json_text(row, "name"), tone_of_vm(row), "wanted %s, actual %s",
               json_text(row, "wanted"), state);
    sheet_clip_last(sheet);
}
