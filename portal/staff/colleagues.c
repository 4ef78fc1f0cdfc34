#include "portal/staff/colleagues.h"

#include "base/json.h"
#include "portal/query/table.h"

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
