/* What a VM says that its owner's model calls have cost, ahead of the bill. */
#pragma once

#include "base/decimal.h"
#include "portal/db/store.h"

enum {
    TOKEN_KINDS = 4
};

struct estimate {
    const char *user;
    int64_t time;
    const char *model; /* its id */
    bool priced;       /* if not, only its tokens count: no price is ever guessed */
    decimal dollars;
    int64_t tokens[TOKEN_KINDS]; /* input, output, cache read, cache write */
};

bool estimate_add(struct store *store, const struct estimate *estimate, struct error *err);
