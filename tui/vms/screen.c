/* The VMs screen, and the list of hosts that sandboxes have tried to reach. */
#include "api/model/filter.h"
#include "base/clock.h"
#include "base/text.h"
#include "tui/audit/audit.h"
#include "tui/sessions/sessions.h"
#include "tui/vms/vms.h"

#include <inttypes.h>

/* An agent that has not joined, or is revoked, says nothing of it. */
static struct cell cell_actual(const struct cell_source *source)
{
    const char *status = json_text(source->row, "status");
    const char *shown =
        text_equal(status, "active") ? json_text(source->row, source->field) : status;
    return (struct cell){xstrdup(shown), tone_of_vm(source->row)};
}

/* A mark says that the level is set, but not enforced, for lack of network isolation. */
static struct cell cell_egress(const struct cell_source *source)
{
    const char *level = json_text(source->row, source->field);
    if (json_time(source->row, "started") && !vm_is_isolated(source->row, "network"))
        return (struct cell){xasprintf("%s✗", level), TONE_BAD};
    return (struct cell){xstrdup(level), text_equal(level, "open") ? TONE_WARN : TONE_PLAIN};
}

static struct cell cell_kind(const struct cell_source *source)
{
    const bool ephemeral = text_equal(json_text(source->row, "home"), "ephemeral");
    return (struct cell){xstrdup(json_text(source->row, ephemeral ? "home" : source->field)),
                         TONE_QUIET};
}

static struct cell cell_cpu(const struct cell_source *source)
{
    if (!json_time(source->row, "started"))
        return (struct cell){xstrdup("-"), TONE_QUIET};
    return (struct cell){xasprintf("%" PRId64 "%%", json_number(source->row, source->field)),
                         TONE_PLAIN};
}

static struct cell cell_size(const struct cell_source *source)
{
    const int64_t bytes = json_number(source->row, source->field);
    return bytes ? (struct cell){text_bytes(bytes), TONE_PLAIN}
                 : (struct cell){xstrdup("-"), TONE_QUIET};
}

static struct cell cell_disk(const struct cell_source *source)
{
    const char *state = json_text(source->row, "disk_state");
    if (text_equal(state, "host_full") || text_equal(state, "over_limit"))
        return (struct cell){xstrdup("full"), TONE_BAD};
    return cell_size(source);
}

static const struct column columns[] = {
    {"NAME", "name", .min_width = 12, .max_width = 28, .grow = 2},
    {"OWNER", "user", .min_width = 21, .max_width = 36, .grow = 4, .tone = TONE_ACCENT},
    {"KIND", "kind", .min_width = 9, .rank = 4, .format = cell_kind},
    {"WANTED", "wanted", .min_width = 7},
    {"ACTUAL", "actual", .min_width = 7, .format = cell_actual},
    {"EGRESS", "egress", .min_width = 9, .format = cell_egress},
    {"CPU", "cpu_percent", .min_width = 4, .rank = 1, .right = true, .format = cell_cpu},
    {"MEM", "memory_bytes", .min_width = 6, .rank = 2, .right = true, .format = cell_size},
    {"DISK", "disk_bytes", .min_width = 6, .rank = 3, .right = true, .format = cell_disk},
    {"UP", "started", .min_width = 4, .rank = 3, .right = true, .format = cell_age},
    {"SEEN", "last_seen", .min_width = 4, .rank = 6, .right = true, .format = cell_age},
    {"SSH", "sessions", .min_width = 3, .right = true, .format = cell_tally},
    {"NOT AS WANTED", "difference", .min_width = 20, .max_width = 60, .grow = 1, .rank = 8,
     .tone = TONE_WARN},
    {0},
};

static char *rows_of(const json_t *vm)
{
    return filter_exact("vm_id", json_text(vm, "id"));
}

static char *events_on(const json_t *vm)
{
    return filter_quote(json_text(vm, "id"));
}

static const struct section sections[] = {
    {"Hosts", .describe = describe_host_in_a_line, &hosts_resource, rows_of, "-last_seen",
     .limit = 10, .refresh = 2 * SECOND},
    {"Latest sessions", .describe = describe_session_in_a_line, &sessions_resource, rows_of,
     "-started", .limit = 5},
    {"Latest events", .describe = describe_event_in_a_line, &events_resource, events_on, "-seq",
     .limit = 20},
    {0},
};

const struct screen vms_screen = {
    .key = '4',
    .title = "VMs",
    .noun = "VM",
    .describe = describe_vm,
    .resource = &vms_resource,
    .columns = columns,
    .title_field = "name",
    .refresh = 2 * SECOND,
    .sections = sections,
    .references = REFERENCES({"Owner", "user", &users_resource}),
    .examples = "wanted:running !actual:running  egress:open  cpu:>50",
    .when_empty = "There is no VM yet. Start with  :vms add NAME --user EMAIL --address HOST:PORT",
};

static struct cell cell_latest(const struct cell_source *source)
{
    return (struct cell){xstrdup(json_text(source->row, source->field)), tone_of_host(source->row)};
}

static const struct column host_columns[] = {
    {"HOST", "host", .min_width = 28, .max_width = 48, .grow = 3},
    {"VM", "vm", .min_width = 12, .max_width = 24, .grow = 1},
    {"OWNER", "user", .min_width = 24, .max_width = 36, .grow = 1, .rank = 3, .tone = TONE_ACCENT},
    {"LATEST", "status", .min_width = 7, .format = cell_latest},
    {"REACHED", "reached", .min_width = 7, .rank = 1, .right = true, .format = cell_tally},
    {"REFUSED", "refused", .min_width = 7, .right = true, .format = cell_tally},
    {"SEEN", "last_seen", .min_width = 4, .right = true, .format = cell_age},
    {"REASON", "reason", .min_width = 20, .max_width = 50, .grow = 2, .rank = 2,
     .tone = TONE_QUIET},
    {0},
};

const struct screen hosts_screen = {
    .title = "Hosts",
    .resource = &hosts_resource,
    .columns = host_columns,
    .title_field = "host",
    .refresh = 2 * SECOND,
    .references = REFERENCES({"VM", "vm_id", &vms_resource}, {"Owner", "user", &users_resource}),
    .examples = "status:refused  vm:vm-maria  seen:<1h",
    .when_empty = "No sandbox has tried to reach a host yet.",
};
