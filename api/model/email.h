#pragma once

#include "base/error.h"

enum {
    EMAIL_MAX_BYTES = 254
};

/* The address trimmed and in lower case, as it is stored and compared; NULL if it is not one.
 * Only ASCII is taken, so that no address can pass for another. The caller frees the result. */
char *email_normalise(const char *text, struct error *err);
