/* Enrolling this laptop by a sign-in in its browser. */
#pragma once

#include "api/identity.h"
#include "base/json.h"

/* As enroll_by_invite. It prints the reference, the link and each step, and returns only once the
 * attempt is over. */
json_t *enroll_by_sign_in(const char *folder, const struct identity *identity,
                          const json_t *machine, bool open_browser, struct error *err);
