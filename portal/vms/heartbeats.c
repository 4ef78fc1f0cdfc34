#include "portal/vms/heartbeats.h"

#include "base/clock.h"
#include "base/names.h"
#include "portal/jobs/scheduler.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    MOST_PER_COMMIT = 400
};
#define DELAY_WHILE_BEHIND (SECOND / 5)

struct heartbeats {
    pthread_mutex_t lock;
    struct heartbeat *by_vm;
    size_t capacity;
    size_t next; /* to be written */
};

struct heartbeats *heartbeats_new(void)
{
    struct heartbeats *heartbeats = xcalloc(1, sizeof *heartbeats);
    pthread_mutex_init(&heartbeats->lock, NULL);
    return heartbeats;
}

void heartbeats_free(struct heartbeats *heartbeats)
{
    if (heartbeats)
        free(heartbeats->by_vm);
    free(heartbeats);
}

void heartbeats_add(struct heartbeats *heartbeats, struct heartbeat heartbeat)
{
    pthread_mutex_lock(&heartbeats->lock);
    heartbeats->by_vm = array_reach(heartbeats->by_vm, &heartbeats->capacity, (size_t)heartbeat.vm,
                                    sizeof heartbeat);
    heartbeats->by_vm[heartbeat.vm] = heartbeat;
    pthread_mutex_unlock(&heartbeats->lock);
}

/* In the order of their rows, so that a commit changes few pages. */
static size_t take_some(struct heartbeats *heartbeats,
                        struct heartbeat taken[static MOST_PER_COMMIT])
{
    size_t count = 0;
    pthread_mutex_lock(&heartbeats->lock);
    for (size_t left = heartbeats->capacity; left > 0 && count < MOST_PER_COMMIT; left--) {
        struct heartbeat *heartbeat = &heartbeats->by_vm[heartbeats->next];
        heartbeats->next = (heartbeats->next + 1) % heartbeats->capacity;
        if (heartbeat->vm)
            taken[count++] = *heartbeat;
        *heartbeat = (struct heartbeat){0};
    }
    pthread_mutex_unlock(&heartbeats->lock);
    return count;
}

static bool write_some(struct job_state *job, struct error *err)
{
    struct heartbeat taken[MOST_PER_COMMIT];
    const size_t count = take_some(job->portal->heartbeats, taken);
    if (count == MOST_PER_COMMIT)
        job->delay = DELAY_WHILE_BEHIND;
    for (size_t i = 0; i < count; i++)
        if (!store_note_heartbeat(job->store, &taken[i], err))
            return false;
    return true;
}

const struct periodic_job heartbeat_job = {write_some, LANE_WRITE, .interval = SECOND / 2};
