#include "portal/dispatch/rows.h"

#include "base/fold.h"
#include "base/text.h"
#include "portal/query/list.h"

enum {
    DEFAULT_PAGE_ROWS = 100,
    MOST_LISTED = 10, /* of the rows that an ambiguous name could mean */
};

struct selection rows_visible(const struct call *call, const struct resource *resource)
{
    const bool all = roles_permit(call->holder.roles, PERMIT_READ_ALL_TEAMS);
    return (struct selection){resource, .teams = all ? NULL : call->holder.teams};
}

bool rows_filter(const struct call *call, const struct resource *resource, struct filter *filter,
                 struct error *err)
{
    return filter_parse(filter, resource, json_text(call->query, "q"), store_now(call->store), err);
}

static bool read_place(const struct call *call, struct page_request *request, struct error *err)
{
    static const struct {
        const char *parameter;
        enum page_place place;
    } places[] = {{"after", PAGE_AFTER},
                  {"before", PAGE_BEFORE},
                  {"around", PAGE_AROUND},
                  {"from", PAGE_LAST}};

    for (size_t i = 0; i < COUNT(places); i++) {
        const char *at = call_parameter(call, places[i].parameter);
        if (!at)
            continue;
        if (request->at || (places[i].place == PAGE_LAST && !text_equal(at, "end"))) {
            error_set(err, ERROR_USAGE, "it is not clear which page is wanted");
            return advise(err, "Give one of after=CURSOR, before=CURSOR, around=KEY and from=end.");
        }
        request->place = places[i].place;
        request->at = at;
    }
    return true;
}

bool rows_list(struct call *call, struct error *err)
{
    const struct resource *resource = call->route->resource;
    AUTO_FILTER struct filter filter = {0};
    struct page_request request = {.limit = DEFAULT_PAGE_ROWS};
    if (!rows_filter(call, resource, &filter, err) ||
        !sort_parse(resource, call_parameter(call, "sort"), &request.sort, err) ||
        !call_number(call, "limit", 1, PAGE_MAX_ROWS, &request.limit, err) ||
        !read_place(call, &request, err))
        return false;
    struct selection selection = rows_visible(call, resource);
    selection.filter = &filter;
    call->reply = store_page(call->store, &selection, &request, err);
    return call->reply &&
           store_describe_pruned(call->store, call->route->resource, &filter, call->reply, err);
}

bool rows_count(struct call *call, struct error *err)
{
    AUTO_FILTER struct filter filter = {0};
    const struct selection all = rows_visible(call, call->route->resource);
    struct selection filtered = all;
    filtered.filter = &filter;
    int64_t total = 0;
    int64_t matching = 0;
    int64_t most = INT64_MAX;
    if (!rows_filter(call, all.resource, &filter, err) ||
        !call_number(call, "most", 1, INT64_MAX, &most, err) ||
        !store_count(call->store, &all, &total, err) ||
        !store_count_up_to(call->store, &filtered, most, &matching, err))
        return false;
    call->reply = json_pack("{sIsI}", "matching", (json_int_t)matching, "total", (json_int_t)total);
    return store_describe_pruned(call->store, call->route->resource, &filter, call->reply, err);
}

/* Every key is stored in lower case. */
bool rows_show(struct call *call, struct error *err)
{
    const struct selection selection = rows_visible(call, call->route->resource);
    AUTO_FREE char *key = fold(call->path_key);
    call->reply = store_row(call->store, &selection, key, err);
    if (!call->reply)
        store_advise_pruned(call->store, call->route->resource, err);
    return call->reply != NULL;
}

bool rows_fetch(const struct call *call, const struct resource *resource,
                const struct strlist *keys, json_t *rows, struct error *err)
{
    const struct selection selection = rows_visible(call, resource);
    for (size_t i = 0; i < keys->count; i++)
        if (json_array_append_new(rows, store_row(call->store, &selection, keys->items[i], err)) !=
            0)
            return false;
    return true;
}

bool rows_attach(const struct call *call, const struct resource *resource,
                 const struct strlist *keys, json_t *object, const char *member, struct error *err)
{
    json_t *rows = json_array();
    json_object_set_new(object, member, rows);
    return rows_fetch(call, resource, keys, rows, err);
}

bool rows_refuse_ambiguous(const struct resource *resource, const char *name, const json_t *matches,
                           struct error *err)
{
    const size_t count = LESSER(json_array_size(matches), MOST_LISTED);
    AUTO_BUF struct buf list = {0};
    for (size_t i = 0; i < count; i++) {
        AUTO_BUF struct buf line = {0};
        for (size_t f = 0; f < resource->field_count; f++)
            if (resource->fields[f].traits & FIELD_BRIEF)
                buf_join(&line, "  ",
                         json_text(json_array_get(matches, i), resource->fields[f].name));
        AUTO_FREE char *one_line = text_safe(buf_text(&line));
        buf_printf(&list, "%s\n", one_line);
    }
    error_set(err, ERROR_AMBIGUOUS, "\"%s\" is ambiguous: it names %s%zu %s", name,
              json_array_size(matches) > count ? "more than " : "", count, resource->name);
    return advise(err, "%sName one by its id.", buf_text(&list));
}

static json_t *resolve_one(const struct call *call, const char *name, struct error *err)
{
    const struct resource *resource = call->route->resource;
    AUTO_STRLIST struct strlist keys = {0};
    AUTO_JSON json_t *matches = json_array();
    if (!store_keys_named(call->store, resource, name, MOST_LISTED + 1, &keys, err) ||
        !rows_fetch(call, resource, &keys, matches, err))
        return NULL;
    if (keys.count == 1)
        return json_incref(json_array_get(matches, 0));
    if (keys.count > 1) {
        rows_refuse_ambiguous(resource, name, matches, err);
    } else {
        error_set(err, ERROR_NOT_FOUND, "no %s has the %s \"%s\"", resource->singular,
                  resource->named_by, name);
        error_set_next(err, "Search with 'sandbox-admin %s list TEXT'.", resource->name);
    }
    return NULL;
}

bool rows_resolve(struct call *call, struct error *err)
{
    return rows_resolve_member(call, "names", err);
}

bool rows_resolve_member(struct call *call, const char *member, struct error *err)
{
    const json_t *names = call_texts(call, member, REQUIRED, PAGE_MAX_ROWS, err);
    if (!names)
        return false;
    AUTO_JSON json_t *seen = json_object();
    json_t *rows = json_array();
    call->reply = json_pack("{so}", "rows", rows);
    for (size_t i = 0; i < json_array_size(names); i++) {
        AUTO_JSON json_t *row = resolve_one(call, json_string_value(json_array_get(names, i)), err);
        const char *key = json_text(row, call->route->resource->key);
        if (!row)
            return false;
        if (!json_object_get(seen, key))
            json_array_append(rows, row);
        json_object_set_new(seen, key, json_true());
    }
    return true;
}

bool rows_change(struct call *call, struct error *err)
{
    if (call->path_key)
        json_object_set_new(call->body, "ids", json_pack("[s]", call->path_key));
    const json_t *ids = call_texts(call, "ids", REQUIRED, PAGE_MAX_ROWS, err);
    const char *reason = ids ? call_text(call, "reason", OPTIONAL, REASON_MAX_BYTES, err) : NULL;
    if (!reason)
        return false;

    const struct selection selection = rows_visible(call, call->route->resource);
    AUTO_JSON json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const struct change change = {&call->actor, json_string_value(json_array_get(ids, i)),
                                      reason, call->portal->settings.lease,
                                      json_flag(call->body, "compromised")};
        bool changed = false;
        if (!call->route->change(call->store, &change, &changed, err) ||
            json_array_append_new(rows, store_row(call->store, &selection, change.id, err)) != 0)
            return false;
        json_object_set_new(json_array_get(rows, i), "changed", json_boolean(changed));
    }
    call->reply =
        call->path_key ? json_incref(json_array_get(rows, 0)) : json_pack("{sO}", "rows", rows);
    return true;
}
