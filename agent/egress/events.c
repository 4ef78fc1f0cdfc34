#include "agent/egress/events.h"

#include "api/model/egress.h"
#include "base/clock.h"

#include <string.h>

#define TICK (SECOND / 4)

enum {
    /* The most hosts named in one window, counted separately for allowed and refused connections.
     * Further hosts share one unnamed counter. */
    MOST_HOSTS = 25,
    RELEASED_AT_ONCE = 20,
};

static void report(struct egress_events *events, json_t *counter)
{
    json_t *copy = json_deep_copy(counter);
    json_object_del(copy, "due");
    spool_add(events->spool, copy);
    json_object_set_new(counter, "count", json_integer(0));
    json_object_set_new(counter, "due", json_integer(clock_steady() + events->window));
}

/* A counter with new events is kept after its report, so that each window adds only one report. */
static void release(struct egress_events *events, int64_t due_by, size_t room)
{
    const char *key = NULL;
    json_t *counter = NULL;
    void *next = NULL;
    json_object_foreach_safe (events->counters, next, key, counter) {
        if (json_number(counter, "due") > due_by)
            continue;
        if (json_number(counter, "count") == 0) {
            json_object_del(events->counters, key);
        } else if (room > 0) {
            report(events, counter);
            room--;
        }
    }
}

/* Reports are released only while the spool is empty, so that they never delay a cut's report. */
static void on_tick(void *context)
{
    struct egress_events *events = context;
    release(events, clock_steady(),
            json_array_size(events->spool->reports) == 0 ? RELEASED_AT_ONCE : 0);
    if (json_object_size(events->counters) > 0)
        timer_start(events->loop, &events->timer, TICK);
}

static bool has_room(json_t *counters, bool refused)
{
    int count = 0;
    const char *key = NULL;
    json_t *counter = NULL;
    json_object_foreach (counters, key, counter)
        count += json_flag(counter, "refused") == refused;
    return count < MOST_HOSTS;
}

void egress_events_add(struct egress_events *events, const struct egress_event *event)
{
    const bool refused = *event->refusal;
    AUTO_FREE char *host = egress_host_format(&event->target);
    AUTO_FREE char *key = xasprintf("%d%s", refused, host);
    if (!json_object_get(events->counters, key) && !has_room(events->counters, refused))
        *host = key[1] = '\0';
    json_t *counter = json_object_get(events->counters, key);
    if (!counter) {
        counter = json_pack("{sssb}", "type", "egress", "refused", refused);
        json_set_text(counter, "host", host);
        json_object_set_new(events->counters, key, counter);
    }
    json_set_text(counter, "reason", event->refusal);
    json_set_text(counter, "time", clock_rfc3339_ms(clock_now()).text);
    report_add_to(counter, "count", 1);
    if (!timer_running(&events->timer))
        timer_start(events->loop, &events->timer, 0);
}

void egress_events_reset_window(struct egress_events *events)
{
    const char *key = NULL;
    json_t *counter = NULL;
    json_object_foreach (events->counters, key, counter)
        json_object_del(counter, "due");
}

void egress_events_start(struct egress_events *events)
{
    events->counters = json_object();
    events->timer = (struct timer){.fire = on_tick, .context = events};
}

void egress_events_stop(struct egress_events *events)
{
    release(events, INT64_MAX, SIZE_MAX);
    timer_stop(&events->timer);
    json_release(&events->counters);
}
