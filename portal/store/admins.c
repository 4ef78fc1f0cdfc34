#include "portal/store/admins.h"

#include "portal/store/events.h"
#include "portal/store/holders.h"
#include "portal/store/table.h"

bool store_add_admin(struct store *store, const struct actor *by, const struct new_admin *admin,
                     struct error *err)
{
    AUTO_JSON json_t *roles = roles_to_json(admin->roles);
    AUTO_FREE char *stored_roles = json_encode(roles);
    AUTO_FREE char *stored_teams = admin->teams ? json_encode(admin->teams) : xstrdup("[]");
    if (!sql_run(
            store,
            "INSERT INTO admins (id, email, roles, teams, state, cert_expires, added, added_by)"
            " VALUES (?, ?, ?, ?, 'active', ?, now(), ?)",
            VALUES(TEXT(admin->id), TEXT(admin->email), TEXT(stored_roles), TEXT(stored_teams),
                   NUMBER(admin->cert_expires), TEXT(by->name)),
            err) ||
        !table_reindex(store, &admins_resource, sql_last_rowid(store), err))
        return false;

    json_t *detail = json_pack("{sOss}", "roles", roles, "id", admin->id);
    if (json_array_size(admin->teams))
        json_object_set_new(detail, "teams", json_deep_copy(admin->teams));
    return store_record(
        store, by,
        (struct event_draft){admin->recovered ? EVENT_ADMIN_RECOVERED : EVENT_ADMIN_ADDED,
                             .target = admin->email, .user = admin->email, .detail = detail},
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

bool store_revoke_admin(struct store *store, const struct change *change, bool *changed,
                        struct error *err)
{
    AUTO_HOLDER struct holder admin = {0};
    if (!store_require_holder(store, HOLDER_ADMIN, change->id, &admin, err))
        return false;
    *changed = admin.status != STATUS_REVOKED;
    if (!*changed)
        return true;
    if ((!change->compromised && !check_not_last(store, &admin, err)) ||
        !sql_run(store, "UPDATE admins SET state = 'revoked' WHERE n = ?",
                 VALUES(NUMBER(admin.rowid)), err))
        return false;
    json_t *detail = change_detail(change);
    json_set_text(detail, "id", admin.id);
    if (change->compromised)
        json_object_set_new(detail, "compromised", json_true());
    return store_record(
        store, change->by,
        (struct event_draft){EVENT_ADMIN_REVOKED, admin.email, admin.email, .detail = detail}, err);
}

bool store_admins_of(struct store *store, const char *email, struct strlist *ids, struct error *err)
{
    return sql_get_texts(store, "SELECT id FROM admins WHERE email = ? AND " ADMIN_IS_ACTIVE,
                         VALUES(TEXT(email)), ids, err);
}

bool store_admins_added_by(struct store *store, const char *email, struct strlist *ids,
                           struct error *err)
{
    return sql_get_texts(store, "SELECT id FROM admins WHERE added_by = ? AND " ADMIN_IS_ACTIVE,
                         VALUES(TEXT(email)), ids, err);
}
