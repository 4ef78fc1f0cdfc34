#include "portal/store/admins.h"

#include "portal/store/events.h"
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
    return store_record(store, by,
                        (struct event_draft){EVENT_ADMIN_ADDED, .target = admin->email,
                                             .user = admin->email, .detail = detail},
                        err);
}
