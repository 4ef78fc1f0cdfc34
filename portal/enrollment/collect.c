/* The end of an enrollment: the laptop asks how it stands, and trades its secret and the one-time
 * code for the certificate, after an approval where one is needed. */
#include "base/crypto/secret.h"
#include "base/text.h"
#include "portal/devices/lineage.h"
#include "portal/enrollment/attempt.h"
#include "portal/staff/approvers.h"
#include "portal/staff/login.h"
#include "portal/users/store.h"

static bool refuse_unknown(struct error *err)
{
    error_set(err, ERROR_ENROLLMENT, "no enrollment has this reference, secret and code");
    return advise(err, START_AGAIN);
}

/* A laptop that still has its old key keeps its record, unless that is blocked or someone else's.
 * Sets *kept to the record's id or "", and *why as store_why_approval does. */
static bool judge(const struct call *call, const struct enrollment *attempt, const char **kept,
                  char **why, struct error *err)
{
    AUTO_HOLDER struct holder old = {0};
    if (!store_find_holder(call->store, HOLDER_DEVICE, attempt->old_device, &old, err))
        return false;
    const bool own = old.kind == HOLDER_DEVICE && old.status == STATUS_ACTIVE &&
                     text_equal(old.email, attempt->user);
    *kept = own ? attempt->old_device : "";
    return attempt->method == BY_INVITE || attempt->step == STEP_APPROVED ||
           store_why_approval(call->store, attempt, *kept, why, err);
}

/* Why an approval is needed is for the approver: whoever waits for one may be the thief. */
static json_t *standing(const struct call *call, const struct enrollment *attempt,
                        enum enrollment_status status)
{
    json_t *reply = json_pack(
        "{sssssssoso}", "reference", attempt->reference, "status", enrollment_status_names[status],
        "step", enrollment_step_names[attempt->step], "expires", json_from_time(attempt->expires),
        "portal_time", json_from_time(store_now(call->store)));
    if (!enrollment_is_open(attempt))
        json_set_nonempty(reply, "reason", attempt->reason);
    return reply;
}

bool enrollments_status(struct call *call, struct error *err)
{
    AUTO_ENROLLMENT struct enrollment attempt = {0};
    const char *secret = call_text(call, "secret", REQUIRED, NAME_MAX_BYTES, err);
    if (!secret || !store_find_enrollment(call->store, call->path_key, &attempt, err))
        return false;
    if (!attempt.reference || !secret_matches(secret, attempt.secret_hash))
        return refuse_unknown(err);

    /* A release may have lifted the need for approval meanwhile. */
    const bool pending = attempt.status == ENROLLMENT_PENDING;
    const char *kept = NULL;
    AUTO_FREE char *why = NULL;
    if (pending && !judge(call, &attempt, &kept, &why, err))
        return false;
    call->reply = standing(call, &attempt, pending && !why ? ENROLLMENT_OPEN : attempt.status);
    return true;
}

static bool check_proof(struct call *call, const struct enrollment *attempt, struct error *err)
{
    const char *secret = call_text(call, "secret", OPTIONAL, NAME_MAX_BYTES, err);
    const char *code = secret ? call_text(call, "code", OPTIONAL, NAME_MAX_BYTES, err) : NULL;
    if (!code)
        return false;
    const bool has_secret = attempt->reference && secret_matches(secret, attempt->secret_hash);
    const bool has_code = attempt->reference && secret_matches(code, attempt->code_hash);

    /* A reference is read out on the phone, so knowing it alone must not end the attempt. */
    if (!has_secret && !has_code)
        return refuse_unknown(err);
    if (!attempt_check_open(attempt, err))
        return false;
    if (has_secret && has_code)
        return true;
    error_set(err, ERROR_ENROLLMENT, "the %s was wrong", has_code ? "secret" : "one-time code");
    return attempt_give_up(call, attempt, err);
}

static bool use_invite(struct call *call, const struct enrollment *attempt, struct error *err)
{
    bool was_open = false;
    if (!store_use_invite(call->store, attempt->invite, &was_open, err))
        return false;
    if (was_open)
        return true;
    error_set(err, ERROR_INVITE, "this invite has already been used");
    error_set_next(err, "Ask your helpdesk for a new invite.");
    return attempt_give_up(call, attempt, err);
}

/* Only now, so that a sign-in by a forwarded link adds nobody. */
static bool admit_person(struct call *call, const struct enrollment *attempt, struct error *err)
{
    const struct actor portal = {"portal", .address = call->address};
    const struct new_user user = {attempt->user, attempt->person, "", .project = ""};
    bool is_user = false;
    return attempt_check_person(call, attempt, &is_user, err) &&
           (is_user || store_add_user(call->store, &portal, &user, err));
}

static bool issue(struct call *call, const struct enrollment *attempt, const char *kept,
                  struct error *err)
{
    AUTO_KEY EVP_PKEY *key = csr_public_key(attempt->csr, err);
    if (!key)
        return false;
    const struct portal *portal = call->portal;
    AUTO_FREE char *id = *kept ? xstrdup(kept) : holder_new_id(HOLDER_DEVICE);
    AUTO_ISSUED struct issued cert = authority_issue(
        &portal_keys(portal)->issuing, key, HOLDER_DEVICE, id,
        validity_from(store_now(call->store), portal->settings.device_certificate_life));
    const struct actor person = {attempt->user, .address = call->address};
    const struct enrolled_device device = {id,           attempt->user, attempt->laptop,
                                           cert.expires, cert.serial,   attempt->reference};
    AUTO_HOLDER struct holder stored = {0};
    if (!store_enroll_device(call->store, &person, &device, err) ||
        !store_note_sign_in(call->store, attempt, id, err) ||
        (!*kept && !store_link_device(call->store, id, attempt, err)) ||
        !store_finish_enrollment(call->store, attempt, id, err) ||
        !store_find_holder(call->store, HOLDER_DEVICE, id, &stored, err))
        return false;
    call->reply =
        json_pack("{sssssssssssosssI}", "status", enrollment_status_names[ENROLLMENT_DONE], "id",
                  id, "name", stored.name, "user", attempt->user, "certificate", cert.pem,
                  "cert_expires", json_from_time(cert.expires), "authorities",
                  portal_keys(portal)->bundle, "clock_skew", (json_int_t)attempt->clock_skew);
    return true;
}

/* Only a laptop that has shown both secret and code gets here, so nobody is ever asked to approve
 * a sign-in that a forwarded link brought about. */
static bool await_approval(struct call *call, struct enrollment attempt, const char *why,
                           struct error *err)
{
    const struct actor person = {attempt.user, .address = call->address};
    if (attempt.step != STEP_APPROVAL) {
        attempt.step = STEP_APPROVAL;
        attempt.reason = why;
        attempt.expires = store_now(call->store) + call->portal->settings.approval_life;
        if (!store_advance_enrollment(call->store, &person, &attempt, err))
            return false;
    }
    call->reply = standing(call, &attempt, ENROLLMENT_PENDING);
    return true;
}

bool enrollments_finish(struct call *call, struct error *err)
{
    AUTO_ENROLLMENT struct enrollment attempt = {0};
    const char *kept = NULL;
    AUTO_FREE char *why = NULL;
    if (!store_find_enrollment(call->store, call->path_key, &attempt, err) ||
        !check_proof(call, &attempt, err))
        return false;
    if (attempt.method == BY_STAFF_SIGN_IN)
        return login_issue(call, &attempt, err);
    if (!judge(call, &attempt, &kept, &why, err))
        return false;
    if (why)
        return await_approval(call, attempt, why, err);
    return (attempt.method == BY_INVITE ? use_invite : admit_person)(call, &attempt, err) &&
           issue(call, &attempt, kept, err);
}

bool enrollments_approve(struct call *call, struct error *err)
{
    const struct selection selection = rows_visible(call, &enrollments_resource);
    AUTO_ENROLLMENT struct enrollment attempt = {0};
    if (!store_find_enrollment(call->store, call->path_key, &attempt, err))
        return false;
    if (!attempt.reference) {
        error_set(err, ERROR_NOT_FOUND, "there is no enrollment \"%s\"", call->path_key);
        return advise(err, "See those that wait: 'sandbox-admin enrollments list status:pending'.");
    }
    if (attempt.status == ENROLLMENT_PENDING) {
        attempt.step = STEP_APPROVED;
        if (!approvers_check_approval(call, attempt.user, err) ||
            !store_advance_enrollment(call->store, &call->actor, &attempt, err))
            return false;
    } else if (attempt.status != ENROLLMENT_OPEN || attempt.step != STEP_APPROVED) {
        error_set(err, ERROR_CONFLICT,
                  "enrollment %s is not waiting for approval: its status is %s", attempt.reference,
                  enrollment_status_names[attempt.status]);
        return advise(err, "Approve the reference that the laptop shows while it says it waits.");
    }
    call->reply = store_row(call->store, &selection, attempt.reference, err);
    return call->reply != NULL;
}
