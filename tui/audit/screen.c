/* The Audit screen, the strip of latest events under the other screens, and alerts. */
#include "api/model/event.h"
#include "base/clock.h"
#include "base/text.h"
#include "tui/audit/audit.h"

static enum tone tone_of_event(const json_t *event)
{
    static const enum tone tones[] = {[EVENT_ROUTINE] = TONE_PLAIN,
                                      [EVENT_GRANTS] = TONE_GOOD,
                                      [EVENT_WARNS] = TONE_WARN,
                                      [EVENT_ALARMS] = TONE_BAD};
    return tones[event_kind(event_type_named(json_text(event, "type")))->weight];
}

void describe_event_in_a_line(struct sheet *sheet, const json_t *row, int64_t now)
{
    static const char *const telling[] = {"host", "level", "hosts", "path", "reason"};
    AUTO_FREE char *time = time_in_brief(json_time(row, "time"), now);
    AUTO_FREE char *who = join_fields(row, "  ", FIELDS("actor", "address"));
    AUTO_BUF struct buf what = {0};
    for (size_t i = 0; i < COUNT(telling); i++) {
        AUTO_FREE char *text =
            json_display(json_object_get(json_object_get(row, "detail"), telling[i]));
        if (*text)
            buf_join(&what, "  ", text);
    }
    sheet_fact(sheet, time, tone_of_event(row), "%-18s  %s  %s", json_text(row, "type"), who,
               buf_text(&what));
    sheet_clip_last(sheet);
}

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

static bool is_outflow(const json_t *event)
{
    return event_type_named(json_text(event, "type")) == EVENT_SESSION_OUTFLOW;
}

static bool is_rollback(const json_t *event)
{
    return event_type_named(json_text(event, "type")) == EVENT_PORTAL_ROLLED_BACK;
}

bool event_is_alert(const json_t *event)
{
    const char *reason = json_text(json_object_get(event, "detail"), "reason");
    const bool is_try = text_equal(json_text(event, "outcome"), "refused") ||
                        event_type_named(json_text(event, "type")) == EVENT_ENROLLMENT_STARTED;
    const bool tried_again = is_try && *json_text(event, "device") &&
                             (text_equal(reason, "revoked") || text_equal(reason, "held"));
    return tried_again || is_outflow(event) || is_rollback(event);
}

/* The name comes last, because a laptop chooses its own and could crowd the address out. */
void draw_alert(const json_t *event, struct area *line, struct style style)
{
    const json_t *detail = json_object_get(event, "detail");
    const int64_t last_try = json_time(detail, "last_try"); /* a summary is logged later */
    AUTO_FREE char *bytes = text_bytes(json_number(detail, "bytes_out"));
    draw_format(line, style, " ! %s ",
                clock_local_time(last_try ? last_try : json_time(event, "time")).text);
    if (is_rollback(event)) {
        draw_format(line, style, "The portal has lost recent changes, as %s shows",
                    json_text(event, "target"));
        return;
    }
    if (is_outflow(event))
        draw_format(line, style, "%s taken out to ", bytes);
    else
        draw_format(line, style, "%s laptop tried again from ", json_text(detail, "reason"));
    draw_format(line, style, "%s: %s", json_text(event, "address"), json_text(event, "target"));
}

static bool has_alert(const struct console *console)
{
    return alerts_latest(&console->alerts) != NULL;
}

static void act_on_alert(struct console *console, UNUSED const struct binding *binding,
                         UNUSED int32_t key)
{
    AUTO_FREE char *filter =
        xasprintf("device:%s", json_text(alerts_latest(&console->alerts), "device"));
    nav_show(console, &audit_screen);
    pane_set_filter(console->pane, filter, false);
    alerts_drop_latest(&console->alerts);
}

// clang-format off
const struct binding alert_keys[] = {
    {{'a'}, ANYWHERE, act_on_alert, "a", "look at the events behind an alert, which clears it",
     .applies = has_alert, .permit = PERMIT_READ_AUDIT},
    {.run = NULL},
};
// clang-format on
