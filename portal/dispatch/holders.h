/* What the store knows of a certificate's holder, which is all that authorization depends on. */
#pragma once

#include "api/model/holder.h"
#include "portal/db/store.h"

struct holder {
    enum holder_kind kind; /* HOLDER_NONE if there is no such holder */
    int64_t rowid;
    char *id;
    char *email;
    char *name;                /* for an admin, the email again */
    enum holder_status status; /* as stored, so never STATUS_EXPIRED */
    struct roles roles;        /* admins only */
    char *teams;               /* admins only: a JSON list */
    int64_t last_seen;         /* devices only, as are the rest */
    char *last_address;
    char *blocked_by;
};

#define AUTO_HOLDER AUTO(holder_free)

/* Not finding one is no failure. Call holder_free whatever the result. */
bool store_find_holder(struct store *store, enum holder_kind kind, const char *id,
                       struct holder *holder, struct error *err);

/* The same, but not finding one is ERROR_NOT_FOUND. */
bool store_require_holder(struct store *store, enum holder_kind kind, const char *id,
                          struct holder *holder, struct error *err);
void holder_free(struct holder *holder);
