#include "portal/audit/rows_store.h"

#include "api/model/resource.h"
#include "portal/audit/store.h"
#include "portal/db/sql.h"

#define FROM(table) " FROM " table " WHERE n >= ? ORDER BY n"

/* The row id, the id, and then the fields in the order of audited_kinds. */
static const char *const queries[AUDITED_KIND_COUNT] = {
    [AUDITED_DEVICES] = "SELECT n, id, state, user, name, serial, blocked_by" FROM("devices"),
    [AUDITED_USERS] = "SELECT n, email, state, name, team, project" FROM("users"),
    [AUDITED_ADMINS] = "SELECT n, id, state, email, roles, teams, fingerprint" FROM("admins"),
    [AUDITED_VMS] = "SELECT n, id, state, user, name, wanted, stop, home,"
                    " iif(egress_source = 'default', '" AUDITED_DEFAULT_EGRESS "', egress),"
                    " egress_hosts, folders" FROM("vms"),
};

static json_t *read_row(const struct rows *rows, const struct audited *kind)
{
    json_t *row = json_object();
    json_set_text(row, "id", sql_text(rows, 1));
    for (int i = 0; kind->fields[i]; i++)
        json_set_text(row, kind->fields[i], sql_text(rows, 2 + i));
    return row;
}

json_t *store_audited_rows(struct store *store, enum audited_kind kind, int64_t from,
                           struct error *err)
{
    int64_t seq = 0;
    if (!store_last_seq(store, &seq, err))
        return NULL;
    AUTO_JSON json_t *page = json_pack("{s[]snsI}", "rows", "next", "seq", (json_int_t)seq);
    json_t *list = json_object_get(page, "rows");
    struct rows rows = sql_select(store, queries[kind], VALUES(NUMBER(from)));
    while (sql_next(&rows)) {
        if (json_array_size(list) == PAGE_MAX_ROWS) {
            json_object_set_new(page, "next", json_integer(sql_number(&rows, 0)));
            break;
        }
        json_array_append_new(list, read_row(&rows, &audited_kinds[kind]));
    }
    return sql_finish(&rows, err) ? json_incref(page) : NULL;
}
