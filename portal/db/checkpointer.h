/* Copies the write-ahead log into the store on a thread of its own, so that no commit waits for
 * that. Nothing's durability depends on it: a commit is safe once it is in the log. */
#pragma once

#include "portal/db/store.h"

struct log_copier;

/* For the one store that writes. Stop it after that store's last commit, and before it closes. */
struct log_copier *log_copier_start(struct store *writer, struct error *err);
void log_copier_stop(struct log_copier *copier);
