#include "portal/server/long_polls.h"

#include "base/clock.h"
#include "base/text.h"
#include "portal/jobs/pool.h"

#include <event2/event.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    BUCKETS = 4096
};
#define TICK (SECOND / 125)

struct long_poll {
    struct wait wait;
    struct event *deadline;
    LIST_ENTRY(long_poll) neighbours;
};

struct bucket {
    LIST_HEAD(held, long_poll) held;
    uint64_t woken; /* the wake counter when a topic of this bucket was last touched */
};

struct long_polls {
    struct event_base *base;
    uint64_t wakes;
    struct bucket buckets[BUCKETS];
};

struct long_polls *long_polls_new(struct event_base *base)
{
    struct long_polls *polls = xcalloc(1, sizeof *polls);
    polls->base = base;
    return polls;
}

static struct bucket *bucket_for(struct long_polls *polls, const char *topic)
{
    size_t hash = 0;
    for (; *topic; topic++)
        hash = hash * 33 + (unsigned char)*topic;
    return &polls->buckets[hash % BUCKETS];
}

static void release(struct long_poll *long_poll, bool touched)
{
    LIST_REMOVE(long_poll, neighbours);
    event_free(long_poll->deadline);
    long_poll->wait.resume(long_poll->wait.context, touched);
    free(long_poll);
}

static void on_deadline(UNUSED evutil_socket_t fd, UNUSED short events, void *context)
{
    release(context, false);
}

uint64_t long_polls_wake_count(const struct long_polls *polls)
{
    return polls ? polls->wakes : 0;
}

void long_polls_add(struct long_polls *polls, struct wait wait)
{
    struct bucket *bucket = polls ? bucket_for(polls, wait.topic) : NULL;
    if (!bucket || bucket->woken > wait.wake_count) {
        wait.resume(wait.context, true);
        return;
    }
    struct long_poll *long_poll = xcalloc(1, sizeof *long_poll);
    *long_poll =
        (struct long_poll){wait, .deadline = evtimer_new(polls->base, on_deadline, long_poll)};
    /* Timeouts are rounded down to a tick, so that many polls share one wake-up. */
    const int64_t early = (clock_steady() + wait.longest) % TICK;
    const struct timeval timeout = timeval_of(GREATER(wait.longest - early, 0));
    evtimer_add(long_poll->deadline, &timeout);
    LIST_INSERT_HEAD(&bucket->held, long_poll, neighbours);
}

/* NULL stands for every topic. */
static void wake_bucket(struct bucket *bucket, const char *topic, uint64_t wakes)
{
    bucket->woken = wakes;
    for (struct long_poll *long_poll = LIST_FIRST(&bucket->held), *next; long_poll;
         long_poll = next) {
        next = LIST_NEXT(long_poll, neighbours);
        if (!topic || text_equal(long_poll->wait.topic, topic))
            release(long_poll, true);
    }
}

void long_polls_wake(struct long_polls *polls, const struct strlist *topics)
{
    polls->wakes++;
    for (size_t i = 0; i < topics->count; i++)
        wake_bucket(bucket_for(polls, topics->items[i]), topics->items[i], polls->wakes);
}

void long_polls_close(struct long_polls *polls)
{
    for (size_t i = 0; i < BUCKETS; i++)
        wake_bucket(&polls->buckets[i], NULL, polls->wakes);
    free(polls);
}
