/* The routes of users, and the periodic job that applies an import of them. */
#include "portal/users/routes.h"

#include "api/model/email.h"
#include "base/crypto/secret.h"
#include "base/date.h"
#include "base/text.h"
#include "portal/devices/routes.h"
#include "portal/devices/store.h"
#include "portal/dispatch/rows.h"
#include "portal/jobs/scheduler.h"
#include "portal/staff/enrollment.h"
#include "portal/staff/store.h"
#include "portal/users/blocking_store.h"
#include "portal/users/import_store.h"
#include "portal/users/store.h"
#include "portal/vms/store.h"

/* Adding people, changing them and inviting them. */

static bool users_add(struct call *call, struct error *err)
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

static bool users_set(struct call *call, struct error *err)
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

static bool users_invite(struct call *call, struct error *err)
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

/* Suspending and offboarding people: a preview of all that it would cut, and its receipts. */

enum {
    MOST_STAFF_RECORDS = 10
};

static bool people_resolve(struct call *call, struct error *err)
{
    if (!rows_resolve(call, err))
        return err->code == ERROR_NOT_FOUND &&
               advise(err, "%s\nFor staff who are not users, there is 'admins revoke'.", err->next);
    const json_t *rows = json_object_get(call->reply, "rows");
    const char *email =
        json_array_size(rows) == 1 ? json_text(json_array_get(rows, 0), "email") : "";
    AUTO_STRLIST struct strlist devices = {0};
    AUTO_STRLIST struct strlist vms = {0};
    AUTO_STRLIST struct strlist admins = {0};
    return store_devices_of(call->store, email, &devices, err) &&
           store_vms_of(call->store, email, &vms, err) &&
           store_admins_of(call->store, email, &admins, err) &&
           rows_attach(call, &devices_resource, &devices, call->reply, "devices", err) &&
           rows_attach(call, &vms_resource, &vms, call->reply, "vms", err) &&
           rows_attach(call, &admins_resource, &admins, call->reply, "admins", err);
}

/* Their own staff records, and the working ones that they added, which a block leaves alone. */
static bool add_staff(const struct call *call, json_t *user, struct error *err)
{
    AUTO_FREE char *filter = filter_exact("email", json_text(user, "email"));
    AUTO_STRLIST struct strlist added = {0};
    json_t *own = store_first_rows(call->store, rows_visible(call, &admins_resource), filter,
                                   "-added", MOST_STAFF_RECORDS + 1, err);
    json_object_set_new(user, "more_admins",
                        json_boolean(json_array_size(own) > MOST_STAFF_RECORDS));
    json_array_remove(own, MOST_STAFF_RECORDS);
    return json_object_set_new(user, "admins", own) == 0 &&
           store_admins_added_by(call->store, json_text(user, "email"), call->holder.id, &added,
                                 err) &&
           rows_attach(call, &admins_resource, &added, user, "has_added", err);
}

/* Gives each person the `devices` that were blocked with them or since, each with its receipt. */
static bool add_blocked_devices(const struct call *call, struct error *err)
{
    size_t i = 0;
    json_t *user = NULL;
    json_array_foreach (json_object_get(call->reply, "rows"), i, user) {
        AUTO_STRLIST struct strlist ids = {0};
        if (!store_devices_blocked_with(call->store, json_text(user, "email"), &ids, err) ||
            !rows_attach(call, &devices_resource, &ids, user, "devices", err) ||
            !devices_add_receipts(call, json_object_get(user, "devices"), err) ||
            !add_staff(call, user, err))
            return false;
    }
    return true;
}

static bool people_block(struct call *call, struct error *err)
{
    return rows_change(call, err) && add_blocked_devices(call, err);
}

static bool people_receipts(struct call *call, struct error *err)
{
    return rows_resolve_member(call, "ids", err) && add_blocked_devices(call, err);
}

/* Importing people. Whatever could refuse a row is checked as it is staged. */

enum {
    MOST_ROWS = 1000000
};

static bool reply_with(struct call *call, const char *id, struct error *err)
{
    call->reply = store_people_import(call->store, &call->actor, id, err);
    return call->reply != NULL;
}

static bool people_import_start(struct call *call, struct error *err)
{
    const char *file = call_text(call, "file", REQUIRED, REASON_MAX_BYTES, err);
    const int64_t total = json_number(call->body, "total");
    const char *reason = file ? call_text(call, "reason", OPTIONAL, REASON_MAX_BYTES, err) : NULL;
    if (!reason)
        return false;
    if (total < 1 || total > MOST_ROWS) {
        error_set(err, ERROR_USAGE, "an import makes from 1 to %d changes", MOST_ROWS);
        return advise(err, "Give their number as \"total\".");
    }
    AUTO_FREE char *id = secret_random(12);
    const struct new_people_import import = {id, file, reason, total};
    return store_start_people_import(call->store, &call->actor, &import, err) &&
           reply_with(call, id, err);
}

/* `row` is a call whose body is one row, which is put into its stored form. */
static bool check_row(const struct call *row, struct error *err)
{
    const char *typed = call_text(row, "email", REQUIRED, REASON_MAX_BYTES, err);
    AUTO_FREE char *email = typed ? email_normalise(typed, err) : NULL;
    if (!email || !call_text(row, "name", OPTIONAL, NAME_MAX_BYTES, err) ||
        !call_text(row, "team", OPTIONAL, NAME_MAX_BYTES, err) ||
        !call_text(row, "project", OPTIONAL, NAME_MAX_BYTES, err))
        return false;
    json_set_text(row->body, "email", email);
    if (!json_flag(row->body, "suspend"))
        return true;
    if (text_equal(email, row->actor.name)) {
        error_set(err, ERROR_CONFLICT, "an import never suspends the person who makes it");
        return advise(err, "Have another admin suspend you.");
    }
    AUTO_FREE char *existing = users_require(row, email, err);
    return existing && roles_require(row->actor.roles, PERMIT_SUSPEND, err);
}

static bool people_import_stage(struct call *call, struct error *err)
{
    const json_t *rows = json_object_get(call->body, "rows");
    if (json_array_size(rows) < 1 || json_array_size(rows) > PAGE_MAX_ROWS) {
        error_set(err, ERROR_USAGE, "\"rows\" must be a list of 1 to %d people", PAGE_MAX_ROWS);
        return advise(err, "Send more in further requests.");
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const struct call row = {
            .store = call->store, .actor = call->actor, .body = json_array_get(rows, i)};
        if (!check_row(&row, err)) {
            error_prefix(err, "rows[%zu]", i);
            return false;
        }
    }
    return store_stage_people(call->store, &call->actor, call->path_key,
                              json_number(call->body, "from"), rows, err) &&
           reply_with(call, call->path_key, err);
}

/* A small import is over within this one commit. */
static bool people_import_accept(struct call *call, struct error *err)
{
    return store_accept_people_import(call->store, &call->actor, call->path_key, err) &&
           store_advance_people_import(call->store, call->portal->settings.lease, err) &&
           reply_with(call, call->path_key, err);
}

static bool people_import_show(struct call *call, struct error *err)
{
    return reply_with(call, call->path_key, err);
}

#define BLOCK_PEOPLE(how, needed)                                                                  \
    WRITES_ONCE, people_block, .permit = (needed), .resource = &users_resource, .change = (how),   \
                               .locks_out = true

const struct route user_routes[] = {
    {GET, "/v1/users", LIST(users_resource)},
    {GET, "/v1/users/count", COUNTED(users_resource)},
    {GET, "/v1/users/{email}", SHOW(users_resource)},
    {POST, "/v1/users", WRITES_ONCE, users_add, .permit = PERMIT_ADD_USER},
    {POST, "/v1/users/resolve", READS, people_resolve, .permit = PERMIT_SUSPEND,
     .resource = &users_resource},
    {POST, "/v1/users/receipts", READS, people_receipts, .permit = PERMIT_SUSPEND,
     .resource = &users_resource},
    {POST, "/v1/users/suspend", BLOCK_PEOPLE(store_suspend_user, PERMIT_SUSPEND)},
    {POST, "/v1/users/offboard", BLOCK_PEOPLE(store_offboard_user, PERMIT_OFFBOARD)},
    {POST, "/v1/users/restore", CHANGE(users_resource, store_restore_user, PERMIT_SUSPEND)},
    {POST, "/v1/users/{email}/set", WRITES_ONCE, users_set, .permit = PERMIT_CHANGE_USER},
    {POST, "/v1/users/{email}/invite", WRITES, users_invite, .permit = PERMIT_INVITE},
    {POST, "/v1/user-imports", WRITES, people_import_start, .permit = PERMIT_IMPORT_USERS},
    {GET, "/v1/user-imports/{id}", READS, people_import_show, .permit = PERMIT_IMPORT_USERS},
    {POST, "/v1/user-imports/{id}/rows", WRITES, people_import_stage,
     .permit = PERMIT_IMPORT_USERS},
    {POST, "/v1/user-imports/{id}/accept", WRITES_ONCE, people_import_accept,
     .permit = PERMIT_IMPORT_USERS},
    {0},
};

static bool advance_import(struct job_state *job, struct error *err)
{
    return store_advance_people_import(job->store, job->portal->settings.lease, err);
}

const struct periodic_job user_import_job = {advance_import, LANE_WRITE, DAY,
                                             .topic = PEOPLE_IMPORT_TOPIC};
