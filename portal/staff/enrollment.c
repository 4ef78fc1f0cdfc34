#include "portal/staff/enrollment.h"

#include "base/crypto/pki.h"
#include "base/text.h"
#include "portal/devices/lineage.h"
#include "portal/query/list.h"
#include "portal/staff/store.h"
#include "portal/users/store.h"

static const char *const faults[] = {
    [CLAIM_NONE] = "no role has been granted to %s",
    [CLAIM_LAPSED] = "the role granted to %s was not collected in time",
    [CLAIM_REVOKED] = "the role of %s has been revoked",
    [CLAIM_TAKEN] = "%s already has a staff certificate, and its key is not here",
    [CLAIM_DOUBTED] = "a laptop of %s has been revoked or held since their role was granted",
};

/* Sets *id, which the caller frees, to the record that the attempt may have. */
static bool claim(struct call *call, const struct enrollment *attempt, char **id, struct error *err)
{
    /* Staff need not be users, but one who is must be in good standing. */
    bool is_user = false;
    enum claim_state state = CLAIM_NONE;
    if (!store_user_exists(call->store, attempt->user, &is_user, err) ||
        (is_user && !attempt_check_person(call, attempt, &is_user, err)) ||
        !store_find_claim(call->store, attempt->user, attempt->old_admin, &state, id, err))
        return false;
    if (state == CLAIM_OPEN)
        return true;
    error_set(err, ERROR_ENROLLMENT, faults[state], attempt->user);
    error_set_next(
        err, "Ask an admin to run 'sandbox-admin admins add %s --role ROLE', and log in again.",
        attempt->user);
    return attempt_give_up(call, attempt, err);
}

bool login_check(struct call *call, const struct enrollment *attempt, struct error *err)
{
    AUTO_FREE char *id = NULL;
    return claim(call, attempt, &id, err);
}

bool login_issue(struct call *call, const struct enrollment *attempt, struct error *err)
{
    AUTO_FREE char *id = NULL;
    AUTO_KEY EVP_PKEY *key =
        claim(call, attempt, &id, err) ? csr_public_key(attempt->csr, err) : NULL;
    if (!key)
        return false;
    AUTO_ISSUED struct issued cert = portal_certify_admin(call->portal, key, id);
    const struct actor person = {attempt->user, .address = call->address};
    const struct certified_admin certified = {id, cert.expires, cert.serial, attempt->reference};
    const struct selection selection = {.resource = &admins_resource};
    if (!store_certify_admin(call->store, &person, &certified, err) ||
        !store_finish_enrollment(call->store, attempt, "", err) ||
        !(call->reply = store_row(call->store, &selection, id, err)))
        return false;
    json_set_text(call->reply, "certificate", cert.pem);
    json_set_text(call->reply, "authorities", portal_keys(call->portal)->bundle);
    return true;
}

static bool leave_to_colleague(const struct call *call, const char *deed, struct error *err)
{
    AUTO_FREE char *colleague = NULL;
    if (!store_find_colleague(call->store, call->holder.email, PERMIT_APPROVE, &colleague, err))
        return false;
    if (!colleague)
        return true;
    error_set(err, ERROR_ROLE, "you may not %s", deed);
    return advise(err, "Ask another admin or member of security, such as %s.", colleague);
}

bool approvers_check_approval(const struct call *call, const char *email, struct error *err)
{
    return !text_equal(email, call->holder.email) ||
           leave_to_colleague(call, "approve your own enrollment", err);
}

bool approvers_check_invite(const struct call *call, const char *email, struct error *err)
{
    if (!text_equal(email, call->holder.email))
        return true;
    const struct enrollment sign_in = {.user = email, .laptop.serial = ""};
    AUTO_FREE char *why = NULL;
    return store_why_approval(call->store, &sign_in, "", &why, err) &&
           (!why ||
            leave_to_colleague(call, "invite yourself after a revoke or hold of your laptop", err));
}
