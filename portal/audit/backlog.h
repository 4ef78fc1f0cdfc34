/* The events of a store in bulk mode. They are sealed in batches
 * on a second thread while the caller goes on, and indexed in larger batches still. */
#pragma once

#include "portal/audit/store.h"

struct backlog;

/* NULL on failure. Until backlog_flush, nothing else may add events and reads miss the latest. */
struct backlog *backlog_new(struct store *store, struct error *err);
void backlog_free(struct backlog *backlog);

/* As store_record. */
bool backlog_add(struct backlog *backlog, const struct actor *by, struct event_draft draft,
                 struct error *err);
bool backlog_flush(struct backlog *backlog, struct error *err);
