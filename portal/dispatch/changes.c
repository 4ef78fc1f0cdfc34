/* Finding rows by what people call them, and changing several at once. */
#include "base/text.h"
#include "portal/dispatch/handlers.h"

enum {
    MOST_LISTED = 10
};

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
