/* The WAL checkpointer copies the write-ahead log into the store on its own thread, so that no
 * commit waits for that. Durability does not depend on it: a commit is safe once it is in the log.
 */
#pragma once

#include "portal/db/store.h"

struct checkpointer;

/* For the one store that writes. Stop it after that store's last commit, and before it closes. */
struct checkpointer *checkpointer_start(struct store *writer, struct error *err);
void checkpointer_stop(struct checkpointer *checkpointer);
