/* The webhook's place in the audit log, so that a restart loses no alert. */
#pragma once

#include "portal/db/store.h"

/* The last event that the webhook has handled; 0 while there is no webhook. */
bool store_outbox_place(struct store *store, int64_t *seq, struct error *err);
bool store_set_outbox_place(struct store *store, int64_t seq, struct error *err);

/* Looks through a stretch of the log after *seq for an event that is wanted. *seq becomes that of
 * the event, or else the last one looked at, and *event then stays NULL. */
bool store_next_event_of(struct store *store, bool (*wanted)(const char *type), int64_t *seq,
                         json_t **event, struct error *err);
