#include "portal/jobs/pool.h"

#include "base/log.h"
#include "portal/db/checkpointer.h"
#include "portal/metrics/tally.h"

#include <errno.h>
#include <event2/event.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* A lane's thread takes up to `most_jobs` at once, and runs them in one transaction. */
static const struct {
    const char *name;
    int threads;
    int most_jobs;
    int niceness;
} lanes[LANE_COUNT] = {
    [LANE_WRITE] = {"write", 1, .most_jobs = 64},
    [LANE_READ] = {"read", 3, .most_jobs = 1},
    [LANE_AGENTS] = {"agents", 1, .most_jobs = 64},
    [LANE_SEARCH] = {"search", 4, .most_jobs = 1},
    [LANE_BACKGROUND] = {"background", 3, .most_jobs = 1, .niceness = 10},
    [LANE_OUTSIDE] = {"outside", 4, .most_jobs = 1},
};

struct queue {
    struct job *first;
    struct job *last;
};

struct worker {
    struct pool *pool;
    enum lane lane;
    struct store *store;
    pthread_t thread;
    bool started;
};

struct pool {
    struct worker *workers;
    size_t worker_count;
    struct checkpointer *checkpointer;
    pool_notify_fn *committed;
    void *context;
    int wake_fd;
    struct event *wake;
    size_t outstanding; /* the loop's thread only */

    pthread_mutex_t lock; /* over all that follows */
    pthread_cond_t filled[LANE_COUNT];
    struct queue waiting[LANE_COUNT];
    struct queue finished;
    bool wrote;
    struct strlist touched;
    bool stopping;
};

static void queue_add(struct queue *queue, struct job *job)
{
    job->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = job;
    queue->last = job;
}

static struct job *queue_take(struct queue *queue)
{
    struct job *job = queue->first;
    if (job)
        queue->first = job->next;
    return job;
}

/* Empty only when the pool is stopping. */
static struct queue wait_for_jobs(struct pool *pool, enum lane lane)
{
    struct queue taken = {0};
    pthread_mutex_lock(&pool->lock);
    while (!pool->waiting[lane].first && !pool->stopping)
        pthread_cond_wait(&pool->filled[lane], &pool->lock);
    for (int room = lanes[lane].most_jobs; room && pool->waiting[lane].first; room--)
        queue_add(&taken, queue_take(&pool->waiting[lane]));
    pthread_mutex_unlock(&pool->lock);
    return taken;
}

static bool run_jobs(const struct worker *worker, const struct queue *jobs, struct error *err)
{
    struct store *store = worker->store;
    if (store && !store_begin(store, err))
        return false;
    if (worker->lane != LANE_WRITE) {
        for (struct job *job = jobs->first; job; job = job->next)
            job->work(job->context, store);
        return true;
    }
    for (struct job *job = jobs->first; job; job = job->next)
        if (!store_begin_step(store, err) ||
            !store_end_step(store, job->work(job->context, store), err))
            return false;
    struct stopwatch stopwatch = {0};
    stopwatch_start(&stopwatch);
    const bool committed = store_commit(store, err);
    tally_commit(&stopwatch, committed);
    return committed;
}

static void *serve_lane(void *context)
{
    const struct worker *worker = context;
    struct pool *pool = worker->pool;
    pthread_setname_np(pthread_self(), lanes[worker->lane].name);
    UNUSED const int niceness = nice(lanes[worker->lane].niceness); /* on Linux, of this thread */
    for (struct queue jobs; (jobs = wait_for_jobs(pool, worker->lane)).first;) {
        AUTO_ERROR struct error lost = {0};
        run_jobs(worker, &jobs, &lost);
        if (worker->store)
            store_rollback(worker->store);

        pthread_mutex_lock(&pool->lock);
        for (struct job *job; (job = queue_take(&jobs));) {
            error_copy(&job->lost, &lost);
            if (job->waiter)
                sem_post(job->waiter);
            else
                queue_add(&pool->finished, job);
        }
        pool->wrote |= worker->store && store_take_notifications(worker->store, &pool->touched);
        pthread_mutex_unlock(&pool->lock);
        eventfd_write(pool->wake_fd, 1);
    }
    return NULL;
}

static void return_jobs(UNUSED evutil_socket_t fd, UNUSED short events, void *context)
{
    struct pool *pool = context;
    eventfd_t ignored = 0;
    eventfd_read(pool->wake_fd, &ignored);
    pthread_mutex_lock(&pool->lock);
    struct queue finished = pool->finished;
    const bool wrote = pool->wrote;
    pool->finished = (struct queue){0};
    AUTO_STRLIST struct strlist touched = pool->touched;
    pool->touched = (struct strlist){0};
    pool->wrote = false;
    pthread_mutex_unlock(&pool->lock);

    for (struct job *job; (job = queue_take(&finished));) {
        AUTO_ERROR struct error lost = job->lost;
        job->lost = (struct error){0};
        pool->outstanding--;
        job->done(job->context, lost.code == ERROR_NONE ? NULL : &lost);
    }
    /* Last, so that a job which has just begun to wait hears of a change in its own commit. */
    if (wrote)
        pool->committed(pool->context, &touched);
}

static bool start_worker(struct worker *worker, const char *store_path, struct error *err)
{
    const enum store_access access = worker->lane == LANE_WRITE ? STORE_WRITE : STORE_READ;
    if (worker->lane != LANE_OUTSIDE && !(worker->store = store_open(store_path, access, err)))
        return false;
    if (worker->lane == LANE_WRITE &&
        !(worker->pool->checkpointer = checkpointer_start(worker->store, err)))
        return false;
    const int failure = pthread_create(&worker->thread, NULL, serve_lane, worker);
    worker->started = failure == 0;
    return worker->started ||
           fail(err, ERROR_FAILED, "cannot start a thread: %s", strerror(failure));
}

struct pool *pool_start(struct event_base *base, const char *store_path, pool_notify_fn *committed,
                        void *context, struct error *err)
{
    struct pool *pool = xcalloc(1, sizeof *pool);
    pool->committed = committed;
    pool->context = context;
    pool->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    pool->wake = event_new(base, pool->wake_fd, EV_READ | EV_PERSIST, return_jobs, pool);
    if (pool->wake_fd < 0 || !pool->wake || event_add(pool->wake, NULL) != 0)
        fatal("cannot watch the pool: %s", strerror(errno));
    pthread_mutex_init(&pool->lock, NULL);
    for (enum lane lane = 0; lane < LANE_COUNT; lane++)
        pthread_cond_init(&pool->filled[lane], NULL);

    size_t threads = 0;
    for (enum lane lane = 0; lane < LANE_COUNT; lane++)
        threads += (size_t)lanes[lane].threads;
    pool->workers = xcalloc(threads, sizeof *pool->workers);
    for (enum lane lane = 0; lane < LANE_COUNT; lane++) {
        for (int i = 0; i < lanes[lane].threads; i++) {
            struct worker *worker = &pool->workers[pool->worker_count++];
            *worker = (struct worker){.pool = pool, .lane = lane};
            if (!start_worker(worker, store_path, err)) {
                pool_stop(pool);
                pool_free(pool);
                return NULL;
            }
        }
    }
    return pool;
}

static void enqueue(struct pool *pool, enum lane lane, struct job *job)
{
    pthread_mutex_lock(&pool->lock);
    queue_add(&pool->waiting[lane], job);
    pthread_cond_signal(&pool->filled[lane]);
    pthread_mutex_unlock(&pool->lock);
}

void pool_submit(struct pool *pool, enum lane lane, struct job *job)
{
    pool->outstanding++;
    enqueue(pool, lane, job);
}

struct called {
    pool_task *task;
    void *context;
    struct error *err;
    bool fine;
};

static bool run_called(void *context, struct store *store)
{
    struct called *called = context;
    return called->fine = called->task(called->context, store, called->err);
}

bool pool_call(struct pool *pool, enum lane lane, pool_task *task, void *context, struct error *err)
{
    sem_t waiter;
    sem_init(&waiter, 0, 0);
    struct called called = {task, context, .err = err};
    struct job job = {run_called, .context = &called, .waiter = &waiter};
    enqueue(pool, lane, &job);
    while (sem_wait(&waiter) != 0)
        continue;
    sem_destroy(&waiter);
    AUTO_ERROR struct error lost = job.lost;
    if (lost.code != ERROR_NONE)
        error_copy(err, &lost);
    return called.fine && lost.code == ERROR_NONE;
}

void pool_stop(struct pool *pool)
{
    if (!pool)
        return;
    while (pool->outstanding > 0) {
        poll(&(struct pollfd){.fd = pool->wake_fd, .events = POLLIN}, 1, -1);
        return_jobs(pool->wake_fd, EV_READ, pool);
    }
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    for (enum lane lane = 0; lane < LANE_COUNT; lane++)
        pthread_cond_broadcast(&pool->filled[lane]);
    pthread_mutex_unlock(&pool->lock);

    for (size_t i = 0; i < pool->worker_count; i++)
        if (pool->workers[i].started)
            pthread_join(pool->workers[i].thread, NULL);
    checkpointer_stop(pool->checkpointer);
    event_free(pool->wake);
    close(pool->wake_fd);
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    for (size_t i = pool->worker_count; i > 0; i--)
        store_close(pool->workers[i - 1].store);
    free(pool->workers);
    free(pool);
}

void job_log_failure(const struct error *err)
{
    if (err->code != ERROR_DISK_FULL)
        log_error(err);
}

struct waiter {
    done_fn *done;
    void *context;
    struct waiter *next;
};

void waiters_add(struct waiter **list, done_fn *done, void *context)
{
    struct waiter *waiter = xcalloc(1, sizeof *waiter);
    *waiter = (struct waiter){done, context, *list};
    *list = waiter;
}

void waiters_release(struct waiter **list, const struct error *failure)
{
    for (struct waiter *waiter; (waiter = *list); free(waiter)) {
        *list = waiter->next;
        waiter->done(waiter->context, failure);
    }
}
