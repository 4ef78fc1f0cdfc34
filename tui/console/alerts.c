#include "tui/console/alerts.h"

#include "base/clock.h"
#include "base/text.h"
#include "tui/console/console.h"

/* The stream starts with a few past events, which may be from any time. */
#define MAX_ALERT_AGE (10 * MINUTE)

enum {
    MOST_ALERTS = 99
};

void alerts_consider(struct alerts *alerts, json_t *event, int64_t now)
{
    if (!console_parts.is_alert(event) || now - json_time(event, "time") >= MAX_ALERT_AGE)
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

void alerts_draw(const struct alerts *alerts, struct area line)
{
    const size_t others = json_array_size(alerts->events) - 1;
    const struct style style = STYLE(TONE_BAD, GROUND_BADGE);
    draw_fill(line, style);
    AUTO_FREE char *key =
        others || alerts->overflowed
            ? xasprintf(" +%zu%s  a: look ", others, alerts->overflowed ? " and more" : "")
            : xstrdup(" a: look ");
    draw_right(&line, style, key);
    console_parts.draw_alert(alerts_latest(alerts), &line, style);
}
