/* Copies the write-ahead log into the store on a thread of its own, so that no commit waits for
 * that. Nothing's durability depends on it: a commit is safe once it is in the log. */
#pragma once

#include "portal/db/store.h"

struct checkpointer;

/* For the one store that writes. Stop it after that store's last commit, and before it closes. */
struct checkpointer *checkpointer_start(struct store *writer, struct error *err);
void checkpointer_stop(struct checkpointer *checkpointer);
