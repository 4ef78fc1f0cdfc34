#pragma once

#include "portal/store/store.h"

struct new_admin {
    const char *id;
    const char *email;
    struct roles roles;
    const json_t *teams; /* a list of names; may be NULL */
    int64_t cert_expires;
};

bool store_add_admin(struct store *store, const struct actor *by, const struct new_admin *admin,
                     struct error *err);
