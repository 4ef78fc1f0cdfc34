#include "portal/enrollment/attempt.h"

#include "base/clock.h"
#include "portal/users/store.h"

#include <string.h>
#include <strings.h>

bool attempt_give_up(struct call *call, const struct enrollment *attempt, struct error *err)
{
    AUTO_ERROR struct error why = {0};
    error_copy(&why, err);
    if (!store_fail_enrollment(call->store, &call->actor, attempt, why.cause, err))
        return false;
    call->keep_changes = true;
    if (!call->route->for_browser) /* a page has a line of its own for the reference */
        error_set(err, why.code, "%s (reference %s)", why.cause, attempt->reference);
    return advise(err, "%s", why.next ? why.next : START_AGAIN);
}

bool attempt_check_open(const struct enrollment *attempt, struct error *err)
{
    if (enrollment_is_open(attempt))
        return true;
    error_set(err, ERROR_ENROLLMENT, "this enrollment %s: %s",
              attempt->status == ENROLLMENT_TIMED_OUT ? "timed out" : "is over",
              attempt->status == ENROLLMENT_DONE ? "its certificate was already collected"
                                                 : attempt->reason);
    return advise(err, attempt->method == BY_INVITE ? "Ask your helpdesk for a new invite."
                                                    : START_AGAIN);
}

static bool domain_is_admitted(const struct settings *settings, const char *email)
{
    AUTO_STRLIST struct strlist domains = {0};
    strlist_split(&domains, settings->admit_domains, HOST_SEPARATORS);
    const char *at = strchr(email, '@');
    for (size_t i = 0; at && i < domains.count; i++)
        if (strcasecmp(domains.items[i], at + 1) == 0)
            return true;
    return false;
}

bool attempt_check_person(struct call *call, const struct enrollment *attempt, bool *is_user,
                          struct error *err)
{
    if (!store_user_exists(call->store, attempt->user, is_user, err))
        return false;
    if (!store_check_not_blocked(call->store, attempt->user, err)) {
        err->code = ERROR_ENROLLMENT;
        error_set_next(err, "Ask your helpdesk.");
        return attempt_give_up(call, attempt, err);
    }
    if (*is_user || domain_is_admitted(&call->portal->settings, attempt->user))
        return true;
    error_set(err, ERROR_ENROLLMENT, "the portal has no user %s", attempt->user);
    error_set_next(err, "Sign in with your work account, or ask your helpdesk to add you.");
    return attempt_give_up(call, attempt, err);
}

int64_t call_clock_skew(const struct call *call)
{
    int64_t clock = 0;
    if (!clock_parse_rfc3339(json_text(call->body, "clock"), &clock))
        return 0;
    return (clock - store_now(call->store)) / SECOND;
}
