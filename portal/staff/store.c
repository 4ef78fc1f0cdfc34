#include "portal/staff/store.h"

#include "base/json.h"
#include "portal/audit/store.h"
#include "portal/dispatch/holders.h"
#include "portal/enrollment/store.h"
#include "portal/query/table.h"

#define ADMIN_IS_ACTIVE "state = 'active' AND cert_expires > now()"
#define ADMIN_IS_PENDING "state = 'pending' AND cert_expires > now()"
/* The record's certificate works, or a sign-in could make it work. */
#define ADMIN_IS_LIVE                                                                              \
    "(state <> 'revoked' AND (cert_expires > now() OR (state = 'active' AND source <> 'card')))"

const struct table admins_table = {
    &admins_resource,
    .rowid = "n",
    /* An email address names that person's live records or, if there is none, the latest one. */
    .named = "SELECT id FROM admins WHERE id = ?1 OR (email = fold(?1) AND " ADMIN_IS_LIVE ")"
             " OR n = (SELECT iif(max(" ADMIN_IS_LIVE "), 0, max(n))"
             " FROM admins WHERE email = fold(?1)) LIMIT ?2",
    .columns = COLUMNS(
        {"status", .value = "iif(state <> 'revoked' AND cert_expires <= now(), 'expired', state)"}),
};

static bool revoke(struct store *store, const struct change *change, const struct holder *admin,
                   struct error *err)
{
    if (!sql_run(store, "UPDATE admins SET state = 'revoked' WHERE n = ?",
                 VALUES(NUMBER(admin->rowid)), err))
        return false;
    json_t *detail = change_detail(change);
    json_set_text(detail, "id", admin->id);
    if (change->compromised)
        json_object_set_new(detail, "compromised", json_true());
    return store_record(
        store, change->by,
        (struct event_draft){EVENT_ADMIN_REVOKED, admin->email, admin->email, .detail = detail},
        err);
}

static bool withdraw_grant(struct store *store, const struct change *change, const char *email,
                           struct error *err)
{
    AUTO_STRLIST struct strlist ids = {0};
    AUTO_HOLDER struct holder grant = {0};
    return sql_get_texts(store, "SELECT id FROM admins WHERE email = ? AND " ADMIN_IS_PENDING,
                         VALUES(TEXT(email)), &ids, err) &&
           (ids.count == 0 ||
            (store_require_holder(store, HOLDER_ADMIN, ids.items[0], &grant, err) &&
             revoke(store, change, &grant, err)));
}

bool store_add_admin(struct store *store, const struct actor *by, const struct new_admin *admin,
                     struct error *err)
{
    const bool is_grant = admin->source == FROM_SIGN_IN;
    const struct change replacing = {by, .reason = "replaced by a newer grant"};
    AUTO_JSON json_t *roles = roles_to_json(admin->roles);
    AUTO_FREE char *stored_roles = json_encode(roles);
    AUTO_FREE char *stored_teams = admin->teams ? json_encode(admin->teams) : xstrdup("[]");
    if ((is_grant && !withdraw_grant(store, &replacing, admin->email, err)) ||
        !sql_run(store,
                 "INSERT INTO admins (id, email, roles, teams, state, cert_expires, added,"
                 " added_by, source, fingerprint) VALUES (?, ?, ?, ?, ?, ?, now(), ?, ?, ?)",
                 VALUES(TEXT(admin->id), TEXT(admin->email), TEXT(stored_roles), TEXT(stored_teams),
                        TEXT(holder_status_name(is_grant ? STATUS_PENDING : STATUS_ACTIVE)),
                        NUMBER(admin->cert_expires), TEXT(by->name),
                        TEXT(staff_source_names[admin->source]), TEXT(admin->fingerprint)),
                 err) ||
        !table_reindex(store, &admins_resource, sql_last_rowid(store), err))
        return false;

    json_t *detail = json_pack("{sOssss}", "roles", roles, "id", admin->id, "source",
                               staff_source_names[admin->source]);
    json_set_text(detail, "fingerprint", admin->fingerprint);
    if (json_array_size(admin->teams))
        json_object_set_new(detail, "teams", json_deep_copy(admin->teams));
    return store_record(
        store, by,
        (struct event_draft){admin->recovered ? EVENT_ADMIN_RECOVERED : EVENT_ADMIN_ADDED,
                             .target = admin->email, .user = admin->email, .detail = detail},
        err);
}

bool store_certify_admin(struct store *store, const struct actor *by,
                         const struct certified_admin *admin, struct error *err)
{
    if (!sql_run(
            store,
            "UPDATE admins SET cert_expires = iif(state = 'pending', ?1, max(cert_expires, ?1)),"
            " state = 'active' WHERE id = ?2 AND state <> 'revoked'",
            VALUES(NUMBER(admin->expires), TEXT(admin->id)), err))
        return false;
    json_t *detail = json_pack("{ssssso}", "id", admin->id, "certificate", admin->serial, "expires",
                               json_from_time(admin->expires));
    json_set_text(detail, "reference", admin->reference);
    const enum event_type type = admin->reference ? EVENT_ADMIN_SIGNED_IN : EVENT_ADMIN_RENEWED;
    return store_record(store, by, (struct event_draft){type, by->name, by->name, .detail = detail},
                        err);
}

static bool check_not_last(struct store *store, const struct holder *admin, struct error *err)
{
    int64_t is_last = 0;
    if (!sql_get_number(store,
                        "SELECT count(*) = 1 AND max(admins.id) = ? FROM admins, json_each(roles)"
                        " WHERE value = 'admin' AND " ADMIN_IS_ACTIVE,
                        VALUES(TEXT(admin->id)), &is_last, err))
        return false;
    if (!is_last)
        return true;
    error_set(err, ERROR_CONFLICT, "%s is the last admin", admin->email);
    return advise(err,
                  "Add another first. If the key may be in the wrong hands, add --compromised, "
                  "and then run 'sandbox-portal recover-admin' on the portal's host.");
}

/* Whoever had the key may have kept an invite or a join token, or approved a laptop of their own.
 */
static bool void_what_they_issued(struct store *store, const struct change *change,
                                  const char *email, struct error *err)
{
    return sql_run(store,
                   "UPDATE invites SET state = 'void' WHERE issued_by = ? AND state = 'open'",
                   VALUES(TEXT(email)), err) &&
           sql_run(store, "UPDATE vms SET token_hash = '' WHERE added_by = ? AND state = 'pending'",
                   VALUES(TEXT(email)), err) &&
           store_void_approvals(store, change->by, email, err);
}

bool store_revoke_admin(struct store *store, const struct change *change, bool *changed,
                        struct error *err)
{
    AUTO_HOLDER struct holder admin = {0};
    if (!store_require_holder(store, HOLDER_ADMIN, change->id, &admin, err))
        return false;
    *changed = admin.status != STATUS_REVOKED;
    if (!*changed)
        return true;
    const struct change following = {change->by, .reason = "their staff certificate was revoked"};
    return (change->compromised || check_not_last(store, &admin, err)) &&
           revoke(store, change, &admin, err) &&
           (admin.status == STATUS_PENDING ||
            (withdraw_grant(store, &following, admin.email, err) &&
             void_what_they_issued(store, change, admin.email, err)));
}

bool store_admins_of(struct store *store, const char *email, struct strlist *ids, struct error *err)
{
    return sql_get_texts(store, "SELECT id FROM admins WHERE email = ? AND " ADMIN_IS_LIVE,
                         VALUES(TEXT(email)), ids, err);
}

bool store_admins_added_by(struct store *store, const char *email, const char *spared,
                           struct strlist *ids, struct error *err)
{
    return sql_get_texts(
        store,
        "WITH RECURSIVE adders (name) AS (SELECT ?1 UNION SELECT email FROM admins, adders"
        "  WHERE added_by = name AND id <> ?2"
        "  AND 'admin' IN (SELECT value FROM json_each(roles)))"
        " SELECT id FROM admins WHERE added_by IN adders AND id <> ?2"
        " AND " ADMIN_IS_LIVE " ORDER BY n",
        VALUES(TEXT(email), TEXT(spared)), ids, err);
}

bool store_find_card(struct store *store, const char *fingerprint, char **id, struct error *err)
{
    struct rows rows =
        sql_select(store, "SELECT id FROM admins WHERE fingerprint = ? ORDER BY n DESC LIMIT 1",
                   VALUES(TEXT(fingerprint)));
    *id = sql_next(&rows) ? xstrdup(sql_text(&rows, 0)) : NULL;
    return sql_finish(&rows, err);
}

static enum claim_state claim_of(enum holder_status status, bool in_time, bool proved, bool doubted)
{
    if (status != STATUS_ACTIVE && status != STATUS_PENDING)
        return CLAIM_REVOKED;
    if (status == STATUS_PENDING ? !in_time : !proved)
        return status == STATUS_PENDING ? CLAIM_LAPSED : CLAIM_TAKEN;
    return doubted ? CLAIM_DOUBTED : CLAIM_OPEN;
}

/* With neither grant nor key, the latest record is read only to say why there is nothing. */
bool store_find_claim(struct store *store, const char *email, const char *proved,
                      enum claim_state *state, char **id, struct error *err)
{
    struct rows rows =
        sql_select(store,
                   "SELECT id, state, cert_expires > now(), id = ?2, EXISTS (SELECT 1 FROM devices"
                   "  WHERE user = ?1 AND devices.state <> 'active' AND blocked_at >= admins.added)"
                   " FROM admins WHERE email = ?1 AND source <> 'card'"
                   " ORDER BY (" ADMIN_IS_PENDING ") DESC, id = ?2 DESC, n DESC LIMIT 1",
                   VALUES(TEXT(email), TEXT(proved)));
    *state = CLAIM_NONE;
    *id = NULL;
    if (sql_next(&rows)) {
        *id = xstrdup(sql_text(&rows, 0));
        *state = claim_of(holder_status_named(sql_text(&rows, 1)), sql_number(&rows, 2),
                          sql_number(&rows, 3), sql_number(&rows, 4));
    }
    return sql_finish(&rows, err);
}

bool store_find_colleague(struct store *store, const char *email, enum permit permit,
                          char **colleague, struct error *err)
{
    struct rows rows = sql_select(
        store,
        "SELECT email, roles FROM admins WHERE email <> ? AND " ADMIN_IS_ACTIVE " ORDER BY n",
        VALUES(TEXT(email)));
    *colleague = NULL;
    while (!*colleague && sql_next(&rows)) {
        AUTO_JSON json_t *names = json_loads(sql_text(&rows, 1), 0, NULL);
        AUTO_ERROR struct error unknown_role = {0};
        struct roles roles;
        roles_from_json(names, &roles, &unknown_role);
        if (roles_permit(roles, permit))
            *colleague = xstrdup(sql_text(&rows, 0));
    }
    return sql_finish(&rows, err);
}
