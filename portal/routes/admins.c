/* Signing and revoking staff certificates. */
#include "portal/store/admins.h"

#include "api/model/email.h"
#include "portal/routes/handlers.h"

enum {
    MOST_TEAMS = 100
};

static bool read_grant(struct call *call, struct new_admin *admin, struct error *err)
{
    const json_t *roles = call_texts(call, "roles", REQUIRED, ROLE_COUNT, err);
    admin->teams = roles ? call_texts(call, "teams", OPTIONAL, MOST_TEAMS, err) : NULL;
    if (!admin->teams || !roles_from_json(roles, &admin->roles, err))
        return false;
    const bool manager = roles_include(admin->roles, ROLE_MANAGER);
    if (manager == (json_array_size(admin->teams) > 0))
        return true;
    error_set(err, ERROR_USAGE, manager ? "a manager needs a team" : "only a manager has teams");
    return advise(err, manager ? "Name each team that they may see, with --team."
                               : "Leave --team out: the other roles see every team.");
}

bool admins_add(struct call *call, struct error *err)
{
    const char *typed = call_text(call, "email", REQUIRED, REASON_MAX_BYTES, err);
    AUTO_FREE char *email = typed ? email_normalise(typed, err) : NULL;
    AUTO_FREE char *id = holder_new_id(HOLDER_ADMIN);
    struct new_admin admin = {.id = id, .email = email};
    if (!email || !read_grant(call, &admin, err))
        return false;
    const char *csr = call_text(call, "csr", REQUIRED, CSR_MAX_BYTES, err);
    AUTO_KEY EVP_PKEY *key = csr ? csr_public_key(csr, err) : NULL;
    if (!key)
        return advise(err, "Have them make one with 'sandbox-admin admins request'.");

    const struct portal *portal = call->portal;
    AUTO_ISSUED struct issued cert = portal_certify_admin(portal, key, id);
    admin.cert_expires = cert.expires;
    const struct selection selection = rows_visible(call, &admins_resource);
    if (!store_add_admin(call->store, &call->actor, &admin, err) ||
        !(call->reply = store_row(call->store, &selection, id, err)))
        return false;
    json_set_text(call->reply, "certificate", cert.pem);
    json_set_text(call->reply, "authorities", portal->authority.bundle);
    return true;
}

/* Whoever stole an admin's key may have added another, which revoking the first leaves working. */
static bool add_their_additions(const struct call *call, struct error *err)
{
    size_t i = 0;
    json_t *admin = NULL;
    json_array_foreach (json_object_get(call->reply, "rows"), i, admin) {
        AUTO_STRLIST struct strlist ids = {0};
        json_t *added = json_array();
        json_object_set_new(admin, "has_added", added);
        if (!store_admins_added_by(call->store, json_text(admin, "email"), &ids, err) ||
            !rows_fetch(call, &admins_resource, &ids, added, err))
            return false;
    }
    return true;
}

bool admins_resolve(struct call *call, struct error *err)
{
    return rows_resolve(call, err) && add_their_additions(call, err);
}

bool admins_revoke(struct call *call, struct error *err)
{
    return rows_change(call, err) && add_their_additions(call, err);
}
