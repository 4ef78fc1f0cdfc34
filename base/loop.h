/* One poll loop over descriptors, timers and signals. Callbacks run from loop_turn only. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct loop;

typedef void loop_io_fn(void *context, int fd, short events);
typedef void loop_signal_fn(void *context, int number);

/* Lives in its owner, who sets `fire` and `context`, and stops it before freeing it. With no `fire`
 * it only ends the turn. */
struct timer {
    void (*fire)(void *context);
    void *context;
    int64_t due;
    struct loop *loop; /* NULL while stopped */
    struct timer *next;
};

struct loop *loop_new(void);
void loop_free(struct loop *loop);

/* Waits until something is ready and runs its callbacks. */
void loop_turn(struct loop *loop);

/* Watches for poll's events, in place of any earlier watch on the descriptor. */
void loop_watch(struct loop *loop, int fd, short events, loop_io_fn *ready, void *context);
void loop_unwatch(struct loop *loop, int fd);

/* Runs the callback from the loop, never in the handler. NULL restores the default action. Only
 * one loop of a process may take signals. */
void loop_on_signal(struct loop *loop, int number, loop_signal_fn *caught, void *context);

/* Fires once, after that many milliseconds. Starting a running timer moves it. */
void timer_start(struct loop *loop, struct timer *timer, int64_t after);
void timer_stop(struct timer *timer);
bool timer_running(const struct timer *timer);
