#pragma once

#include "portal/store/change.h"

struct new_admin {
    const char *id;
    const char *email;
    struct roles roles;
    const json_t *teams; /* a list of names; may be NULL */
    int64_t cert_expires;
    bool recovered; /* from the portal's host, with no admin's say */
};

bool store_add_admin(struct store *store, const struct actor *by, const struct new_admin *admin,
                     struct error *err);

/* Refuses to leave the portal with no admin, unless the change says that this one is compromised.
 */
store_change_fn store_revoke_admin;

/* Each adds the ids of staff certificates that still work: the person's own, or those that the
 * person added. */
bool store_admins_of(struct store *store, const char *email, struct strlist *ids,
                     struct error *err);
bool store_admins_added_by(struct store *store, const char *email, struct strlist *ids,
                           struct error *err);
