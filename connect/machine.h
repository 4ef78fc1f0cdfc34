#pragma once

#include "base/error.h"
#include "base/json.h"

/* This machine's name, serial, model and os, as far as an ordinary user can learn them. */
json_t *machine_describe(const char *folder);

/* Keeps a name or serial that the person gave (either may be NULL), which from then on outranks
 * what the machine says. */
bool machine_remember(const char *folder, const char *name, const char *serial, struct error *err);
