#include "portal/query/list.h"

#include "base/clock.h"
#include "base/crypto/secret.h"
#include "base/text.h"
#include "portal/query/table.h"
#include "portal/query/where.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A place in an order is the JSON list [sort, value, row id]. */
enum {
    PLACE_SORT,
    PLACE_VALUE,
    PLACE_ROWID,
};

struct reading {
    struct store *store;
    const struct selection *selection;
    const struct table *table;
    struct sort sort;
    struct error *err;
};

/* Rows read in one direction, and the places of the first and last that were read. */
struct run {
    json_t *rows;
    json_t *nearest;
    json_t *farthest;
    bool more;
};

#define AUTO_RUN AUTO(run_free)

/* Steps of SQLite's virtual machine, which takes about ten to test a row. */
enum {
    LEAST_WALK_STEPS = 8000,
    STEPS_PER_MATCH = 80,
};

static void run_free(struct run *run)
{
    json_decref(run->rows);
    json_decref(run->nearest);
    json_decref(run->farthest);
}

static bool sorts_by_number(const struct field *field)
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
    selection.prefilters = leg.is_far && *order != '('; /* an expression has no index to walk */
    const bool by_rowid = text_equal(order, reading->table->rowid);
    const json_t *value = json_array_get(leg.from, PLACE_VALUE);
    if (!(by_rowid && leg.from
              ? build_from_cursor(where, reading, json_integer_value(value), descending, err)
              : where_build(where, reading->store, &selection, err)))
        return false;
    const char *unindexed =
        leg.is_far && !(selection.prefilters && where->has_common_words) ? "+" : "";
    const int64_t start = leg.from ? json_integer_value(value) : descending ? INT64_MAX : 1;
    if (by_rowid &&
        !where_narrow_by_time(where, reading->store, reading->selection, start, descending, err))
        return false;

    if (leg.from) {
        buf_printf(&where->sql, " AND %s%s %s ?", unindexed, by_rowid ? where->rowid : order,
                   leg.stretch == SAME_VALUE ? "=" : beyond);
        where_bind(where, json_is_string(value) ? TEXT(json_string_value(value))
                                                : NUMBER(json_integer_value(value)));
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

/* Many rows may match and yet sort far down, as one maker's serial numbers do. Walking the sort
 * index fetches rows at random, so a walk that does not fill its page soon is abandoned. The query
 * then runs again as a table scan, or tests row ids against the full-text index before fetching. */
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

/* Reads up to `limit` rows beyond the place, or with no place from the list's start or end. It
 * takes two queries, because SQLite walks through every tie when given (value, rowid) > (?, ?). */
static bool read_run(const struct reading *reading, const json_t *from, bool backwards,
                     int64_t limit, struct run *run)
{
    const bool can_tie = from && !text_equal(reading->sort.field->name, reading->table->rowid);
    if (can_tie &&
        !read_leg(reading, (struct leg){from, backwards, .stretch = SAME_VALUE}, limit, run))
        return false;
    return run->more ||
           read_leg(reading, (struct leg){from, backwards, .stretch = OTHER_VALUE}, limit, run);
}

/* Reads the row with that key, if the selection has it. */
static bool read_keyed(const struct reading *reading, const struct selection *selection,
                       const char *key, struct run *run)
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

/* A cursor is a place in base64. */
static json_t *cursor_of(const json_t *place)
{
    if (!place)
        return json_null();
    AUTO_FREE char *encoded = json_encode(place);
    AUTO_FREE char *cursor = base64url_encode(encoded, strlen(encoded));
    return json_string(cursor);
}

static json_t *place_of_cursor(const struct reading *reading, const char *cursor)
{
    AUTO_FREE char *sort = sort_format(reading->sort);
    AUTO_FREE char *decoded = base64url_decode(cursor);
    AUTO_JSON json_t *place = decoded ? json_loads(decoded, 0, NULL) : NULL;
    const json_t *value = json_array_get(place, PLACE_VALUE);
    if (text_equal(json_string_value(json_array_get(place, PLACE_SORT)), sort) &&
        (sorts_by_number(reading->sort.field) ? json_is_integer(value) : json_is_string(value)) &&
        json_is_integer(json_array_get(place, PLACE_ROWID)))
        return json_incref(place);
    error_set(reading->err, ERROR_USAGE, "the cursor is not from this list in this order");
    error_set_next(reading->err, "Pass `next` or `previous` unchanged, with the same `sort`.");
    return NULL;
}

static bool read_existing(const struct reading *reading, const char *key, struct run *run)
{
    struct selection unfiltered = *reading->selection;
    unfiltered.filter = NULL;
    unfiltered.shortlist = NULL;
    if (!read_keyed(reading, &unfiltered, key, run))
        return false;
    if (run->nearest)
        return true;
    error_set(reading->err, ERROR_NOT_FOUND, "there is no %s \"%s\"", unfiltered.resource->singular,
              key);
    return advise(reading->err, "Check the spelling, or list the %s.", unfiltered.resource->name);
}

static json_t *page_of(json_t *rows, const json_t *previous, const json_t *next)
{
    return json_pack("{sososo}", "rows", rows, "previous", cursor_of(previous), "next",
                     cursor_of(next));
}

static json_t *reversed(const json_t *rows)
{
    json_t *result = json_array();
    for (size_t i = json_array_size(rows); i > 0; i--)
        json_array_append(result, json_array_get(rows, i - 1));
    return result;
}

static json_t *page_around(const struct reading *reading, const char *key, int64_t limit)
{
    AUTO_RUN struct run anchor = {0};
    AUTO_RUN struct run matching = {0};
    AUTO_RUN struct run before = {0};
    AUTO_RUN struct run after = {0};
    if (!read_existing(reading, key, &anchor) ||
        !read_keyed(reading, reading->selection, key, &matching) ||
        !read_run(reading, anchor.nearest, true, (limit - 1) / 2, &before) ||
        !read_run(reading, anchor.nearest, false, limit - 1 - (int64_t)json_array_size(before.rows),
                  &after))
        return NULL;

    json_t *rows = reversed(before.rows);
    json_array_extend(rows, matching.rows);
    json_array_extend(rows, after.rows);
    const json_t *first = before.farthest ? before.farthest : anchor.nearest;
    const json_t *last = after.farthest ? after.farthest : anchor.nearest;
    json_t *page = page_of(rows, before.more ? first : NULL, after.more ? last : NULL);
    if (!matching.nearest)
        json_object_set_new(page, "anchor",
                            json_pack("{sOsI}", "row", json_array_get(anchor.rows, 0), "index",
                                      (json_int_t)json_array_size(before.rows)));
    return page;
}

json_t *store_page(struct store *store, const struct selection *selection,
                   const struct page_request *request, struct error *err)
{
    AUTO_FREE char *shortlist = NULL;
    if (!where_shortlist(store, selection, &shortlist, err))
        return NULL;
    struct selection narrowed = *selection;
    narrowed.shortlist = shortlist;
    const struct reading reading = {store, &narrowed, table_of(selection->resource), request->sort,
                                    err};
    if (request->place == PAGE_AROUND)
        return page_around(&reading, request->at, request->limit);

    const bool has_cursor = request->place == PAGE_AFTER || request->place == PAGE_BEFORE;
    const bool backwards = request->place == PAGE_LAST || request->place == PAGE_BEFORE;
    AUTO_JSON json_t *from = has_cursor ? place_of_cursor(&reading, request->at) : NULL;
    AUTO_RUN struct run run = {0};
    if ((has_cursor && !from) || !read_run(&reading, from, backwards, request->limit, &run))
        return NULL;
    const json_t *onward = run.more ? run.farthest : NULL;
    const json_t *back = has_cursor ? run.nearest : NULL;
    return backwards ? page_of(reversed(run.rows), onward, back)
                     : page_of(json_incref(run.rows), back, onward);
}

json_t *store_first_rows(struct store *store, struct selection selection, const char *filter,
                         const char *sort, int64_t limit, struct error *err)
{
    AUTO_FILTER struct filter parsed = {0};
    struct page_request request = {.limit = limit};
    selection.filter = &parsed;
    if (!filter_parse(&parsed, selection.resource, filter, store_now(store), err) ||
        !sort_parse(selection.resource, sort, &request.sort, err))
        return NULL;
    AUTO_JSON json_t *page = store_page(store, &selection, &request, err);
    return json_incref(json_object_get(page, "rows"));
}

bool store_count_up_to(struct store *store, const struct selection *selection, int64_t most,
                       int64_t *count, struct error *err)
{
    /* The range of row ids gives the number of rows, less the gaps that retention has left. */
    const bool everything = !table_of(selection->resource)->has_gaps && !selection->teams &&
                            !(selection->filter && selection->filter->count);
    struct selection counted = *selection;
    counted.read_whole = most == INT64_MAX;
    AUTO_WHERE struct where where = {0};
    if (!where_build(&where, store, &counted, err))
        return false;
    AUTO_FREE char *sql =
        everything
            ? xasprintf("SELECT max(rowid) + 1 - (SELECT min(rowid)%s) - ifnull("
                        "(SELECT value ->> '%s' FROM meta WHERE key = '" ROWID_GAPS "'), 0)%s",
                        buf_text(&where.sql), selection->resource->name, buf_text(&where.sql))
        : counted.read_whole ? xasprintf("SELECT count(*)%s", buf_text(&where.sql))
                             : xasprintf("SELECT count(*) FROM (SELECT 1%s LIMIT %" PRId64 ")",
                                         buf_text(&where.sql), most);
    return sql_get_number(store, sql, (struct sql_values){where.values, where.value_count}, count,
                          err);
}

bool store_count(struct store *store, const struct selection *selection, int64_t *count,
                 struct error *err)
{
    return store_count_up_to(store, selection, INT64_MAX, count, err);
}

json_t *store_row(struct store *store, const struct selection *selection, const char *key,
                  struct error *err)
{
    const struct resource *resource = selection->resource;
    const struct reading reading = {store,
                                    selection,
                                    table_of(resource),
                                    {resource_field(resource, resource->key), false},
                                    err};
    AUTO_RUN struct run run = {0};
    return read_existing(&reading, key, &run) ? json_incref(json_array_get(run.rows, 0)) : NULL;
}

bool store_keys_named(struct store *store, const struct resource *resource, const char *text,
                      int64_t limit, struct strlist *keys, struct error *err)
{
    return sql_get_texts(store, table_of(resource)->named, VALUES(TEXT(text), NUMBER(limit)), keys,
                         err);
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
    struct rows rows = where_select(store, value, &where);
    while (sql_next(&rows)) {
        json_t *count = json_array_get(counts, (size_t)((sql_number(&rows, 0) - start) / DAY));
        json_integer_set(count, json_integer_value(count) + 1);
    }
    return sql_finish(&rows, err) ? json_incref(counts) : NULL;
}

/* Rows that started by *until may have been deleted. It is 0 if none was. */
static bool read_pruned_until(struct store *store, const struct resource *resource, int64_t *until,
                              struct error *err)
{
    AUTO_JSON json_t *pruned =
        table_of(resource)->is_pruned ? meta_get(store, PRUNED, err) : json_null();
    *until = json_time(pruned, resource->name);
    return pruned != NULL;
}

static bool rules_out_deleted_rows(const struct term *term, int64_t until)
{
    if (!term->field || term->negated)
        return false;
    if (text_equal(term->field->name, "status"))
        return term->values.count == 1 &&
               (strlist_has(&term->values, "open") || strlist_has(&term->values, "pending"));
    return text_equal(term->field->name, "started") && term->low > until;
}

bool store_describe_pruned(struct store *store, const struct resource *resource,
                           const struct filter *filter, json_t *reply, struct error *err)
{
    int64_t until = 0;
    if (!read_pruned_until(store, resource, &until, err))
        return false;
    for (size_t i = 0; until && i < filter->count; i++)
        if (rules_out_deleted_rows(&filter->terms[i], until))
            return true;
    if (until)
        json_object_set_new(reply, "pruned",
                            json_pack("{ss}", "until", clock_rfc3339_ms(until).text));
    return true;
}

void store_advise_pruned(struct store *store, const struct resource *resource, struct error *err)
{
    AUTO_ERROR struct error unread = {0};
    int64_t until = 0;
    if (err->code == ERROR_NOT_FOUND && read_pruned_until(store, resource, &until, &unread) &&
        until)
        error_set_next(err,
                       "Check the spelling. Some %s from before %s have been deleted: "
                       "look for this one with 'sandbox-admin audit list'.",
                       resource->name, clock_rfc3339(until).text);
}
