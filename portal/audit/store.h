/* The audit log: append-only, gapless and hash-chained. */
#pragma once

#include "api/model/event.h"
#include "base/strlist.h"
#include "portal/db/store.h"

struct event_draft {
    enum event_type type;
    const char *target;
    const char *user;    /* optional: the person that it concerns */
    const char *device;  /* optional: the id of the device that it concerns */
    json_t *detail;      /* optional; the reference is taken */
    const char *outcome; /* optional, and static: in place of its type's */
};

/* A search by words finds the event only once its transaction has been committed. */
bool store_record(struct store *store, const struct actor *by, struct event_draft draft,
                  struct error *err);

bool store_last_seq(struct store *store, int64_t *seq, struct error *err);

/* Adds the types of the events after `seq`, each once. */
bool store_event_types_after(struct store *store, int64_t seq, struct strlist *types,
                             struct error *err);
