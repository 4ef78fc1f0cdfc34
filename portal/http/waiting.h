/* Requests that are held until a change touches what they wait for, or their time is up. */
#pragma once

#include "base/strlist.h"

#include <stdint.h>

struct event_base;
struct waiting_room;

struct waiting_room *waiting_room_new(struct event_base *base);

/* Resumes all who wait, and frees the room. */
void waiting_room_close(struct waiting_room *room);

/* `resume` runs once. The topic must last until then. */
void waiting_room_add(struct waiting_room *room, const char *topic, int64_t longest,
                      void (*resume)(void *context), void *context);
void waiting_room_wake(struct waiting_room *room, const struct strlist *topics);
