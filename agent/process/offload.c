#include "agent/process/offload.h"

#include "agent/process/fd.h"
#include "base/clock.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#define RETRY_AFTER (SECOND / 10)

/* Shared between the loop and the thread. The last to drop its reference frees it. */
struct offload_thread {
    const struct offload_work *work;
    void *data; /* NULL once it has been handed back */
    int finished;
    atomic_int holders;
};

static void unreference(struct offload_thread *thread)
{
    if (atomic_fetch_sub(&thread->holders, 1) > 1)
        return;
    if (thread->data)
        thread->work->discard(thread->data);
    fd_close(&thread->finished);
    free(thread);
}

static void *run_work(void *argument)
{
    struct offload_thread *thread = argument;
    thread->work->run(thread->data);
    eventfd_write(thread->finished, 1);
    unreference(thread);
    return NULL;
}

static void on_finished(void *context, UNUSED int fd, UNUSED short events)
{
    struct offload *offload = context;
    const struct offload_work *work = offload->thread->work;
    void *data = offload->thread->data;
    offload->thread->data = NULL;
    offload_abandon(offload);
    work->done(offload->context, data);
}

static void make_thread(void *context)
{
    struct offload *offload = context;
    struct offload_thread *thread = offload->thread;
    if (thread->finished < 0)
        thread->finished = eventfd(0, EFD_CLOEXEC);
    atomic_store(&thread->holders, 2);
    pthread_t id;
    if (thread->finished >= 0 && pthread_create(&id, NULL, run_work, thread) == 0) {
        pthread_detach(id);
        loop_watch(offload->loop, thread->finished, POLLIN, on_finished, offload);
        return;
    }
    atomic_store(&thread->holders, 1);
    timer_start(offload->loop, &offload->retry, RETRY_AFTER);
}

static void on_deadline(void *context)
{
    struct offload *offload = context;
    offload->is_late = true;
    offload->thread->work->late(offload->context);
}

void offload_start(struct offload *offload, struct loop *loop, const struct offload_work *work,
                   void *data, void *context)
{
    struct offload_thread *thread = xcalloc(1, sizeof *thread);
    thread->work = work;
    thread->data = data;
    thread->finished = -1;
    *offload = (struct offload){thread, loop, context,
                                .deadline = {.fire = on_deadline, .context = offload},
                                .retry = {.fire = make_thread, .context = offload}};
    if (work->late)
        timer_start(loop, &offload->deadline, work->timeout);
    make_thread(offload);
}

bool offload_running(const struct offload *offload)
{
    return offload->thread != NULL;
}

void offload_abandon(struct offload *offload)
{
    if (!offload->thread)
        return;
    timer_stop(&offload->deadline);
    timer_stop(&offload->retry);
    loop_unwatch(offload->loop, offload->thread->finished);
    unreference(offload->thread);
    offload->thread = NULL;
    offload->is_late = false;
}
