/* The browser's two visits during a sign-in: on its way to the provider, and on its way back to
 * the laptop. Each is three handlers: before the provider is called, the call, and after it. */
#include "base/crypto/secret.h"
#include "base/text.h"
#include "portal/enrollment/attempt.h"
#include "portal/oidc/flow.h"
#include "portal/staff/enrollment.h"

#include <inttypes.h>
#include <string.h>

#define TELL_HELPDESK START_AGAIN " If this happens again, give your helpdesk the reference."

/* Finds the open attempt that the browser's `state` names, if it stands between those steps. */
static bool find(struct call *call, enum enrollment_step least, enum enrollment_step most,
                 struct enrollment *attempt, struct error *err)
{
    if (!store_find_sign_in(call->store, json_text(call->query, "state"), attempt, err))
        return false;
    if (!attempt->reference || !call->portal->provider) {
        error_set(err, ERROR_ENROLLMENT, "this link belongs to no enrollment");
        return advise(err, "Check that all of it was copied. " START_AGAIN);
    }
    json_release(&call->notes);
    call->notes = json_pack("{sssssssssI}", "reference", attempt->reference, "step",
                            enrollment_step_words(attempt->step), "nonce", attempt->nonce,
                            "verifier", attempt->verifier, "started", (json_int_t)attempt->started);
    if (!attempt_check_open(attempt, err))
        return false;
    if (attempt->step >= least && attempt->step <= most)
        return true;
    error_set(err, ERROR_ENROLLMENT, "this link has already been used, or is not due yet");
    return advise(err, "The laptop's terminal shows how its enrollment stands.");
}

static bool advance(struct call *call, struct enrollment *attempt, enum enrollment_step step,
                    struct error *err)
{
    attempt->step = step;
    return store_advance_enrollment(call->store, &call->actor, attempt, err);
}

static struct flow flow_of(const struct call *call)
{
    return (struct flow){json_text(call->query, "state"), json_text(call->notes, "nonce"),
                         json_text(call->notes, "verifier"), json_number(call->notes, "started")};
}

static bool check_outside(struct call *call, const struct enrollment *attempt, struct error *err)
{
    if (call->outside.error.code == ERROR_NONE)
        return true;
    error_copy(err, &call->outside.error);
    error_set_next(err, TELL_HELPDESK);
    return attempt_give_up(call, attempt, err);
}

/* The link may be opened again until it has been signed in with: the first browser to open it may
 * not be the one that the person wants. */
static bool sign_in_open(struct call *call, struct error *err)
{
    AUTO_ENROLLMENT struct enrollment attempt = {0};
    return find(call, STEP_STARTED, STEP_AT_PROVIDER, &attempt, err);
}

static bool sign_in_discover(struct call *call, struct error *err)
{
    const struct flow flow = flow_of(call);
    AUTO_FREE char *url = flow_begin(call->portal->provider, &flow, call->outside.deadline, err);
    call->outside.result = url ? json_pack("{ss}", "location", url) : NULL;
    return url != NULL;
}

static bool sign_in_redirect(struct call *call, struct error *err)
{
    AUTO_ENROLLMENT struct enrollment attempt = {0};
    call->reply = json_incref(call->outside.result);
    return find(call, STEP_STARTED, STEP_AT_PROVIDER, &attempt, err) &&
           check_outside(call, &attempt, err) && advance(call, &attempt, STEP_AT_PROVIDER, err);
}

/* The step is committed before the provider is called, so an attempt redeems one code at most. */
static bool sign_in_return(struct call *call, struct error *err)
{
    AUTO_ENROLLMENT struct enrollment attempt = {0};
    if (!find(call, STEP_AT_PROVIDER, STEP_AT_PROVIDER, &attempt, err))
        return false;
    const char *issuer = call_parameter(call, "iss");
    const char *refusal = call_parameter(call, "error");
    const char *description = json_text(call->query, "error_description");
    if (issuer && !text_equal(issuer, call->portal->settings.oidc_issuer))
        error_set(err, ERROR_ENROLLMENT, "the browser came back from another issuer");
    else if (refusal)
        error_set(err, ERROR_ENROLLMENT, "the provider did not sign the person in: %.50s%s%.200s",
                  refusal, *description ? ", " : "", description);
    else if (!*json_text(call->query, "code"))
        error_set(err, ERROR_ENROLLMENT, "the browser came back without a code");
    else
        return advance(call, &attempt, STEP_RETURNED, err);
    error_set_next(err, TELL_HELPDESK);
    return attempt_give_up(call, &attempt, err);
}

static bool sign_in_redeem(struct call *call, struct error *err)
{
    const struct flow flow = flow_of(call);
    call->outside.result = flow_complete(
        call->portal->provider, &flow, json_text(call->query, "code"), call->outside.deadline, err);
    return call->outside.result != NULL;
}

/* The code goes to the loopback address of whoever signed in. With a forwarded link, that machine
 * lacks the secret, so the code is useless. */
static bool sign_in_redirect_back(struct call *call, struct error *err)
{
    AUTO_ENROLLMENT struct enrollment attempt = {0};
    if (!find(call, STEP_RETURNED, STEP_RETURNED, &attempt, err) ||
        !check_outside(call, &attempt, err))
        return false;
    const char *name = json_text(call->outside.result, "name");
    AUTO_WIPE char *code = secret_token();
    const struct sha256_hex code_hash = secret_hash(code);
    attempt.user = json_text(call->outside.result, "email");
    attempt.person = strlen(name) <= NAME_MAX_BYTES ? name : "";
    attempt.code_hash = code_hash.text;
    call->actor = (struct actor){attempt.user, .address = call->address};

    AUTO_WIPE char *url = xasprintf("http://127.0.0.1:%" PRId64 "/signed-in?state=%s&code=%s",
                                    attempt.port, json_text(call->query, "state"), code);
    call->reply = json_pack("{ss}", "location", url);
    bool is_user = false;
    const bool admitted = attempt.method == BY_STAFF_SIGN_IN
                              ? login_check(call, &attempt, err)
                              : attempt_check_person(call, &attempt, &is_user, err);
    return admitted && advance(call, &attempt, STEP_SIGNED_IN, err);
}

#define VISIT(first, call, last)                                                                   \
    CALLS_OUT, first, FOR_ANYONE, .for_browser = true, .outside = (call), .after = (last)

const struct route sign_in_routes[] = {
    {GET, SIGN_IN_START_PATH, VISIT(sign_in_open, sign_in_discover, sign_in_redirect),
     TAKES("state")},
    {GET, SIGN_IN_CALLBACK_PATH, VISIT(sign_in_return, sign_in_redeem, sign_in_redirect_back),
     TAKES("state", "code", "iss", "error", "error_description")},
    {0},
};
