#include "portal/query/summary.h"

#include "api/model/event.h"
#include "base/clock.h"
#include "portal/query/table.h"
#include "portal/query/where.h"

static struct rows select_from(struct store *store, const char *columns, const struct where *where)
{
    AUTO_FREE char *sql = xasprintf("SELECT %s%s", columns, buf_text(&where->sql));
    return sql_select(store, sql, (struct sql_values){where->values, where->value_count});
}

json_t *store_trend(struct store *store, const struct selection *selection,
                    const struct field *time, int64_t days, struct error *err)
{
    AUTO_WHERE struct where where = {0};
    if (!where_build(&where, store, selection, err))
        return NULL;
    const char *value = table_value(table_of(selection->resource), time);
    const int64_t start = store_now(store) - days * DAY + 1;
    buf_printf(&where.sql, " AND %s BETWEEN ? AND now()", value);
    where_bind(&where, NUMBER(start));

    /* Counted here, because GROUP BY would sort every row first. */
    AUTO_JSON json_t *counts = json_array();
    for (int64_t day = 0; day < days; day++)
        json_array_append_new(counts, json_integer(0));
    struct rows rows = select_from(store, value, &where);
    while (sql_next(&rows)) {
        json_t *count = json_array_get(counts, (size_t)((sql_number(&rows, 0) - start) / DAY));
        json_integer_set(count, json_integer_value(count) + 1);
    }
    return sql_finish(&rows, err) ? json_incref(counts) : NULL;
}

static void note_address(json_t *seen, const char *address, int64_t time, int64_t since)
{
    json_t *entry = json_object_get(seen, address);
    if (!entry) {
        entry = json_pack("{sssososisb}", "address", address, "first_seen", json_from_time(time),
                          "last_seen", json_null(), "events", 0, "new", time >= since);
        json_object_set_new(seen, address, entry);
    }
    if (time < since)
        return;
    json_object_set_new(entry, "last_seen", json_from_time(time));
    json_object_set_new(entry, "events", json_integer(json_number(entry, "events") + 1));
}

json_t *store_addresses_of(struct store *store, const char *device_id, int64_t since,
                           struct error *err)
{
    AUTO_FREE char *of_device = filter_exact("device", device_id);
    AUTO_FILTER struct filter filter = {0};
    AUTO_WHERE struct where where = {0};
    if (!filter_parse(&filter, &events_resource, of_device, 0, err) ||
        !where_build(&where, store,
                     &(struct selection){&events_resource, &filter, .read_whole = true}, err))
        return NULL;
    buf_printf(&where.sql, " ORDER BY %s", where.rowid);

    AUTO_JSON json_t *seen = json_object();
    struct rows rows = select_from(store, "type, time, body ->> 'address'", &where);
    while (sql_next(&rows))
        if (*sql_text(&rows, 2) && event_comes_from_laptop(event_type_named(sql_text(&rows, 0))))
            note_address(seen, sql_text(&rows, 2), sql_number(&rows, 1), since);
    if (!sql_finish(&rows, err))
        return NULL;
    json_t *used = json_array();
    const char *address = NULL;
    json_t *entry = NULL;
    json_object_foreach (seen, address, entry)
        if (json_number(entry, "events"))
            json_array_append(used, entry);
    return used;
}
