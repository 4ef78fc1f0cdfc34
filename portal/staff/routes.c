/* Giving staff their roles, renewing their certificates, and revoking them. */
#include "api/model/email.h"
#include "base/text.h"
#include "portal/ca/cards.h"
#include "portal/dispatch/rows.h"
#include "portal/staff/store.h"
#include "portal/users/store.h"

enum {
    MOST_TEAMS = 100,
    CARD_MAX_BYTES = 32 << 10,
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

static bool add(struct call *call, const struct new_admin *admin, struct error *err)
{
    const struct selection selection = rows_visible(call, &admins_resource);
    return store_add_admin(call->store, &call->actor, admin, err) &&
           (call->reply = store_row(call->store, &selection, admin->id, err));
}

static bool add_by_request(struct call *call, struct new_admin admin, const char *csr,
                           struct error *err)
{
    AUTO_KEY EVP_PKEY *key = csr_public_key(csr, err);
    if (!key)
        return advise(err, "Have them make one with 'sandbox-admin admins request'.");
    AUTO_ISSUED struct issued cert = portal_certify_admin(call->portal, key, admin.id);
    admin.cert_expires = cert.expires;
    if (!add(call, &admin, err))
        return false;
    json_set_text(call->reply, "certificate", cert.pem);
    json_set_text(call->reply, "authorities", portal_keys(call->portal)->bundle);
    return true;
}

static bool add_by_sign_in(struct call *call, struct new_admin admin, struct error *err)
{
    const struct portal *portal = call->portal;
    if (!portal->provider) {
        error_set(err, ERROR_USAGE,
                  "this portal has no identity provider, so they could not log in");
        return advise(err, "Have them make a request with 'sandbox-admin admins request', and add "
                           "--csr FILE here.");
    }
    admin.source = FROM_SIGN_IN;
    admin.cert_expires = store_now(call->store) + portal->settings.invite_life;
    if (!add(call, &admin, err))
        return false;
    AUTO_FREE char *fingerprint = cert_fingerprint(portal_keys(portal)->serving.cert);
    json_set_text(call->reply, "portal", portal->settings.url);
    json_set_text(call->reply, "authority_fingerprint", fingerprint);
    return true;
}

static bool check_unmapped(const struct call *call, const char *fingerprint, struct error *err)
{
    AUTO_FREE char *id = NULL;
    AUTO_HOLDER struct holder earlier = {0};
    if (!store_find_card(call->store, fingerprint, &id, err) ||
        !store_find_holder(call->store, HOLDER_ADMIN, id, &earlier, err))
        return false;
    if (earlier.kind == HOLDER_NONE || earlier.status == STATUS_REVOKED)
        return true;
    error_set(err, ERROR_CONFLICT, "this card is already mapped, to %s", earlier.email);
    return advise(err, "To change that, first run 'sandbox-admin admins revoke %s'.", id);
}

static bool add_by_card(struct call *call, struct new_admin admin, const char *pem,
                        struct error *err)
{
    if (!call->portal->cards) {
        error_set(err, ERROR_USAGE, "this portal trusts no authority but its own");
        return advise(err, "Set staff_ca_file in portal.conf to your organisation's, and restart.");
    }
    AUTO_CERTS STACK_OF(X509) *chain = certs_from_pem(pem);
    X509 *card = sk_X509_value(chain, 0);
    if (!card)
        return fail(err, ERROR_USAGE, "the card is not a certificate in PEM");
    if (!cards_verify(call->portal->cards, card, chain, &admin.cert_expires, err))
        return advise(err, "Give the card's certificate for authentication, followed by any "
                           "authorities between it and the staff_ca_file.");
    if (admin.cert_expires <= store_now(call->store)) {
        error_set(err, ERROR_USAGE, "this card's certificate has expired");
        return advise(err, "Have the organisation's authority issue a new one.");
    }
    AUTO_FREE char *fingerprint = cert_fingerprint(card);
    admin.source = FROM_CARD;
    admin.fingerprint = fingerprint;
    return check_unmapped(call, fingerprint, err) && add(call, &admin, err);
}

static bool admins_add(struct call *call, struct error *err)
{
    const char *typed = call_text(call, "email", REQUIRED, REASON_MAX_BYTES, err);
    AUTO_FREE char *email = typed ? email_normalise(typed, err) : NULL;
    AUTO_FREE char *id = holder_new_id(HOLDER_ADMIN);
    struct new_admin admin = {.id = id, .email = email};
    if (!email || !read_grant(call, &admin, err) ||
        !store_check_not_blocked(call->store, email, err))
        return false;

    const char *csr = call_text(call, "csr", OPTIONAL, CSR_MAX_BYTES, err);
    const char *card = csr ? call_text(call, "card", OPTIONAL, CARD_MAX_BYTES, err) : NULL;
    if (!card)
        return false;
    if (*csr && *card)
        return fail(err, ERROR_USAGE, "give a request or a card, not both");
    if (*card)
        return add_by_card(call, admin, card, err);
    return *csr ? add_by_request(call, admin, csr, err) : add_by_sign_in(call, admin, err);
}

/* The key stays the same, so that it may be on a token or under a passphrase, and so that a reply
 * that is lost costs nothing. */
static bool admins_renew(struct call *call, struct error *err)
{
    if (call->peer.is_card) {
        error_set(err, ERROR_CONFLICT, "the portal cannot renew a card's certificate");
        return advise(err, "Your organisation issues the next one, and an admin maps it.");
    }
    AUTO_ISSUED struct issued cert = portal_certify_admin(
        call->portal, X509_get0_pubkey(call->peer.certificate), call->holder.id);
    const struct certified_admin renewed = {call->holder.id, cert.expires, .serial = cert.serial};
    call->reply =
        json_pack("{ssso}", "certificate", cert.pem, "cert_expires", json_from_time(cert.expires));
    return store_certify_admin(call->store, &call->actor, &renewed, err);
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
        json_object_set_new(admin, "is_caller",
                            json_boolean(text_equal(json_text(admin, "id"), call->holder.id)));
        if (!store_admins_added_by(call->store, json_text(admin, "email"), call->holder.id, &ids,
                                   err) ||
            !rows_fetch(call, &admins_resource, &ids, added, err))
            return false;
    }
    return true;
}

static bool admins_resolve(struct call *call, struct error *err)
{
    return rows_resolve(call, err) && add_their_additions(call, err);
}

static bool admins_revoke(struct call *call, struct error *err)
{
    return rows_change(call, err) && add_their_additions(call, err);
}

const struct route staff_routes[] = {
    {GET, "/v1/admins", LIST(admins_resource)},
    {GET, "/v1/admins/count", COUNTED(admins_resource)},
    {GET, "/v1/admins/{id}", SHOW(admins_resource)},
    {POST, "/v1/admins", WRITES_ONCE, admins_add, .permit = PERMIT_ADD_ADMIN},
    {POST, "/v1/admins/renew", WRITES, admins_renew, .audience = FOR_STAFF},
    {POST, "/v1/admins/resolve", READS, admins_resolve, .resource = &admins_resource},
    {POST, "/v1/admins/revoke", WRITES_ONCE, admins_revoke, .permit = PERMIT_REVOKE,
     .resource = &admins_resource, .change = store_revoke_admin, .locks_out = true},
    {0},
};
