/* Staff records. Each is one certificate's holder, or a role that waits to be collected. */
#pragma once

#include "api/model/staff.h"
#include "portal/db/store.h"
#include "portal/dispatch/change.h"

struct new_admin {
    const char *id;
    const char *email;
    struct roles roles;
    const json_t *teams;  /* a list of names; may be NULL */
    int64_t cert_expires; /* or when the grant lapses */
    bool recovered;       /* from the portal's host, with no admin's say */
    enum staff_source source;
    const char *fingerprint; /* for a card */
};

/* A grant, FROM_SIGN_IN, is pending until it is certified, and replaces the person's earlier one.
 */
bool store_add_admin(struct store *store, const struct actor *by, const struct new_admin *admin,
                     struct error *err);

struct certified_admin {
    const char *id;
    int64_t expires;
    const char *serial;
    const char *reference; /* of the sign-in; NULL for a renewal */
};

/* Notes a new certificate for the record, whose holder is `by`. */
bool store_certify_admin(struct store *store, const struct actor *by,
                         const struct certified_admin *admin, struct error *err);

/* Refuses to leave the portal with no admin, unless the change says that this one is compromised.
 * The person's pending grant goes too, or signing in would undo the revoke, and so do the invites,
 * join tokens and approvals that they gave. */
store_change_fn store_revoke_admin;

/* Adds the ids of the person's records that work or could be made to work. That includes a pending
 * grant, and an expired certificate, which a sign-in renews. */
bool store_admins_of(struct store *store, const char *email, struct strlist *ids,
                     struct error *err);

/* The same for the records that the person added, those that those added, and so on. The search
 * leaves out the record `spared`, and does not go on through it. */
bool store_admins_added_by(struct store *store, const char *email, const char *spared,
                           struct strlist *ids, struct error *err);

/* The latest record that the card was mapped to, or NULL. The caller frees the id. */
bool store_find_card(struct store *store, const char *fingerprint, char **id, struct error *err);

enum claim_state {
    CLAIM_NONE,
    CLAIM_OPEN,
    CLAIM_LAPSED,
    CLAIM_REVOKED,
    CLAIM_TAKEN,   /* the record has its certificate, whose key was not shown */
    CLAIM_DOUBTED, /* one of the person's laptops has been blocked since the role was given */
};

/* What the person would get by signing in: their pending grant, or else the record `proved`, whose
 * key they have shown. The caller frees the id. */
bool store_find_claim(struct store *store, const char *email, const char *proved,
                      enum claim_state *state, char **id, struct error *err);

/* Sets *colleague to the address of another person whose certificate works now and has the permit,
 * or to NULL. The caller frees it. */
bool store_find_colleague(struct store *store, const char *email, enum permit permit,
                          char **colleague, struct error *err);
