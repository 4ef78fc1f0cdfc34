/* Getting this laptop's certificate. */
#pragma once

#include "api/auth/identity.h"
#include "base/json.h"

/* `machine` has the laptop's name, serial, model and os. The identity may hold the laptop's old
 * certificate, by which it keeps its record. Returns the portal's reply, which the caller owns. */
json_t *enroll_by_invite(const char *folder, const struct identity *identity, const json_t *machine,
                         const char *invite, struct error *err);

/* The same. It prints the reference, the link and each step. */
json_t *enroll_by_sign_in(const char *folder, const struct identity *identity,
                          const json_t *machine, bool open_browser, struct error *err);
