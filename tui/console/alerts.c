#include "tui/console/alerts.h"

#include "api/model/event.h"
#include "base/clock.h"
#include "base/text.h"

/* The stream starts with a few past events, which may be from any time. */
#define STILL_NEWS (10 * MINUTE)

enum {
    MOST_ALERTS = 99
};

static bool is_outflow(const json_t *event)
{
    return event_type_named(json_text(event, "type")) == EVENT_SESSION_OUTFLOW;
}

static bool is_rollback(const json_t *event)
{
    return event_type_named(json_text(event, "type")) == EVENT_PORTAL_ROLLED_BACK;
}

void alerts_consider(struct alerts *alerts, json_t *event, int64_t now)
{
    const char *reason = json_text(json_object_get(event, "detail"), "reason");
    const bool is_try = text_equal(json_text(event, "outcome"), "refused") ||
                        event_type_named(json_text(event, "type")) == EVENT_ENROLLMENT_STARTED;
    const bool tried_again = is_try && *json_text(event, "device") &&
                             (text_equal(reason, "revoked") || text_equal(reason, "held"));
    if ((!tried_again && !is_outflow(event) && !is_rollback(event)) ||
        now - json_time(event, "time") >= STILL_NEWS)
        return;
    if (!alerts->events)
        alerts->events = json_array();
    for (size_t i = json_array_size(alerts->events); i > 0; i--)
        if (text_equal(json_text(json_array_get(alerts->events, i - 1), "device"),
                       json_text(event, "device")))
            json_array_remove(alerts->events, i - 1);
    json_array_append(alerts->events, event);
    if (json_array_size(alerts->events) > MOST_ALERTS) {
        json_array_remove(alerts->events, 0);
        alerts->overflowed = true;
    }
}

const json_t *alerts_latest(const struct alerts *alerts)
{
    return json_array_get(alerts->events, json_array_size(alerts->events) - 1);
}

void alerts_drop_latest(struct alerts *alerts)
{
    json_array_remove(alerts->events, json_array_size(alerts->events) - 1);
    alerts->overflowed &= json_array_size(alerts->events) > 0;
}

void alerts_free(struct alerts *alerts)
{
    json_release(&alerts->events);
}

/* The name comes last, because a laptop chooses its own and could crowd the address out. */
void alerts_draw(const struct alerts *alerts, struct area line)
{
    const json_t *event = alerts_latest(alerts);
    const size_t others = json_array_size(alerts->events) - 1;
    const json_t *detail = json_object_get(event, "detail");
    const int64_t last_try = json_time(detail, "last_try"); /* a summary is logged later */
    const struct style style = STYLE(TONE_BAD, GROUND_BADGE);
    draw_fill(line, style);
    AUTO_FREE char *key =
        others || alerts->overflowed
            ? xasprintf(" +%zu%s  a: look ", others, alerts->overflowed ? " and more" : "")
            : xstrdup(" a: look ");
    draw_right(&line, style, key);
    AUTO_FREE char *bytes = text_bytes(json_number(detail, "bytes_out"));
    draw_format(&line, style, " ! %s ",
                clock_local_time(last_try ? last_try : json_time(event, "time")).text);
    if (is_rollback(event)) {
        draw_format(&line, style, "The portal has lost recent changes, as %s shows",
                    json_text(event, "target"));
        return;
    }
    if (is_outflow(event))
        draw_format(&line, style, "%s taken out to ", bytes);
    else
        draw_format(&line, style, "%s laptop tried again from ", json_text(detail, "reason"));
    draw_format(&line, style, "%s: %s", json_text(event, "address"), json_text(event, "target"));
}
