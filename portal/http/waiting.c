#include "portal/http/waiting.h"

#include "base/text.h"
#include "portal/http/connection.h"

#include <event2/event.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    BENCHES = 4096
};

struct waiter {
    const char *topic;
    struct event *deadline;
    void (*resume)(void *context);
    void *context;
    LIST_ENTRY(waiter) neighbours;
};

LIST_HEAD(bench, waiter);

struct waiting_room {
    struct event_base *base;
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

static void release(struct waiter *waiter)
{
    LIST_REMOVE(waiter, neighbours);
    event_free(waiter->deadline);
    waiter->resume(waiter->context);
    free(waiter);
}

static void on_deadline(UNUSED evutil_socket_t fd, UNUSED short events, void *context)
{
    release(context);
}

void waiting_room_add(struct waiting_room *room, const char *topic, int64_t longest,
                      void (*resume)(void *context), void *context)
{
    struct waiter *waiter = xcalloc(1, sizeof *waiter);
    *waiter = (struct waiter){topic, evtimer_new(room->base, on_deadline, waiter), resume,
                              .context = context};
    const struct timeval timeout = timeval_of(longest);
    evtimer_add(waiter->deadline, &timeout);
    struct bench *bench = bench_for(room, topic);
    LIST_INSERT_HEAD(bench, waiter, neighbours);
}

/* NULL stands for every topic. */
static void wake_bench(const struct bench *bench, const char *topic)
{
    for (struct waiter *waiter = LIST_FIRST(bench), *next; waiter; waiter = next) {
        next = LIST_NEXT(waiter, neighbours);
        if (!topic || text_equal(waiter->topic, topic))
            release(waiter);
    }
}

void waiting_room_wake(struct waiting_room *room, const struct strlist *topics)
{
    for (size_t i = 0; i < topics->count; i++)
        wake_bench(bench_for(room, topics->items[i]), topics->items[i]);
}

void waiting_room_close(struct waiting_room *room)
{
    for (size_t i = 0; i < BENCHES; i++)
        wake_bench(&room->benches[i], NULL);
    free(room);
}
