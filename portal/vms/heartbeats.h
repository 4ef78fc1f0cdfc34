/* Heartbeats that have not been written yet. A large fleet sends thousands a second, and a commit
 * for each would keep the writer busy. No decision depends on them, and a crash loses only a few
 * seconds of "last seen". Any thread may add one. */
#pragma once

#include "portal/vms/sandbox_store.h"

struct heartbeats;

struct heartbeats *heartbeats_new(void);
void heartbeats_free(struct heartbeats *heartbeats);

/* It replaces any earlier one of the same VM. */
void heartbeats_add(struct heartbeats *heartbeats, struct heartbeat heartbeat);
