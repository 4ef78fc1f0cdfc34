/* Starting and stopping the owner's own sandbox. */
#pragma once

#include "api/client.h"

/* `verb` is start or stop, and `vm` NULL for their only one. Returns once it has happened. */
bool power_switch(const struct identity *identity, const char *verb, const char *vm,
                  struct error *err);

/* If the VM is still starting, waits for that, and shows the wait on standard error. */
bool power_await(const struct identity *identity, const json_t *vm, struct error *err);

/* Prints the VM's state on one line. */
void power_print(const json_t *vm);

/* Before a stop: says so if it would wipe files, and at a terminal leaves time for Ctrl-C. */
bool power_warn_of_wipe(const struct identity *identity, const char *vm, struct error *err);
