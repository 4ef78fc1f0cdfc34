#include "tui/command/screen.h"
#include "base/clock.h"
#include "base/text.h"

static struct cell cell_time(const struct cell_source *source)
{
    const int64_t time = json_time(source->row, source->field);
    const struct time_text full = clock_local(time);
    if (source->width >= text_width(full.text))
        return (struct cell){xstrdup(full.text), TONE_QUIET};
    return (struct cell){time_in_brief(time, source->now), TONE_QUIET};
}

/* The strip has no room for a date, so an event that is not from today shows its age. */
static struct cell cell_clock(const struct cell_source *source)
{
    const int64_t time = json_time(source->row, source->field);
    AUTO_FREE char *brief = time_in_brief(time, source->now);
    if (text_width(brief) > source->width)
        return (struct cell){xasprintf("%s ago", clock_span_short(source->now - time).text),
                             TONE_QUIET};
    return (struct cell){string_take(&brief), TONE_QUIET};
}

static struct cell cell_type(const struct cell_source *source)
{
    return (struct cell){xstrdup(json_text(source->row, source->field)),
                         tone_of_event(source->row)};
}

static const struct column columns[] = {
    {"SEQ", "seq", .min_width = 8, .rank = 4, .right = true, .tone = TONE_QUIET},
    {"TIME", "time", .min_width = 11, .format = cell_time},
    {"TYPE", "type", .min_width = 18, .format = cell_type},
    {"ACTOR", "actor", .min_width = 20, .max_width = 32, .grow = 3, .rank = 1, .tone = TONE_ACCENT},
    {"TARGET", "target", .min_width = 14, .max_width = 30, .grow = 1},
    {"ADDRESS", "address", .min_width = 15, .rank = 3, .tone = TONE_QUIET},
    {"DETAIL", "detail", .min_width = 20, .grow = 2, .rank = 2, .tone = TONE_QUIET},
    {0},
};

const struct column strip_columns[] = {
    {"TIME", "time", .min_width = 8, .format = cell_clock},
    {"TYPE", "type", .min_width = 18, .format = cell_type},
    {"ACTOR", "actor", .min_width = 22, .max_width = 32, .grow = 1, .rank = 1, .tone = TONE_ACCENT},
    {"TARGET", "target", .min_width = 14, .max_width = 30, .grow = 1},
    {"ADDRESS", "address", .min_width = 15, .rank = 3, .tone = TONE_QUIET},
    {"DETAIL", "detail", .min_width = 20, .grow = 1, .rank = 2, .tone = TONE_QUIET},
    {0},
};

const struct screen audit_screen = {
    .key = '8',
    .title = "Audit",
    .resource = &events_resource,
    .columns = columns,
    .title_field = "type",
    .is_log = true,
    .references =
        REFERENCES({"About", "user", &users_resource}, {"Device", "device", &devices_resource},
                   {"Vm", "vm", &vms_resource}, {"Session", "session", &sessions_resource},
                   {"Reference", "reference", &enrollments_resource}),
    .examples = "type:revoked  outcome:refused  time:>14:00",
    .when_empty = "There are no events.",
};
