#include "portal/dispatch/call.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

#define SEE_API "docs/openapi.yaml describes each request."

void call_free(struct call *call)
{
    free(call->peer.id);
    X509_free(call->peer.certificate);
    free(call->address);
    free(call->path_key);
    json_decref(call->query);
    string_wipe(&call->raw_body);
    json_decref(call->body);
    free(call->idempotency_key);
    free(call->last_event_id);
    holder_free(&call->holder);
    json_decref(call->reply);
    json_decref(call->outside.result);
    error_clear(&call->outside.error);
    json_decref(call->notes);
    buf_free(&call->stream.text);
    *call = (struct call){0};
}

static const char *checked_text(const json_t *value, const char *key, size_t max_bytes,
                                struct error *err)
{
    if (!json_is_string(value)) {
        error_set(err, ERROR_USAGE, "\"%s\" must hold text", key);
        error_set_next(err, SEE_API);
        return NULL;
    }
    if (json_string_length(value) > max_bytes) {
        error_set(err, ERROR_USAGE, "the %s is longer than %zu bytes", key, max_bytes);
        error_set_next(err, "Shorten it.");
        return NULL;
    }
    return json_string_value(value);
}

const char *call_text(const struct call *call, const char *key, enum presence presence,
                      size_t max_bytes, struct error *err)
{
    const json_t *value = json_object_get(call->body, key);
    const char *text =
        !value || json_is_null(value) ? "" : checked_text(value, key, max_bytes, err);
    if (text && !*text && presence == REQUIRED) {
        error_set(err, ERROR_USAGE, "the %s is missing", key);
        error_set_next(err, SEE_API);
        return NULL;
    }
    return text;
}

const char *call_choice(const struct call *call, const char *key, const struct resource *resource,
                        struct error *err)
{
    AUTO_BUF struct buf known = {0};
    for (const char *const *choice = resource_field(resource, key)->choices; *choice; choice++) {
        if (text_equal(*choice, json_text(call->body, key)))
            return *choice;
        buf_join(&known, ", ", *choice);
    }
    error_set(err, ERROR_USAGE, "\"%s\" must be one of: %s", key, buf_text(&known));
    error_set_next(err, SEE_API);
    return NULL;
}

const json_t *call_texts(struct call *call, const char *key, enum presence presence,
                         size_t max_count, struct error *err)
{
    if (!json_object_get(call->body, key))
        json_object_set_new(call->body, key, json_array());
    const json_t *list = json_object_get(call->body, key);
    const size_t least = presence == REQUIRED;
    if (!json_is_array(list) || json_array_size(list) < least ||
        json_array_size(list) > max_count) {
        error_set(err, ERROR_USAGE, "\"%s\" must be a list of %zu to %zu texts", key, least,
                  max_count);
        error_set_next(err, SEE_API);
        return NULL;
    }
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!checked_text(json_array_get(list, i), key, NAME_MAX_BYTES, err))
            return NULL;
    return list;
}

const char *call_parameter(const struct call *call, const char *name)
{
    return json_string_value(json_object_get(call->query, name));
}

bool call_number(const struct call *call, const char *name, int64_t least, int64_t most,
                 int64_t *number, struct error *err)
{
    const char *text = call_parameter(call, name);
    if (!text || (text_to_number(text, number) && *number >= least && *number <= most))
        return true;
    error_set(err, ERROR_USAGE, "%s cannot be \"%s\"", name, text);
    return advise(err, "Give a whole number from %" PRId64 " to %" PRId64 ".", least, most);
}
