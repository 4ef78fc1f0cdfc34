/* Long polls: requests that are held until a commit touches their topic, or they time out. */
#pragma once

#include "base/strlist.h"

#include <stdbool.h>
#include <stdint.h>

struct event_base;
struct long_polls;

struct long_polls *long_polls_new(struct event_base *base);

/* Resumes every poll, and frees the set. */
void long_polls_close(struct long_polls *polls);

/* The wake counter. Read before a request reads the store, it shows later whether a commit came in
 * between. */
uint64_t long_polls_wake_count(const struct long_polls *polls);

/* `touched` is false if only its time is up. */
typedef void resume_fn(void *context, bool touched);

struct wait {
    const char *topic; /* must last until it is resumed */
    uint64_t wake_count;
    int64_t longest;
    resume_fn *resume; /* runs once, perhaps at once */
    void *context;
};

/* If `polls` is NULL, as when the portal is stopping, the request is resumed at once. */
void long_polls_add(struct long_polls *polls, struct wait wait);
void long_polls_wake(struct long_polls *polls, const struct strlist *topics);
