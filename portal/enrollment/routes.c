/* Enrolling a laptop. The first request brings a certificate request and the hash of a secret. The
 * person proves who they are, with an invite or by signing in (sign_in.c), and gets a one-time
 * code. The secret and the code together are exchanged for the certificate. */
#include "api/model/staff.h"
#include "base/clock.h"
#include "base/crypto/secret.h"
#include "base/net/url.h"
#include "base/text.h"
#include "portal/devices/lineage.h"
#include "portal/dispatch/rows.h"
#include "portal/enrollment/anonymous.h"
#include "portal/enrollment/attempt.h"
#include "portal/oidc/provider.h"
#include "portal/server/address.h"
#include "portal/staff/enrollment.h"
#include "portal/users/store.h"

#include <string.h>

enum {
    LEAST_PORT = 1024,
    VERIFIER_CHARACTERS = 52,  /* PKCE asks for 43 or more */
    REQUESTS_PER_ATTEMPT = 20, /* the share of the address's rate that an unproved attempt takes */
    MOST_ATTEMPTS_PER_INVITE = 100,
};

static const char *const invite_faults[] = {
    [INVITE_UNKNOWN] = "this invite code is not known",
    [INVITE_EXPIRED] = "this invite has expired",
    [INVITE_USED] = "this invite has already been used",
    [INVITE_VOID] =
        "this invite was cancelled by a revoke, hold or suspension, or a restore of the portal",
};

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

/* Anyone can start one of these, so each origin has a limit, and callers with no certificate also
 * have limits in total. Reaching those never refuses an attempt, which may be a real person's. */
static bool start_unproved(struct call *call, struct enrollment *attempt, struct error *err)
{
    const struct settings *settings = &call->portal->settings;
    const bool anonymous = call->holder.kind == HOLDER_NONE;
    AUTO_FREE char *origin = anonymous ? address_group(call->address) : xstrdup(call->holder.id);
    int64_t count = 0;
    if (!store_count_unproved(call->store, origin, &count, err))
        return false;
    if (count * REQUESTS_PER_ATTEMPT >= settings->anonymous_rate) {
        error_set(err, ERROR_RATE_LIMITED, "too many unfinished enrollments come from %s",
                  anonymous ? call->address : "this certificate");
        return advise(err, "Try again in a few minutes.");
    }
    bool logged = true;
    if (anonymous &&
        (!store_make_room_for_attempt(call->store, settings->max_anonymous_attempts, err) ||
         !store_count_anonymous_request(call->store, settings->anonymous_log_rate, 1, &logged,
                                        err)))
        return false;
    attempt->unlogged = !logged;
    AUTO_FREE char *network = anonymous ? address_network(call->address) : NULL;
    struct enrollment counted = *attempt;
    counted.origin = origin;
    counted.network = network;
    return store_start_enrollment(call->store, &call->actor, &counted, err);
}

static bool refuse(struct call *call, struct enrollment *attempt, enum error_code code,
                   const char *cause, const char *next, struct error *err)
{
    if (!start_unproved(call, attempt, err))
        return false;
    error_set(err, code, "%s", cause);
    error_set_next(err, "%s", next);
    return attempt_give_up(call, attempt, err);
}

static bool start_by_invite(struct call *call, struct enrollment attempt, const char *invite_code,
                            struct error *err)
{
    if (!settings_allow_invites(&call->portal->settings))
        return refuse(call, &attempt, ERROR_INVITE, "this portal takes no invites",
                      "Run the command without --invite, and sign in.", err);
    struct invite invite = {0};
    const bool read = store_find_invite(call->store, invite_code, &invite, err);
    AUTO_FREE char *user = invite.user;
    if (!read)
        return false;
    if (invite.state == INVITE_UNKNOWN)
        return refuse(call, &attempt, ERROR_INVITE, invite_faults[INVITE_UNKNOWN],
                      "Check that all of it was copied, or ask your helpdesk for a new one.", err);
    attempt.user = user;
    attempt.invite = invite.rowid;
    if (invite.state != INVITE_OPEN)
        return refuse(call, &attempt, ERROR_INVITE, invite_faults[invite.state],
                      "Ask your helpdesk for a new invite.", err);
    int64_t attempts = 0;
    if (!store_count_invite_attempts(call->store, user, invite.rowid, &attempts, err))
        return false;
    if (attempts >= MOST_ATTEMPTS_PER_INVITE)
        return refuse(call, &attempt, ERROR_INVITE, "this invite has been tried too many times",
                      "Ask your helpdesk for a new invite.", err);

    AUTO_WIPE char *code = secret_token();
    const struct sha256_hex code_hash = secret_hash(code);
    const struct actor person = {user, .address = call->address};
    attempt.code_hash = code_hash.text;
    json_set_text(call->reply, "code", code);
    return store_start_enrollment(call->store, &person, &attempt, err);
}

static bool start_by_sign_in(struct call *call, struct enrollment attempt, struct error *err)
{
    attempt.port = json_number(call->body, "port");
    if (attempt.port < LEAST_PORT || attempt.port > UINT16_MAX) {
        error_set(err, ERROR_USAGE, "the invite is missing, and so is a port for signing in");
        return advise(err, "Send an invite, or a port from %d to %d.", LEAST_PORT, UINT16_MAX);
    }
    if (!call->portal->provider && attempt.method == BY_STAFF_SIGN_IN)
        return refuse(call, &attempt, ERROR_ENROLLMENT,
                      "this portal has no identity provider to log in with", STAFF_BY_REQUEST, err);
    if (!call->portal->provider)
        return refuse(call, &attempt, ERROR_INVITE, "this portal has no sign-in, only invites",
                      "Ask your helpdesk for an invite, and give it with --invite.", err);

    AUTO_FREE char *portal = url_of_portal(settings_browser_url(&call->portal->settings), err);
    AUTO_WIPE char *state = secret_token();
    AUTO_FREE char *nonce = secret_token();
    AUTO_WIPE char *verifier = secret_random(VERIFIER_CHARACTERS);
    AUTO_WIPE char *url = xasprintf("%s" SIGN_IN_START_PATH "?state=%s", portal, state);
    const struct sha256_hex state_hash = secret_hash(state);
    attempt.state_hash = state_hash.text;
    attempt.nonce = nonce;
    attempt.verifier = verifier;
    json_set_text(call->reply, "url", url);
    json_set_text(call->reply, "state", state);

    /* A blocked laptop that tries this way is as much of an alert as one that tries any other. */
    return start_unproved(call, &attempt, err) &&
           store_note_refused_device(call->store, attempt.old_device, call->address,
                                     store_now(call->store), err);
}

static char *new_reference(void)
{
    AUTO_FREE char *random = secret_random(8);
    return xasprintf("%.4s-%s", random, random + 4);
}

static bool enrollments_start(struct call *call, struct error *err)
{
    /* Its dates do not matter here: an expired certificate still proves which laptop this is. */
    const bool for_staff = json_flag(call->body, "staff");
    const bool known = call->holder.kind == (for_staff ? HOLDER_ADMIN : HOLDER_DEVICE);
    const int64_t now = store_now(call->store);
    AUTO_FREE char *reference = new_reference();
    struct enrollment attempt = {reference,
                                 .user = known ? call->holder.email : "",
                                 .old_device = known && !for_staff ? call->holder.id : "",
                                 .old_admin = known && for_staff ? call->holder.id : "",
                                 .clock_skew = call_clock_skew(call),
                                 .expires = now + call->portal->settings.enrollment_life};
    const char *invite = call_text(call, "invite", OPTIONAL, NAME_MAX_BYTES, err);
    if (!invite || !read_attempt(call, &attempt, err))
        return false;
    call->reply = json_pack("{sssoso}", "reference", reference, "expires",
                            json_from_time(attempt.expires), "portal_time", json_from_time(now));
    if (*invite && !for_staff)
        return start_by_invite(call, attempt, invite, err);
    attempt.method = for_staff ? BY_STAFF_SIGN_IN : BY_SIGN_IN;
    return start_by_sign_in(call, attempt, err);
}

/* The end of an enrollment: the laptop asks how it stands, and trades its secret and the one-time
 * code for the certificate, after an approval where one is needed. */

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

/* Only the approver is told why an approval is needed, because the caller may be the thief. */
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

static bool enrollments_status(struct call *call, struct error *err)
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

/* The user is added only now, so that a sign-in through a forwarded link adds nobody. */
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

static bool enrollments_finish(struct call *call, struct error *err)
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

static bool enrollments_approve(struct call *call, struct error *err)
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

const struct route enrollment_routes[] = {
    {POST, "/v1/enrollments", WRITES, enrollments_start, .audience = FOR_ANYONE},
    {POST, "/v1/enrollments/{reference}/finish", WRITES, enrollments_finish,
     .audience = FOR_ANYONE},
    {POST, "/v1/enrollments/{reference}/status", READS, enrollments_status, .audience = FOR_ANYONE},
    {GET, "/v1/enrollments", LIST(enrollments_resource)},
    {GET, "/v1/enrollments/count", COUNTED(enrollments_resource)},
    {GET, "/v1/enrollments/{reference}", SHOW(enrollments_resource)},
    {POST, "/v1/enrollments/{reference}/approve", WRITES_ONCE, enrollments_approve,
     .permit = PERMIT_APPROVE},
    {0},
};
