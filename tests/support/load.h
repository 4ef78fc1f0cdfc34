/* Mixed work on a site that may be down at any moment, and a record of what was acknowledged:
 * changes by staff, a stream of events, and SSH sessions that report model calls. */
#pragma once

#include "api/tail.h"
#include "demo/rng.h"
#include "tests/support/laptop.h"

enum {
    LOAD_CLERKS = 6
};

/* Adds one person after another. */
struct clerk {
    struct load *load;
    enum api_effect effect;
    char *email; /* NULL between calls */
    struct timer timer;
};

/* Opens one session after another, with a certificate that it has already. */
struct coder {
    struct laptop laptop;
    const char *key;
    const char *account;
    struct process ssh;
    json_t *sessions; /* the ids of those that ran their command */
    int calls;        /* of a dollar each, that the agent has taken */
    bool owes_call;   /* the next one was sent, with no answer */
};

struct load {
    struct vm *vm;
    struct rng rng;
    int64_t began;
    bool running;
    struct clerk clerks[LOAD_CLERKS];
    struct coder coder;
    struct tail *tail;
    json_t *events;   /* as they were streamed */
    json_t *outcomes; /* of adding each email: true, false, or null if it is unknown */
    size_t doubts;    /* replies that were lost */
};

void load_open(struct load *load, struct vm *vm, uint64_t seed);
void load_close(struct load *load);

/* Both need the portal and the agent to be running. Stopping waits for what is under way. */
void load_start(struct load *load);
void load_stop(struct load *load);

/* Lets it go on for that long. */
void load_run(struct load *load, int64_t span);

/* Call it before an agent that has ended is started again, while its log can still be read. */
void load_note_agent_end(struct load *load);

/* Fails unless the portal has all that was acknowledged, once, and nothing that was refused. */
void load_check(struct load *load);
