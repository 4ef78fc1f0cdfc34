#include "portal/server/long_polls.h"

#include "base/clock.h"
#include "base/text.h"
#include "portal/jobs/pool.h"

#include <event2/event.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    BENCHES = 4096
};
#define BEAT (SECOND / 125)

struct waiter {
    struct wait wait;
    struct event *deadline;
    LIST_ENTRY(waiter) neighbours;
};

struct bench {
    LIST_HEAD(waiters, waiter) waiters;
    uint64_t woken; /* the room's count of wakes, when one last concerned this bench */
};

struct waiting_room {
    struct event_base *base;
    uint64_t wakes;
    struct bench benches[BENCHES];
};

struct waiting_room *waiting_room_new(struct event_base *base)
{
    struct waiting_room *room = xcalloc(1, sizeof *room);
    room->base = base;
    return room;
}

static struct bench *bench_for(struct waiting_room *room, const char *topic)
{
    size_t hash = 0;
    for (; *topic; topic++)
        hash = hash * 33 + (unsigned char)*topic;
    return &room->benches[hash % BENCHES];
}

static void release(struct waiter *waiter, bool touched)
{
    LIST_REMOVE(waiter, neighbours);
    event_free(waiter->deadline);
    waiter->wait.resume(waiter->wait.context, touched);
    free(waiter);
}

static void on_deadline(UNUSED evutil_socket_t fd, UNUSED short events, void *context)
{
    release(context, false);
}

uint64_t waiting_room_ticket(const struct waiting_room *room)
{
    return room ? room->wakes : 0;
}

void waiting_room_add(struct waiting_room *room, struct wait wait)
{
    struct bench *bench = room ? bench_for(room, wait.topic) : NULL;
    if (!bench || bench->woken > wait.ticket) {
        wait.resume(wait.context, true);
        return;
    }
    struct waiter *waiter = xcalloc(1, sizeof *waiter);
    *waiter = (struct waiter){wait, .deadline = evtimer_new(room->base, on_deadline, waiter)};
    /* Waits end together on a beat, a little early, which spares most of the waking. */
    const int64_t early = (clock_steady() + wait.longest) % BEAT;
    const struct timeval timeout = timeval_of(GREATER(wait.longest - early, 0));
    evtimer_add(waiter->deadline, &timeout);
    LIST_INSERT_HEAD(&bench->waiters, waiter, neighbours);
}

/* NULL stands for every topic. */
static void wake_bench(struct bench *bench, const char *topic, uint64_t wakes)
{
    bench->woken = wakes;
    for (struct waiter *waiter = LIST_FIRST(&bench->waiters), *next; waiter; waiter = next) {
        next = LIST_NEXT(waiter, neighbours);
        if (!topic || text_equal(waiter->wait.topic, topic))
            release(waiter, true);
    }
}

void waiting_room_wake(struct waiting_room *room, const struct strlist *topics)
{
    room->wakes++;
    for (size_t i = 0; i < topics->count; i++)
        wake_bench(bench_for(room, topics->items[i]), topics->items[i], room->wakes);
}

void waiting_room_close(struct waiting_room *room)
{
    for (size_t i = 0; i < BENCHES; i++)
        wake_bench(&room->benches[i], NULL, room->wakes);
    free(room);
}
