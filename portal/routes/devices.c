/* Finding devices by what people call them, and blocking them. */
#include "portal/store/devices.h"

#include "base/text.h"
#include "portal/routes/handlers.h"

enum {
    MOST_LISTED = 10
};

static bool add_row(const struct call *call, const char *id, json_t *rows, struct error *err)
{
    const struct selection selection = rows_visible(call, &devices_resource);
    json_t *row = store_row(call->store, &selection, id, err);
    json_array_append_new(rows, row);
    return row != NULL;
}

static bool refuse_ambiguous(const struct call *call, const char *name, const struct strlist *ids,
                             struct error *err)
{
    AUTO_JSON json_t *rows = json_array();
    AUTO_BUF struct buf matches = {0};
    for (size_t i = 0; i < ids->count && i < MOST_LISTED; i++) {
        if (!add_row(call, ids->items[i], rows, err))
            return false;
        const json_t *row = json_array_get(rows, i);
        AUTO_FREE char *line =
            xasprintf("%s  %s  %s  %s  %s", json_text(row, "id"), json_text(row, "name"),
                      json_text(row, "user"), json_text(row, "serial"), json_text(row, "status"));
        AUTO_FREE char *one_line = text_safe(line);
        buf_printf(&matches, "%s\n", one_line);
    }
    error_set(err, ERROR_AMBIGUOUS, "\"%s\" is ambiguous: it names %s%zu devices", name,
              ids->count > MOST_LISTED ? "more than " : "", json_array_size(rows));
    return advise(err, "%sName one by its id.", buf_text(&matches));
}

static bool resolve_one(const struct call *call, const char *name, json_t *seen, json_t *rows,
                        struct error *err)
{
    AUTO_STRLIST struct strlist ids = {0};
    if (!store_devices_named(call->store, name, MOST_LISTED + 1, &ids, err))
        return false;
    if (ids.count == 0) {
        error_set(err, ERROR_NOT_FOUND, "no device has the id, name or serial \"%s\"", name);
        return advise(err, "Search with 'sandbox-admin devices list TEXT'.");
    }
    if (ids.count > 1)
        return refuse_ambiguous(call, name, &ids, err);
    if (json_object_get(seen, ids.items[0]))
        return true;
    json_object_set_new(seen, ids.items[0], json_true());
    return add_row(call, ids.items[0], rows, err);
}

static bool add_others(const struct call *call, const json_t *device, json_t *others,
                       struct error *err)
{
    AUTO_STRLIST struct strlist ids = {0};
    if (!store_devices_of(call->store, json_text(device, "user"), MOST_LISTED + 1, &ids, err))
        return false;
    for (size_t i = 0; i < ids.count; i++)
        if (!text_equal(ids.items[i], json_text(device, "id")) &&
            !add_row(call, ids.items[i], others, err))
            return false;
    return true;
}

bool devices_resolve(struct call *call, struct error *err)
{
    const json_t *names = call_texts(call, "names", REQUIRED, PAGE_MAX_ROWS, err);
    if (!names)
        return false;
    AUTO_JSON json_t *seen = json_object();
    json_t *rows = json_array();
    json_t *others = json_array();
    call->reply = json_pack("{soso}", "rows", rows, "others", others);
    for (size_t i = 0; i < json_array_size(names); i++)
        if (!resolve_one(call, json_string_value(json_array_get(names, i)), seen, rows, err))
            return false;
    return json_array_size(rows) != 1 || add_others(call, json_array_get(rows, 0), others, err);
}

/* One device named in the path, or the body's `ids`: all of them change, or none. */
static bool change_devices(struct call *call, enum device_change change, struct error *err)
{
    if (call->path_key)
        json_object_set_new(call->body, "ids", json_pack("[s]", call->path_key));
    const json_t *ids = call_texts(call, "ids", REQUIRED, PAGE_MAX_ROWS, err);
    const char *reason = ids ? call_text(call, "reason", OPTIONAL, REASON_MAX_BYTES, err) : NULL;
    if (!reason)
        return false;

    AUTO_JSON json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const char *id = json_string_value(json_array_get(ids, i));
        bool changed = false;
        if (!store_change_device(call->store, &call->actor, id, change, reason, &changed, err) ||
            !add_row(call, id, rows, err))
            return false;
        json_object_set_new(json_array_get(rows, i), "changed", json_boolean(changed));
    }
    call->reply =
        call->path_key ? json_incref(json_array_get(rows, 0)) : json_pack("{sO}", "rows", rows);
    return true;
}

bool devices_revoke(struct call *call, struct error *err)
{
    return change_devices(call, DEVICE_REVOKE, err);
}

bool devices_hold(struct call *call, struct error *err)
{
    return change_devices(call, DEVICE_HOLD, err);
}

bool devices_release(struct call *call, struct error *err)
{
    return change_devices(call, DEVICE_RELEASE, err);
}
