#include "tests/support/calls.h"

static json_t *ask(struct caller *caller, const char *path, json_t *body, struct error *err)
{
    const struct api_request request = {path, site_keep(caller->site, body),
                                        .timeout = WAIT_TIMEOUT};
    return site_keep(caller->site, api_wait(caller->api, request, err));
}

json_t *call_post(struct caller *caller, const char *path, json_t *body)
{
    AUTO_ERROR struct error err = {0};
    json_t *reply = ask(caller, path, body, &err);
    if (!reply)
        fail_msg("%s: %s: %s", path, error_code_name(err.code), err.cause);
    return reply;
}

json_t *call_get(struct caller *caller, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *path = xvasprintf(format, arguments);
    va_end(arguments);
    return call_post(caller, path, NULL);
}

const char *call_outcome(struct caller *caller, const char *path, json_t *body)
{
    AUTO_ERROR struct error err = {0};
    if (ask(caller, path, body, &err))
        return "ok";
    AUTO_FREE char *sentence = error_sentence(&err);
    return site_text(caller->site, "%s: %s", error_code_name(err.code), sentence);
}

static json_t *get_filtered(struct caller *caller, const char *collection, const char *rest,
                            const char *filter)
{
    AUTO_BUF struct buf path = {0};
    buf_printf(&path, "/v1/%s%s", collection, rest);
    api_add_parameter(&path, "q", filter);
    return call_get(caller, "%s", buf_text(&path));
}

json_t *call_rows(struct caller *caller, const char *collection, const char *filter)
{
    return json_object_get(get_filtered(caller, collection, "?limit=1000", filter), "rows");
}

int64_t call_count(struct caller *caller, const char *collection, const char *filter)
{
    return json_number(get_filtered(caller, collection, "/count", filter), "matching");
}

const char *rows_column(struct site *site, const json_t *rows, const char *field)
{
    AUTO_BUF struct buf column = {0};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        AUTO_FREE char *cell = json_display(json_object_get(json_array_get(rows, i), field));
        buf_join(&column, " ", cell);
    }
    return site_text(site, "%s", buf_text(&column));
}

const char *device_route(const struct caller *device, const char *verb)
{
    return site_text(device->site, "/v1/devices/%s/%s", device->id, verb);
}

json_t *device_change(struct caller *by, const struct caller *device, const char *verb)
{
    return call_post(by, device_route(device, verb), json_object());
}

const char *device_status(const struct caller *device)
{
    return json_text(call_get(device->site->admin, "/v1/devices/%s", device->id), "status");
}
