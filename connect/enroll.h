/* Getting this laptop's certificate. */
#pragma once

#include "api/auth/identity.h"
#include "base/error.h"
#include "base/json.h"

/* This machine's name, serial, model and os, as far as an ordinary user can learn them. */
json_t *machine_describe(const char *folder);

/* Keeps a name or serial that the person gave (either may be NULL), which from then on outranks
 * what the machine says. */
bool machine_remember(const char *folder, const char *name, const char *serial, struct error *err);

/* `machine` has the laptop's name, serial, model and os. The identity may hold the laptop's old
 * certificate, by which it keeps its record. Returns the portal's reply, which the caller owns. */
json_t *enroll_by_invite(const char *folder, const struct identity *identity, const json_t *machine,
                         const char *invite, struct error *err);

/* The same. It prints the reference, the link and each step. */
json_t *enroll_by_sign_in(const char *folder, const struct identity *identity,
                          const json_t *machine, bool open_browser, struct error *err);
