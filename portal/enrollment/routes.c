/* Starting an enrollment. The request brings the key's request and the hash of a secret. Proof of
 * the person earns a one-time code: an invite at once, or a sign-in later (sign_in.c). The two
 * together buy the certificate (collect.c). */
#include "api/model/staff.h"
#include "base/clock.h"
#include "base/crypto/secret.h"
#include "base/net/url.h"
#include "portal/enrollment/anonymous.h"
#include "portal/enrollment/attempt.h"
#include "portal/oidc/provider.h"
#include "portal/server/address.h"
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

bool enrollments_start(struct call *call, struct error *err)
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
