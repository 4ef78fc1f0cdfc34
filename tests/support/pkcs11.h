/* A SoftHSM2 token in the site's folder. No other module or token is ever looked at. */
#pragma once

#include "tests/support/site.h"

#define TOKEN_URI "pkcs11:token=staff;object=me"
#define TOKEN_PIN "246810"

struct soft_token {
    const char *environment[4]; /* for a program that is to find it */
    const char *pin_file;
};

/* With the caller's key and certificate on it. */
struct soft_token soft_token_new(const struct caller *caller);
