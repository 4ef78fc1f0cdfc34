#include "portal/query/table.h"

#include "base/fold.h"
#include "base/text.h"

const struct table *table_of(const struct resource *resource)
{
    for (const struct table *const *table = feature_tables; *table; table++)
        if ((*table)->resource == resource)
            return *table;
    fatal("no table holds %s", resource->name);
}

static const struct column *column_of(const struct table *table, const struct field *field)
{
    static const struct column none = {0};
    const struct column *column = table->columns ? table->columns : &none;
    while (column->field && !text_equal(column->field, field->name))
        column++;
    return column;
}

const char *table_value(const struct table *table, const struct field *field)
{
    const struct column *column = column_of(table, field);
    return column->value ? column->value : field->name;
}

const char *table_order(const struct table *table, const struct field *field)
{
    const struct column *column = column_of(table, field);
    return column->folded ? column->folded : table_value(table, field);
}

const char *table_condition(const struct table *table, const struct field *field,
                            const char *choice)
{
    for (const char *const *pair = column_of(table, field)->conditions; pair && *pair; pair += 2)
        if (text_equal(pair[0], choice))
            return pair[1];
    return NULL;
}

void table_add_columns(const struct table *table, struct buf *sql)
{
    if (table->document) {
        buf_printf(sql, "%s, hash", table->document);
        return;
    }
    for (size_t i = 0; i < table->resource->field_count; i++) {
        buf_add(sql, i ? ", " : "");
        buf_add(sql, table_value(table, &table->resource->fields[i]));
    }
}

static json_t *read_value(const struct field *field, const struct rows *rows, int column)
{
    switch (field->kind) {
    case FIELD_NUMBER:
        return json_integer(sql_number(rows, column));
    case FIELD_TIME:
        return json_from_time(sql_number(rows, column));
    case FIELD_JSON:
        return sql_json(rows, column);
    default:
        return json_from_text(sql_text(rows, column));
    }
}

json_t *table_read_row(const struct table *table, const struct rows *rows, int first_column)
{
    json_t *row = table->document ? sql_json(rows, first_column) : NULL;
    if (!row)
        row = json_object();
    if (table->document) {
        json_set_text(row, "hash", sql_text(rows, first_column + 1));
        return row;
    }
    for (size_t i = 0; i < table->resource->field_count; i++) {
        const struct field *field = &table->resource->fields[i];
        json_object_set_new_nocheck(row, field->name,
                                    read_value(field, rows, first_column + (int)i));
    }
    return row;
}

/* A line break ends each value, so that no term matches across two. */
static void add_searchable(struct buf *text, const json_t *value)
{
    AUTO_FREE char *shown = json_is_string(value) ? NULL : json_display(value);
    fold_add(text, shown ? shown : json_string_value(value));
    buf_add_char(text, '\n');
}

char *table_search_text(const struct resource *resource, const json_t *row)
{
    struct buf text = {0};
    for (size_t i = 0; i < resource->field_count; i++) {
        if (!(resource->fields[i].traits & FIELD_SEARCHED))
            continue;
        json_t *value = json_object_get(row, resource->fields[i].name);
        const char *key = NULL;
        json_t *member = NULL;
        json_object_foreach (value, key, member)
            add_searchable(&text, member);
        if (value && !json_is_object(value))
            add_searchable(&text, value);
    }
    return buf_take(&text);
}

/* An index that keeps no copy of its text must be told the old text to forget it. */
static bool replace_in_index(struct store *store, const char *name, int64_t rowid, const char *old,
                             const char *text, struct error *err)
{
    AUTO_FREE char *forget = xasprintf(
        "INSERT INTO %s_index (%s_index, rowid, text) VALUES ('delete', ?, ?)", name, name);
    AUTO_FREE char *add = xasprintf("INSERT INTO %s_index (rowid, text) VALUES (?, ?)", name);
    return (!*old || sql_run(store, forget, VALUES(NUMBER(rowid), TEXT(old)), err)) &&
           sql_run(store, add, VALUES(NUMBER(rowid), TEXT(text)), err);
}

bool table_reindex(struct store *store, const struct resource *resource, int64_t rowid,
                   struct error *err)
{
    const struct table *table = table_of(resource);
    AUTO_BUF struct buf select = {0};
    buf_add(&select, "SELECT search, ");
    table_add_columns(table, &select);
    buf_printf(&select, " FROM %s WHERE n = ?", resource->name);

    struct rows rows = sql_select(store, buf_text(&select), VALUES(NUMBER(rowid)));
    AUTO_JSON json_t *row = sql_next(&rows) ? table_read_row(table, &rows, 1) : NULL;
    AUTO_FREE char *old = xstrdup(row ? sql_text(&rows, 0) : "");
    if (!sql_finish(&rows, err))
        return false;
    AUTO_FREE char *text = table_search_text(resource, row);
    if (text_equal(old, text))
        return true;
    AUTO_FREE char *update = xasprintf("UPDATE %s SET search = ? WHERE n = ?", resource->name);
    return sql_run(store, update, VALUES(TEXT(text), NUMBER(rowid)), err) &&
           (!table->indexed || store_bulk_writer(store) ||
            replace_in_index(store, resource->name, rowid, old, text, err));
}
