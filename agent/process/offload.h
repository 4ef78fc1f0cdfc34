/* Running a function on a thread of its own, because it may block: a look-up of a user, or any path
 * that could be on a mount that hangs. The agent's loop never waits for such a thread. */
#pragma once

#include "base/loop.h"

struct offload_work {
    void (*run)(void *data);     /* on the thread; it may use nothing but `data` */
    void (*discard)(void *data); /* frees the data of work that was abandoned */

    /* These two run from the loop. `done` gets the data back. `late` is optional, and is called
     * once if the work takes longer than `timeout`. The work still goes on then. */
    void (*done)(void *context, void *data);
    void (*late)(void *context);
    int64_t timeout;
};

/* Zero-initialised means that nothing runs. */
struct offload {
    struct offload_thread *thread;
    struct loop *loop;
    void *context;
    bool is_late;
    struct timer deadline, retry;
};

/* Takes the data. Nothing may be running. Where no thread can be made yet, it keeps trying. */
void offload_start(struct offload *offload, struct loop *loop, const struct offload_work *work,
                   void *data, void *context);
bool offload_running(const struct offload *offload);

/* No callback follows. The thread, if there is one, ends by itself. */
void offload_abandon(struct offload *offload);
