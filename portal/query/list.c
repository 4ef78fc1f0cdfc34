#include "portal/query/list.h"

#include "base/crypto/secret.h"
#include "base/text.h"
#include "portal/jobs/retention_store.h"
#include "portal/query/reading.h"

#include <inttypes.h>
#include <string.h>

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
