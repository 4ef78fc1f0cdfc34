#include "agent/egress/events.h"

#include "api/model/egress.h"
#include "base/clock.h"

#include <string.h>

#define TICK (SECOND / 4)

enum {
    /* Of each outcome, in one window. Beyond that, hosts are counted together, with no name. */
    MOST_HOSTS = 25,
    RELEASED_AT_ONCE = 20,
};

static void report(struct visits *visits, json_t *tally)
{
    json_t *copy = json_deep_copy(tally);
    json_object_del(copy, "due");
    spool_add(visits->spool, copy);
    json_object_set_new(tally, "count", json_integer(0));
    json_object_set_new(tally, "due", json_integer(clock_steady() + visits->window));
}

/* A tally that went on counting stays, so that each window adds one report and not two. */
static void release(struct visits *visits, int64_t due_by, size_t room)
{
    const char *key = NULL;
    json_t *tally = NULL;
    void *next = NULL;
    json_object_foreach_safe (visits->tallies, next, key, tally) {
        if (json_number(tally, "due") > due_by)
            continue;
        if (json_number(tally, "count") == 0) {
            json_object_del(visits->tallies, key);
        } else if (room > 0) {
            report(visits, tally);
            room--;
        }
    }
}

/* As with usage, only while no other report waits. */
static void on_tick(void *context)
{
    struct visits *visits = context;
    release(visits, clock_steady(),
            json_array_size(visits->spool->reports) == 0 ? RELEASED_AT_ONCE : 0);
    if (json_object_size(visits->tallies) > 0)
        timer_start(visits->loop, &visits->timer, TICK);
}

static bool has_room(json_t *tallies, bool refused)
{
    int count = 0;
    const char *key = NULL;
    json_t *tally = NULL;
    json_object_foreach (tallies, key, tally)
        count += json_flag(tally, "refused") == refused;
    return count < MOST_HOSTS;
}

void visits_note(struct visits *visits, const struct visit *visit)
{
    const bool refused = *visit->refusal;
    AUTO_FREE char *host = egress_host_format(&visit->target);
    AUTO_FREE char *key = xasprintf("%d%s", refused, host);
    if (!json_object_get(visits->tallies, key) && !has_room(visits->tallies, refused))
        *host = key[1] = '\0';
    json_t *tally = json_object_get(visits->tallies, key);
    if (!tally) {
        tally = json_pack("{sssb}", "type", "egress", "refused", refused);
        json_set_text(tally, "host", host);
        json_object_set_new(visits->tallies, key, tally);
    }
    json_set_text(tally, "reason", visit->refusal);
    json_set_text(tally, "time", clock_rfc3339_ms(clock_now()).text);
    report_add_to(tally, "count", 1);
    if (!timer_running(&visits->timer))
        timer_start(visits->loop, &visits->timer, 0);
}

void visits_close_window(struct visits *visits)
{
    const char *key = NULL;
    json_t *tally = NULL;
    json_object_foreach (visits->tallies, key, tally)
        json_object_del(tally, "due");
}

void visits_start(struct visits *visits)
{
    visits->tallies = json_object();
    visits->timer = (struct timer){.fire = on_tick, .context = visits};
}

void visits_stop(struct visits *visits)
{
    release(visits, INT64_MAX, SIZE_MAX);
    timer_stop(&visits->timer);
    json_release(&visits->tallies);
}
