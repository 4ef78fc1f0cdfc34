#include "portal/google/workers.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "portal/google/provision_store.h"
#include "portal/google/source_store.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define FIRST_RETRY_DELAY (2 * SECOND)
#define LONGEST_RETRY_DELAY (30 * MINUTE)

static const struct task {
    enum source source;
    round_fn *round;
    const char *topic; /* optional: a commit to a topic with this prefix starts a round at once */
} tasks[] = {
    {GOOGLE_PROVISIONING, provision_round, PROVISION_TOPIC},
    {GOOGLE_COMPUTE, power_round, "vm_"},
    {GOOGLE_BILLING, billing_round, NULL},
    {GOOGLE_LOGS, logs_round, NULL},
};

struct worker {
    const struct task *task; /* NULL if the settings leave it out */
    struct worker_context context;
    int wake_fd;
    pthread_t thread;
};

struct workers {
    struct google *google;
    struct quota log_quota;
    struct worker each[COUNT(tasks)];
};

/* False once the portal is stopping. */
static bool sleep_for(const struct worker *worker, int64_t span)
{
    struct pollfd watched[] = {{worker->context.portal->google->stop_fd, .events = POLLIN},
                               {worker->wake_fd, .events = POLLIN}};
    poll(watched, COUNT(watched), (int)LESSER(GREATER(span, 0), DAY));
    eventfd_read(worker->wake_fd, &(eventfd_t){0});
    return !watched[0].revents;
}

static void *work(void *context)
{
    struct worker *worker = context;
    worker->context.client = client_new(worker->context.portal->google);
    for (int64_t failures = 0, delay = 0; sleep_for(worker, delay);) {
        AUTO_ERROR struct error err = {0};
        failures = worker->task->round(&worker->context, &delay, &err) ? 0 : failures + 1;
        if (!failures || err.code == ERROR_CANCELLED)
            continue;
        delay = backoff(failures, FIRST_RETRY_DELAY, LONGEST_RETRY_DELAY);
        error_prefix(&err, "%s", source_title(worker->task->source));
        log_error(&err);
    }
    client_free(worker->context.client);
    return NULL;
}

struct workers *google_workers_start(const struct portal *portal, struct pool *pool)
{
    if (!portal->google)
        return NULL;
    struct workers *workers = xcalloc(1, sizeof *workers);
    workers->google = portal->google;
    workers->log_quota = quota_new((size_t)portal->settings.google.logs_rate);
    for (size_t i = 0; i < COUNT(tasks); i++) {
        struct worker *worker = &workers->each[i];
        if (!source_is_on(&portal->settings.google, tasks[i].source))
            continue;
        *worker = (struct worker){&tasks[i],
                                  {portal, pool, .log_quota = &workers->log_quota},
                                  .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
        const int fault =
            worker->wake_fd < 0 ? errno : pthread_create(&worker->thread, NULL, work, worker);
        if (fault)
            fatal("cannot start a thread: %s", strerror(fault));
    }
    return workers;
}

static bool concerns(const struct task *task, const struct strlist *touched)
{
    for (size_t i = 0; task && task->topic && i < touched->count; i++)
        if (text_starts_with(touched->items[i], task->topic))
            return true;
    return false;
}

void google_workers_wake(struct workers *workers, const struct strlist *touched)
{
    for (size_t i = 0; workers && i < COUNT(tasks); i++)
        if (concerns(workers->each[i].task, touched))
            eventfd_write(workers->each[i].wake_fd, 1);
}

void google_workers_stop(struct workers *workers)
{
    if (!workers)
        return;
    google_interrupt(workers->google);
    for (struct worker *worker = workers->each; worker < workers->each + COUNT(tasks); worker++) {
        if (worker->task) {
            pthread_join(worker->thread, NULL);
            close(worker->wake_fd);
        }
    }
    quota_free(&workers->log_quota);
    free(workers);
}
