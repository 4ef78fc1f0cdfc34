#include "base/loop.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SIGNAL_LIMIT = 32
};

struct watch {
    int fd;
    short events;
    short ready_events; /* from the latest poll, until its callback has run */
    loop_io_fn *ready;
    void *context;
};

struct loop {
    struct watch *watches;
    size_t watch_count;
    struct timer *timers; /* soonest first */
    struct {
        loop_signal_fn *caught;
        void *context;
    } signals[SIGNAL_LIMIT];
};

static int signal_pipe[2] = {-1, -1};

struct loop *loop_new(void)
{
    return xcalloc(1, sizeof(struct loop));
}

void loop_free(struct loop *loop)
{
    if (!loop)
        return;
    for (int number = 1; number < SIGNAL_LIMIT; number++)
        if (loop->signals[number].caught)
            signal(number, SIG_DFL);
    free(loop->watches);
    free(loop);
}

static struct watch *find_watch(struct loop *loop, int fd)
{
    for (size_t i = 0; i < loop->watch_count; i++)
        if (loop->watches[i].fd == fd)
            return &loop->watches[i];
    return NULL;
}

void loop_watch(struct loop *loop, int fd, short events, loop_io_fn *ready, void *context)
{
    struct watch *watch = find_watch(loop, fd);
    if (!watch) {
        loop->watches = xreallocarray(loop->watches, loop->watch_count + 1, sizeof *watch);
        watch = &loop->watches[loop->watch_count++];
    }
    *watch = (struct watch){.fd = fd, .events = events, .ready = ready, .context = context};
}

void loop_unwatch(struct loop *loop, int fd)
{
    struct watch *watch = find_watch(loop, fd);
    if (!watch)
        return;
    const struct watch *last = &loop->watches[--loop->watch_count];
    memmove(watch, watch + 1, (size_t)(last - watch) * sizeof *watch);
}

static void note_signal(int number)
{
    const int saved_errno = errno;
    const unsigned char byte = (unsigned char)number;
    UNUSED const ssize_t written = write(signal_pipe[1], &byte, 1);
    errno = saved_errno;
}

static void deliver_signals(void *context, int fd, UNUSED short events)
{
    struct loop *loop = context;
    unsigned char number = 0;
    while (read(fd, &number, 1) == 1)
        if (number < SIGNAL_LIMIT && loop->signals[number].caught)
            loop->signals[number].caught(loop->signals[number].context, number);
}

void loop_on_signal(struct loop *loop, int number, loop_signal_fn *caught, void *context)
{
    if (signal_pipe[0] < 0) {
        if (pipe(signal_pipe) != 0)
            fatal("cannot make a pipe: %s", strerror(errno));
        for (size_t i = 0; i < COUNT(signal_pipe); i++) {
            fcntl(signal_pipe[i], F_SETFL, O_NONBLOCK);
            fcntl(signal_pipe[i], F_SETFD, FD_CLOEXEC);
        }
    }
    loop_watch(loop, signal_pipe[0], POLLIN, deliver_signals, loop);
    loop->signals[number].caught = caught;
    loop->signals[number].context = context;
    const struct sigaction action = {.sa_handler = caught ? note_signal : SIG_DFL,
                                     .sa_flags = SA_RESTART};
    sigaction(number, &action, NULL);
}

void timer_stop(struct timer *timer)
{
    if (!timer->loop)
        return;
    struct timer **link = &timer->loop->timers;
    while (*link != timer)
        link = &(*link)->next;
    *link = timer->next;
    timer->loop = NULL;
}

void timer_start(struct loop *loop, struct timer *timer, int64_t after)
{
    timer_stop(timer);
    timer->due = clock_steady() + GREATER(after, 0);
    timer->loop = loop;
    struct timer **link = &loop->timers;
    while (*link && (*link)->due <= timer->due)
        link = &(*link)->next;
    timer->next = *link;
    *link = timer;
}

bool timer_running(const struct timer *timer)
{
    return timer->loop != NULL;
}

static void wait_for_events(struct loop *loop)
{
    const int64_t timeout = loop->timers ? loop->timers->due - clock_steady() : HOUR;
    struct pollfd *fds = xcalloc(loop->watch_count, sizeof *fds);
    for (size_t i = 0; i < loop->watch_count; i++)
        fds[i] = (struct pollfd){.fd = loop->watches[i].fd, .events = loop->watches[i].events};
    if (poll(fds, (nfds_t)loop->watch_count, (int)GREATER(LESSER(timeout, HOUR), 0)) > 0)
        for (size_t i = 0; i < loop->watch_count; i++)
            loop->watches[i].ready_events = fds[i].revents;
    free(fds);
}

void loop_turn(struct loop *loop)
{
    wait_for_events(loop);

    /* A callback may add or remove any watch, so the search starts afresh after each. */
    for (size_t i = 0; i < loop->watch_count;) {
        const struct watch watch = loop->watches[i];
        loop->watches[i].ready_events = 0;
        if (watch.ready_events)
            watch.ready(watch.context, watch.fd, watch.ready_events);
        i = watch.ready_events ? 0 : i + 1;
    }

    const int64_t now = clock_steady();
    while (loop->timers && loop->timers->due <= now) {
        struct timer *timer = loop->timers;
        timer_stop(timer);
        if (timer->fire)
            timer->fire(timer->context);
    }
}
