/* The pulses that are yet to be written. A large fleet sends thousands a second, and a commit for
 * each would keep the writer busy. Nothing is decided on them: a crash loses only a few seconds of
 * "last seen". Any thread may add one. */
#pragma once

#include "portal/vms/sandbox_store.h"

struct pulses;

struct pulses *pulses_new(void);
void pulses_free(struct pulses *pulses);

/* It replaces any earlier one of the same VM. */
void pulses_add(struct pulses *pulses, struct heartbeat pulse);
