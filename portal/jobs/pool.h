/* The threads that touch the store: a few readers, and one writer that commits whatever jobs are
 * waiting in one transaction. Jobs come from the event loop's thread and return to it. */
#pragma once

#include "portal/db/store.h"

#include <semaphore.h>
#include <sys/time.h>

struct event_base;
struct pool;

enum lane {
    LANE_WRITE, /* its thread starts first, because it migrates the store */
    LANE_READ,
    LANE_AGENTS,     /* a reader for their syncs, so that staff never queue behind a fleet */
    LANE_SEARCH,     /* readers for what may take seconds, so that no cut waits behind it */
    LANE_BACKGROUND, /* readers for long work, which give way to all other threads */
    LANE_OUTSIDE,    /* threads for calls to other servers; they have no store */
    LANE_COUNT,
};

/* `failure` is NULL for success. */
typedef void done_fn(void *context, const struct error *failure);

/* Lives in its owner, which must stay until `done`. */
struct job {
    /* Runs on a pool thread, in a transaction. Its changes are kept only if it returns true. On the
     * outside lane the store is NULL. */
    bool (*work)(void *context, struct store *store);

    /* Runs on the loop's thread once the changes are durable, or with the reason why they are
     * lost. */
    done_fn *done;
    void *context;

    struct error lost;
    struct job *next;
    sem_t *waiter; /* for pool_call */
};

/* The change notification. It runs on the loop's thread after commits that changed something, once
 * their jobs are done. `touched` holds the topics. */
typedef void pool_notify_fn(void *context, const struct strlist *touched);

struct pool *pool_start(struct event_base *base, const char *store_path, pool_notify_fn *committed,
                        void *context, struct error *err);

void pool_submit(struct pool *pool, enum lane lane, struct job *job);

/* For a thread of neither the loop nor the pool: runs the task as a job, and waits until its
 * changes are durable. Such a thread must have ended before pool_stop. */
typedef bool pool_task(void *context, struct store *store, struct error *err);
bool pool_call(struct pool *pool, enum lane lane, pool_task *task, void *context,
               struct error *err);
/* Finishes every job, those that `done` submits included, and ends the threads. */
void pool_stop(struct pool *pool);

/* After pool_stop. The writer folds the write-ahead log into the store if it is the last of all
 * connections to close, so close any other first. */
void pool_free(struct pool *pool);

/* Logs a job's failure, unless the disk is full: that is logged once, when it begins. */
void job_log_failure(const struct error *err);

/* A list of those who wait for the same piece of work. NULL is the empty list. */
struct waiter;
void waiters_add(struct waiter **list, done_fn *done, void *context);
/* Calls each of them, newest first, and empties the list. */
void waiters_release(struct waiter **list, const struct error *failure);

static inline struct timeval timeval_of(int64_t milliseconds)
{
    return (struct timeval){.tv_sec = milliseconds / 1000, .tv_usec = milliseconds % 1000 * 1000};
}
