#include "demo/history.h"

#include <stdlib.h>

/* Only this many laptops have invites, changes of address and a call since their last renewal.
 * Those steps are costly, and a large organisation is there to be measured, not read. */
enum {
    DETAILED_DEVICES = 1000
};

/* The people before this one may have real sandboxes. */
enum {
    FIRST_TROUBLED = 10
};

static void add(struct history *history, enum step_kind kind, size_t subject, int64_t time)
{
    if (history->count == history->capacity) {
        history->capacity = GREATER(2 * history->capacity, 1024);
        history->steps = xreallocarray(history->steps, history->capacity, sizeof(struct step));
    }
    history->steps[history->count++] = (struct step){time, (uint32_t)subject, kind};
}

static void add_people(struct history *history, const struct organisation *organisation,
                       struct rng *rng)
{
    int64_t *added = xcalloc(organisation->person_count, sizeof *added);
    for (size_t i = 0; i < organisation->device_count; i++) {
        const struct device *device = &organisation->devices[i];
        const int64_t needed = device->enrolled - rng_between(rng, HOUR, DAY);
        if (!added[device->owner] || needed < added[device->owner])
            added[device->owner] = needed;
    }
    for (size_t i = 0; i < organisation->person_count; i++)
        add(history, STEP_ADD_PERSON, i, added[i] ? added[i] : organisation->now - HOUR);
    free(added);
}

static void add_life(struct history *history, const struct device *device, size_t index,
                     struct rng *rng)
{
    if (index < DETAILED_DEVICES) {
        add(history, STEP_INVITE, index, device->enrolled - rng_between(rng, MINUTE, HOUR));
        add(history, STEP_ENROLL_INVITED, index, device->enrolled);
        add(history, STEP_MOVE, index,
            rng_between(rng, device->enrolled + HOUR, device->last_renewed - HOUR));
    } else {
        add(history, STEP_ENROLL, index, device->enrolled);
    }
    add(history, STEP_LAST_RENEWAL, index, device->last_renewed);
    if (index < DETAILED_DEVICES)
        add(history, STEP_LAST_CALL, index, device->last_seen);
    if (device->fate != FATE_HELD && device->fate != FATE_REVOKED)
        return;

    const int64_t blocked = device->last_seen + rng_between(rng, 10 * MINUTE, 2 * HOUR);
    add(history, device->fate == FATE_HELD ? STEP_HOLD : STEP_REVOKE, index, blocked);
    if (rng_chance(rng, 50))
        add(history, STEP_REFUSAL, index, blocked + rng_between(rng, MINUTE, HOUR));
}

/* Mislaid and found again within the hour before its last renewal, when nothing else happens. */
static void add_false_alarm(struct history *history, const struct device *device, size_t index)
{
    add(history, STEP_HOLD, index, device->last_renewed - 50 * MINUTE);
    add(history, STEP_RELEASE, index, device->last_renewed - 5 * MINUTE);
}

/* What the overview is for: enrollments that fail, and a laptop whose VM had gone silent before it
 * was revoked, and which is still trying. */
static void add_troubles(struct history *history, const struct organisation *organisation,
                         struct rng *rng)
{
    const int64_t now = organisation->now;
    bool has_silent_vm = false;
    for (size_t i = FIRST_TROUBLED; i < LESSER(organisation->device_count, DETAILED_DEVICES); i++) {
        const struct device *device = &organisation->devices[i];
        const int64_t longest = i % 8 ? 14 * DAY : DAY;
        if (device->fate == FATE_EXPIRED && i % 4 != 1)
            add(history, STEP_FAIL_TO_ENROLL, i,
                rng_between(rng, GREATER(now - longest, device->last_seen + DAY), now - HOUR));
        if (device->fate == FATE_REVOKED && device->owner >= FIRST_TROUBLED && !has_silent_vm) {
            add(history, STEP_ADD_VM, i, device->last_seen);
            add(history, STEP_REFUSAL, i, now - 25 * MINUTE);
            has_silent_vm = true;
        }
    }
}

static int by_time(const void *left, const void *right)
{
    const struct step *a = left;
    const struct step *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->subject > b->subject) - (a->subject < b->subject);
}

struct history history_plan(const struct organisation *organisation, size_t events)
{
    struct history history = {0};
    struct rng rng = {2};
    const size_t device_count = organisation->device_count;
    add_people(&history, organisation, &rng);
    for (size_t i = 0; i < device_count; i++) {
        add_life(&history, &organisation->devices[i], i, &rng);
        if (i >= FEWEST_DEVICES && rng_chance(&rng, 1))
            add_false_alarm(&history, &organisation->devices[i], i);
    }
    add_troubles(&history, organisation, &rng);

    /* A last call may record nothing. */
    while (history.count < events + LESSER(device_count, DETAILED_DEVICES)) {
        const size_t index = rng_index(&rng, device_count);
        const struct device *device = &organisation->devices[index];
        add(&history, STEP_ROUTINE, index,
            rng_between(&rng, device->enrolled + HOUR, device->last_renewed - HOUR));
    }
    if (history.steps)
        qsort(history.steps, history.count, sizeof(struct step), by_time);
    return history;
}

void history_free(struct history *history)
{
    free(history->steps);
    *history = (struct history){0};
}
