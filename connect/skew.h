/* Naming a wrong clock, which otherwise shows only as certificates that make no sense. */
#pragma once

#include "api/auth/identity.h"

#include <stdint.h>

/* "This laptop's clock is 2 hours ahead of the portal's. ...", or NULL for a difference too small
 * to matter. `skew` is how far it is ahead. The caller frees the result. */
char *skew_sentence(int64_t skew);

/* If the error is about a certificate's dates, asks the portal for the time, and adds to the
 * error's next step how far this laptop's clock is off. */
void skew_explain(const struct identity *identity, struct error *err);
