/* Enrolling a laptop, in two requests. The first brings the key's request, the hash of a secret
 * and proof of the person, and earns a one-time code. The second trades secret and code for the
 * certificate. */
#include "portal/store/enrollments.h"

#include "base/secret.h"
#include "base/text.h"
#include "portal/routes/handlers.h"
#include "portal/store/users.h"

#include <string.h>

#define ASK_FOR_INVITE "Ask your helpdesk for a new invite."

static const char *const invite_faults[] = {
    [INVITE_UNKNOWN] = "this invite code is not known",
    [INVITE_EXPIRED] = "this invite has expired",
    [INVITE_USED] = "this invite has already been used",
    [INVITE_VOID] = "this invite was cancelled when a laptop was revoked or held",
};

/* Fails the request, and keeps the attempt as failed for helpdesk to read. */
static bool give_up(struct call *call, const struct enrollment *enrollment, enum error_code code,
                    const char *reason, struct error *err)
{
    if (!store_fail_enrollment(call->store, &call->actor, enrollment, reason, err))
        return false;
    call->keep_changes = true;
    error_set(err, code, "%s (reference %s)", reason, enrollment->reference);
    return advise(err, code == ERROR_INVITE ? ASK_FOR_INVITE : "Start the enrollment again.");
}

static bool read_attempt(const struct call *call, struct enrollment *attempt, struct error *err)
{
    struct laptop *laptop = &attempt->laptop;
    if (!(laptop->name = call_text(call, "name", REQUIRED, NAME_MAX_BYTES, err)) ||
        !(laptop->model = call_text(call, "model", OPTIONAL, NAME_MAX_BYTES, err)) ||
        !(laptop->os = call_text(call, "os", OPTIONAL, NAME_MAX_BYTES, err)) ||
        !(laptop->serial = call_text(call, "serial", OPTIONAL, NAME_MAX_BYTES, err)) ||
        !(attempt->csr = call_text(call, "csr", REQUIRED, CSR_MAX_BYTES, err)) ||
        !(attempt->secret_hash = call_text(call, "secret_hash", REQUIRED, NAME_MAX_BYTES, err)))
        return false;
    if (strlen(attempt->secret_hash) != 64 ||
        strspn(attempt->secret_hash, "0123456789abcdef") != 64) {
        error_set(err, ERROR_USAGE, "the secret_hash is not a SHA-256 hash");
        return advise(err, "Send 64 lower-case hex digits.");
    }
    AUTO_KEY EVP_PKEY *key = csr_public_key(attempt->csr, err);
    return key || advise(err, "Send a PKCS #10 request for a P-256 key.");
}

/* A laptop that still has its old key, expired or not, keeps its record. A blocked one does not. */
static const char *own_record(const struct holder *holder, const char *user)
{
    const bool own = holder->kind == HOLDER_DEVICE && holder->status == STATUS_ACTIVE &&
                     text_equal(holder->email, user);
    return own ? holder->id : "";
}

static char *new_reference(void)
{
    AUTO_FREE char *random = secret_random(8);
    return xasprintf("%.4s-%s", random, random + 4);
}

bool enrollments_start(struct call *call, struct error *err)
{
    struct enrollment attempt = {0};
    struct invite invite = {0};
    const char *invite_code = call_text(call, "invite", REQUIRED, NAME_MAX_BYTES, err);
    const bool read = invite_code && read_attempt(call, &attempt, err) &&
                      store_find_invite(call->store, invite_code, &invite, err);
    AUTO_FREE char *user = invite.user;
    if (!read)
        return false;
    if (invite.state == INVITE_UNKNOWN) {
        error_set(err, ERROR_INVITE, "%s", invite_faults[INVITE_UNKNOWN]);
        return advise(err, "Check that all of it was copied, or ask your helpdesk for a new one.");
    }

    AUTO_FREE char *reference = new_reference();
    AUTO_WIPE char *code = secret_token();
    const struct sha256_hex code_hash = secret_hash(code);
    attempt.reference = reference;
    attempt.user = user;
    attempt.device = own_record(&call->holder, user);
    attempt.invite = invite.rowid;
    attempt.expires = store_now(call->store) + call->portal->settings.enrollment_life;
    attempt.code_hash = code_hash.text;
    const struct actor person = {user, .address = call->address};
    if (!store_start_enrollment(call->store, &person, &attempt, err))
        return false;
    if (invite.state != INVITE_OPEN)
        return give_up(call, &attempt, ERROR_INVITE, invite_faults[invite.state], err);
    call->reply = json_pack("{ssssso}", "reference", reference, "code", code, "expires",
                            json_from_time(attempt.expires));
    return true;
}

static bool check_proof(struct call *call, const struct enrollment *attempt, struct error *err)
{
    const char *secret = call_text(call, "secret", OPTIONAL, NAME_MAX_BYTES, err);
    const char *code = secret ? call_text(call, "code", OPTIONAL, NAME_MAX_BYTES, err) : NULL;
    if (!code)
        return false;
    const bool known = attempt->state != ENROLLMENT_UNKNOWN;
    const bool has_secret = known && secret_matches(secret, attempt->secret_hash);
    const bool has_code = known && secret_matches(code, attempt->code_hash);

    /* A reference is read out on the phone, so knowing it alone must not end the attempt. */
    if (!has_secret && !has_code) {
        error_set(err, ERROR_ENROLLMENT, "no enrollment has this reference, secret and code");
        return advise(err, "Start the enrollment again.");
    }
    if (attempt->state != ENROLLMENT_OPEN) {
        error_set(err, ERROR_ENROLLMENT, "this enrollment is over: %s",
                  attempt->state == ENROLLMENT_DONE ? "its certificate was already collected"
                                                    : attempt->reason);
        return advise(err, ASK_FOR_INVITE);
    }
    if (!has_secret || !has_code)
        return give_up(call, attempt, ERROR_ENROLLMENT,
                       has_code ? "the secret was wrong" : "the one-time code was wrong", err);
    if (store_now(call->store) >= attempt->expires)
        return give_up(call, attempt, ERROR_ENROLLMENT, "it was not finished in time", err);
    return true;
}

bool enrollments_finish(struct call *call, struct error *err)
{
    AUTO_ENROLLMENT struct enrollment attempt = {0};
    bool invite_was_open = false;
    if (!store_find_enrollment(call->store, call->path_key, &attempt, err) ||
        !check_proof(call, &attempt, err) ||
        !store_use_invite(call->store, attempt.invite, &invite_was_open, err))
        return false;
    if (!invite_was_open)
        return give_up(call, &attempt, ERROR_INVITE, invite_faults[INVITE_USED], err);
    AUTO_KEY EVP_PKEY *key = csr_public_key(attempt.csr, err);
    if (!key)
        return false;

    const struct portal *portal = call->portal;
    AUTO_FREE char *id = *attempt.device ? xstrdup(attempt.device) : holder_new_id(HOLDER_DEVICE);
    AUTO_ISSUED struct issued cert = authority_issue(
        &portal->authority, key, HOLDER_DEVICE, id,
        validity_from(store_now(call->store), portal->settings.device_certificate_life));
    const struct actor person = {attempt.user, .address = call->address};
    const struct enrolled_device device = {id,           attempt.user, attempt.laptop,
                                           cert.expires, cert.serial,  attempt.reference};
    call->reply = json_pack("{sssssssoss}", "id", id, "user", attempt.user, "certificate", cert.pem,
                            "cert_expires", json_from_time(cert.expires), "authorities",
                            portal->authority.bundle);
    return store_enroll_device(call->store, &person, &device, err) &&
           store_finish_enrollment(call->store, &attempt, id, err);
}
