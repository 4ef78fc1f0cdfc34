#include "portal/dispatch/holders.h"

#include "portal/db/sql.h"

#include <stdlib.h>

static const char *const queries[] = {
    [HOLDER_ADMIN] = "SELECT n, email, email, state, roles, teams, 0, '', ''"
                     " FROM admins WHERE id = ?",
    [HOLDER_DEVICE] = "SELECT n, user, name, state, '[]', '[]', last_seen, last_address, blocked_by"
                      " FROM devices WHERE id = ?",
    [HOLDER_VM] = "SELECT n, user, name, state, '[]', '[]', 0, '', '' FROM vms WHERE id = ?",
};

bool store_find_holder(struct store *store, enum holder_kind kind, const char *id,
                       struct holder *holder, struct error *err)
{
    holder_free(holder);
    if (kind == HOLDER_NONE)
        return true;
    struct rows rows = sql_select(store, queries[kind], VALUES(TEXT(id)));
    if (sql_next(&rows)) {
        *holder = (struct holder){
            .kind = kind,
            .rowid = sql_number(&rows, 0),
            .id = xstrdup(id),
            .email = xstrdup(sql_text(&rows, 1)),
            .name = xstrdup(sql_text(&rows, 2)),
            .status = holder_status_named(sql_text(&rows, 3)),
            .teams = xstrdup(sql_text(&rows, 5)),
            .last_seen = sql_number(&rows, 6),
            .last_address = xstrdup(sql_text(&rows, 7)),
            .blocked_by = xstrdup(sql_text(&rows, 8)),
        };
        AUTO_JSON json_t *roles = json_loads(sql_text(&rows, 4), 0, NULL);
        AUTO_ERROR struct error unknown_role_grants_nothing = {0};
        roles_from_json(roles, &holder->roles, &unknown_role_grants_nothing);
    }
    return sql_finish(&rows, err);
}

bool store_require_holder(struct store *store, enum holder_kind kind, const char *id,
                          struct holder *holder, struct error *err)
{
    if (!store_find_holder(store, kind, id, holder, err))
        return false;
    if (holder->kind != HOLDER_NONE)
        return true;
    error_set(err, ERROR_NOT_FOUND, "there is no %s \"%s\"", holder_kind_name(kind), id);
    return advise(err, "Find its id with 'sandbox-admin %ss list'.", holder_kind_name(kind));
}

void holder_free(struct holder *holder)
{
    free(holder->id);
    free(holder->email);
    free(holder->name);
    free(holder->teams);
    free(holder->last_address);
    free(holder->blocked_by);
    *holder = (struct holder){0};
}
