/* Adding people, changing them and inviting them. */
#include "portal/users/store.h"

#include "api/model/email.h"
#include "base/crypto/secret.h"
#include "base/date.h"
#include "portal/dispatch/handlers.h"
#include "portal/staff/approvers.h"

bool users_add(struct call *call, struct error *err)
{
    const char *typed = call_text(call, "email", REQUIRED, REASON_MAX_BYTES, err);
    AUTO_FREE char *email = typed ? email_normalise(typed, err) : NULL;
    struct new_user user = {.email = email};
    if (!email || !(user.name = call_text(call, "name", OPTIONAL, NAME_MAX_BYTES, err)) ||
        !(user.team = call_text(call, "team", OPTIONAL, NAME_MAX_BYTES, err)) ||
        !(user.project = call_text(call, "project", OPTIONAL, NAME_MAX_BYTES, err)) ||
        !store_add_user(call->store, &call->actor, &user, err))
        return false;
    const struct selection selection = rows_visible(call, &users_resource);
    call->reply = store_row(call->store, &selection, email, err);
    return call->reply != NULL;
}

static bool read_if_given(const struct call *call, const char *key, const char **text,
                          struct error *err)
{
    return !json_object_get(call->body, key) ||
           (*text = call_text(call, key, OPTIONAL, NAME_MAX_BYTES, err));
}

static bool read_from(const struct call *call, struct new_user *user, struct error *err)
{
    const char *date = call_text(call, "from", OPTIONAL, NAME_MAX_BYTES, err);
    if (!date || !*date)
        return date != NULL;
    if (day_parse(date, &user->from) && user->from && (user->team || user->project))
        return true;
    error_set(err, ERROR_USAGE, "\"%s\" cannot be the date of this change", date);
    return advise(err, "Give a team or project, and a date like 2026-03-15.");
}

bool users_set(struct call *call, struct error *err)
{
    AUTO_FREE char *email = email_normalise(call->path_key, err);
    struct new_user user = {.email = email};
    const struct selection selection = rows_visible(call, &users_resource);
    bool changed = false;
    if (!email || !read_if_given(call, "name", &user.name, err) ||
        !read_if_given(call, "team", &user.team, err) ||
        !read_if_given(call, "project", &user.project, err) || !read_from(call, &user, err) ||
        !store_set_user(call->store, &call->actor, &user, &changed, err) ||
        !(call->reply = store_row(call->store, &selection, email, err)))
        return false;
    json_object_set_new(call->reply, "changed", json_boolean(changed));
    return true;
}

char *users_require(const struct call *call, const char *typed, struct error *err)
{
    AUTO_FREE char *email = email_normalise(typed, err);
    enum user_status status = USER_ACTIVE;
    return email && store_user_status(call->store, email, &status, err) &&
                   store_check_not_blocked(call->store, email, err)
               ? string_take(&email)
               : NULL;
}

bool users_invite(struct call *call, struct error *err)
{
    if (!settings_allow_invites(&call->portal->settings)) {
        error_set(err, ERROR_CONFLICT, "this portal takes no invites");
        return advise(err, "Have them run 'sandbox-connect enroll' and sign in, or set "
                           "invites = on in portal.conf.");
    }
    AUTO_FREE char *email = users_require(call, call->path_key, err);
    bool has_had_device = false;
    if (!email || !store_user_has_had_device(call->store, email, &has_had_device, err))
        return false;
    /* Whoever has a lost laptop in hand could otherwise talk helpdesk into a new invite. */
    if (has_had_device && !roles_require(call->holder.roles, PERMIT_INVITE_ANY, err))
        return false;
    if (!approvers_check_invite(call, email, err))
        return false;

    const struct portal *portal = call->portal;
    AUTO_WIPE char *code = secret_token();
    AUTO_FREE char *fingerprint = cert_fingerprint(portal_keys(portal)->serving.cert);
    const int64_t expires = store_now(call->store) + portal->settings.invite_life;
    call->reply = json_pack("{sssssoss}", "email", email, "code", code, "expires",
                            json_from_time(expires), "fingerprint", fingerprint);
    json_set_nonempty(call->reply, "portal", portal->settings.url);
    return store_add_invite(call->store, &call->actor, email, code, expires, err);
}
