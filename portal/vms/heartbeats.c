#include "portal/vms/heartbeats.h"

#include "base/clock.h"
#include "base/names.h"
#include "portal/jobs/scheduler.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    MOST_PER_COMMIT = 400
};
#define REST_WHILE_BEHIND (SECOND / 5)

struct pulses {
    pthread_mutex_t lock;
    struct heartbeat *by_vm;
    size_t capacity;
    size_t next; /* to be written */
};

struct pulses *pulses_new(void)
{
    struct pulses *pulses = xcalloc(1, sizeof *pulses);
    pthread_mutex_init(&pulses->lock, NULL);
    return pulses;
}

void pulses_free(struct pulses *pulses)
{
    if (pulses)
        free(pulses->by_vm);
    free(pulses);
}

void pulses_add(struct pulses *pulses, struct heartbeat pulse)
{
    pthread_mutex_lock(&pulses->lock);
    pulses->by_vm = array_reach(pulses->by_vm, &pulses->capacity, (size_t)pulse.vm, sizeof pulse);
    pulses->by_vm[pulse.vm] = pulse;
    pthread_mutex_unlock(&pulses->lock);
}

/* In the order of their rows, so that a commit changes few pages. */
static size_t take_some(struct pulses *pulses, struct heartbeat taken[static MOST_PER_COMMIT])
{
    size_t count = 0;
    pthread_mutex_lock(&pulses->lock);
    for (size_t left = pulses->capacity; left > 0 && count < MOST_PER_COMMIT; left--) {
        struct heartbeat *pulse = &pulses->by_vm[pulses->next];
        pulses->next = (pulses->next + 1) % pulses->capacity;
        if (pulse->vm)
            taken[count++] = *pulse;
        *pulse = (struct heartbeat){0};
    }
    pthread_mutex_unlock(&pulses->lock);
    return count;
}

static bool write_some(struct job_state *job, struct error *err)
{
    struct heartbeat taken[MOST_PER_COMMIT];
    const size_t count = take_some(job->portal->pulses, taken);
    if (count == MOST_PER_COMMIT)
        job->delay = REST_WHILE_BEHIND;
    for (size_t i = 0; i < count; i++)
        if (!store_note_heartbeat(job->store, &taken[i], err))
            return false;
    return true;
}

const struct periodic_job heartbeat_job = {write_some, LANE_WRITE, .interval = SECOND / 2};
