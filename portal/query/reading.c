#include "portal/query/reading.h"

#include "base/text.h"

#include <stdlib.h>

/* Of SQLite's machine, which takes about ten to try a row. */
enum {
    LEAST_WALK_STEPS = 8000,
    STEPS_PER_MATCH = 80,
};

void run_free(struct run *run)
{
    json_decref(run->rows);
    json_decref(run->nearest);
    json_decref(run->farthest);
}

bool sorts_by_number(const struct field *field)
{
    return field->kind == FIELD_NUMBER || field->kind == FIELD_TIME;
}

/* Adds the places of the first `count` rows that `where` selects. */
static bool read_places(const struct reading *reading, struct where *where, int64_t count,
                        json_t *places, struct error *err)
{
    AUTO_FREE char *sql =
        xasprintf("SELECT %s, %s%s LIMIT ?", table_order(reading->table, reading->sort.field),
                  reading->table->rowid, buf_text(&where->sql));
    AUTO_FREE char *sort = sort_format(reading->sort);
    where_bind(where, NUMBER(count));
    struct rows rows =
        sql_select(reading->store, sql, (struct sql_values){where->values, where->value_count});
    while (sql_next(&rows)) {
        json_t *value = sorts_by_number(reading->sort.field) ? json_integer(sql_number(&rows, 0))
                                                             : json_from_text(sql_text(&rows, 0));
        json_array_append_new(places,
                              json_pack("[soI]", sort, value, (json_int_t)sql_number(&rows, 1)));
    }
    return sql_finish(&rows, err);
}

/* Reads the rows at those places into the run, until that holds `limit`. Each has a query of its
 * own: SQLite would work out every column of each row that enters a sort. */
static bool read_rows(const struct reading *reading, const json_t *places, int64_t limit,
                      struct run *run)
{
    AUTO_BUF struct buf select = {0};
    buf_add(&select, "SELECT ");
    table_add_columns(reading->table, &select);
    buf_printf(&select, " FROM %s WHERE rowid = ?", reading->table->resource->name);
    if (!run->rows)
        run->rows = json_array();
    size_t i = 0;
    json_t *place = NULL;
    json_array_foreach (places, i, place) {
        run->more = (int64_t)json_array_size(run->rows) == limit;
        if (run->more)
            break;
        struct rows rows =
            sql_select(reading->store, buf_text(&select),
                       VALUES(NUMBER(json_integer_value(json_array_get(place, PLACE_ROWID)))));
        if (sql_next(&rows))
            json_array_append_new(run->rows, table_read_row(reading->table, &rows, 0));
        if (!sql_finish(&rows, reading->err))
            return false;
        json_keep(&run->farthest, place);
        if (!run->nearest)
            run->nearest = json_incref(place);
    }
    return true;
}

enum stretch {
    SAME_VALUE,  /* the rows that tie with the place */
    OTHER_VALUE, /* and then those beyond */
};

/* Of several bounds on the row id SQLite seeks to the first that is written, and tests the others
 * row by row. So the cursor's goes before the filter's, or each page would start from the top. */
static bool build_from_cursor(struct where *where, const struct reading *reading, int64_t rowid,
                              bool descending, struct error *err)
{
    const struct filter *own = reading->selection->filter;
    struct filter filter = {.count = 1 + (own ? own->count : 0)};
    filter.terms = xcalloc(filter.count, sizeof *filter.terms);
    filter.terms[0] = (struct term){reading->sort.field, .low = descending ? INT64_MIN : rowid,
                                    .high = descending ? rowid : INT64_MAX};
    for (size_t i = 1; i < filter.count; i++)
        filter.terms[i] = own->terms[i - 1];
    struct selection selection = *reading->selection;
    selection.filter = &filter;
    const bool built = where_build(where, reading->store, &selection, err);
    free(filter.terms);
    return built;
}

struct leg {
    const json_t *from; /* optional */
    bool backwards;
    enum stretch stretch;
    bool is_far; /* its rows lie too far down the order for a plain walk */
};

static bool select_leg(struct where *where, const struct reading *reading, struct leg leg,
                       struct error *err)
{
    const bool descending = reading->sort.descending != leg.backwards;
    const char *beyond = descending ? "<" : ">";
    const char *direction = descending ? "DESC" : "ASC";
    const char *order = table_order(reading->table, reading->sort.field);
    struct selection selection = *reading->selection;
    selection.sieves = leg.is_far && *order != '('; /* an expression has no index to walk */
    const bool by_rowid = text_equal(order, reading->table->rowid);
    const json_t *value = json_array_get(leg.from, PLACE_VALUE);
    if (!(by_rowid && leg.from
              ? build_from_cursor(where, reading, json_integer_value(value), descending, err)
              : where_build(where, reading->store, &selection, err)))
        return false;
    const char *unindexed = leg.is_far && !(selection.sieves && where->has_common_words) ? "+" : "";
    const int64_t start = leg.from ? json_integer_value(value) : descending ? INT64_MAX : 1;
    if (by_rowid &&
        !where_narrow_by_time(where, reading->store, reading->selection, start, descending, err))
        return false;

    if (leg.from) {
        buf_printf(&where->sql, " AND %s%s %s ?", unindexed, by_rowid ? where->rowid : order,
                   leg.stretch == SAME_VALUE ? "=" : beyond);
        where_bind(where, (struct sql_value){json_string_value(value), json_integer_value(value)});
    }
    if (leg.stretch == SAME_VALUE) {
        buf_printf(&where->sql, " AND %s %s ?", where->rowid, beyond);
        where_bind(where, NUMBER(json_integer_value(json_array_get(leg.from, PLACE_ROWID))));
    }
    buf_add(&where->sql, " ORDER BY ");
    if (!by_rowid && leg.stretch == OTHER_VALUE)
        buf_printf(&where->sql, "%s%s %s, ", unindexed, order, direction);
    buf_printf(&where->sql, "%s %s", where->rowid, direction);
    return true;
}

/* With `steps` other than 0, it fails with ERROR_TOO_COSTLY after that many. */
static bool find_places(const struct reading *reading, struct leg leg, int64_t count, int64_t steps,
                        json_t *places, struct error *err)
{
    AUTO_WHERE struct where where = {0};
    json_array_clear(places);
    if (!select_leg(&where, reading, leg, err))
        return false;
    sql_limit_steps(reading->store, steps);
    const bool read = read_places(reading, &where, count, places, err);
    sql_limit_steps(reading->store, 0);
    return read;
}

/* Many rows may match and yet lie far down the order, as one maker's serials do. A walk fetches
 * rows at random, so one that does not soon fill its page gives way to a sieve or a scan. */
static bool read_leg(const struct reading *reading, struct leg leg, int64_t limit, struct run *run)
{
    const struct selection *selection = reading->selection;
    const int64_t count = limit - (int64_t)json_array_size(run->rows) + 1;
    AUTO_JSON json_t *places = json_array();
    if (reading->table->shortlisted && !selection->shortlist && leg.stretch == OTHER_VALUE &&
        selection->filter && selection->filter->count) {
        AUTO_ERROR struct error gave_way = {0};
        if (find_places(reading, leg, count, LEAST_WALK_STEPS + count * STEPS_PER_MATCH, places,
                        &gave_way))
            return read_rows(reading, places, limit, run);
        leg.is_far = true;
    }
    return find_places(reading, leg, count, 0, places, reading->err) &&
           read_rows(reading, places, limit, run);
}

/* In two queries, because SQLite walks through every tie when given (value, rowid) > (?, ?). */
bool read_run(const struct reading *reading, const json_t *from, bool backwards, int64_t limit,
              struct run *run)
{
    const bool can_tie = from && !text_equal(reading->sort.field->name, reading->table->rowid);
    if (can_tie &&
        !read_leg(reading, (struct leg){from, backwards, .stretch = SAME_VALUE}, limit, run))
        return false;
    return run->more ||
           read_leg(reading, (struct leg){from, backwards, .stretch = OTHER_VALUE}, limit, run);
}

bool read_keyed(const struct reading *reading, const struct selection *selection, const char *key,
                struct run *run)
{
    AUTO_WHERE struct where where = {0};
    if (!where_build(&where, reading->store, selection, reading->err))
        return false;
    const bool is_rowid = text_equal(selection->resource->key, reading->table->rowid);
    int64_t number = 0;
    buf_printf(&where.sql, " AND %s = ?", is_rowid ? where.rowid : selection->resource->key);
    where_bind(&where, is_rowid ? NUMBER(text_to_number(key, &number) ? number : 0) : TEXT(key));
    AUTO_JSON json_t *places = json_array();
    return read_places(reading, &where, 1, places, reading->err) &&
           read_rows(reading, places, 1, run);
}
