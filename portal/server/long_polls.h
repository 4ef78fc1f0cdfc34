/* Requests that are held until a change touches what they wait for, or their time is up. */
#pragma once

#include "base/strlist.h"

#include <stdbool.h>
#include <stdint.h>

struct event_base;
struct waiting_room;

struct waiting_room *waiting_room_new(struct event_base *base);

/* Resumes all who wait, and frees the room. */
void waiting_room_close(struct waiting_room *room);

/* Taken before a request reads the store, it tells later whether a change came in between. */
uint64_t waiting_room_ticket(const struct waiting_room *room);

/* `touched` is false if only its time is up. */
typedef void resume_fn(void *context, bool touched);

struct wait {
    const char *topic; /* must last until it is resumed */
    uint64_t ticket;
    int64_t longest;
    resume_fn *resume; /* runs once, perhaps at once */
    void *context;
};

/* With no room, as when the portal is stopping, nobody waits. */
void waiting_room_add(struct waiting_room *room, struct wait wait);
void waiting_room_wake(struct waiting_room *room, const struct strlist *topics);
