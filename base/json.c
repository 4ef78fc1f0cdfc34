#include "base/json.h"

#include "base/clock.h"
#include "base/text.h"

void json_release(json_t **value)
{
    json_decref(*value);
    *value = NULL;
}

void json_keep(json_t **slot, json_t *value)
{
    json_incref(value);
    json_decref(*slot);
    *slot = value;
}

const char *json_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

int64_t json_number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

int64_t json_time(const json_t *object, const char *key)
{
    int64_t time = 0;
    return clock_parse_rfc3339(json_text(object, key), &time) ? time : 0;
}

bool json_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

json_t *json_from_text(const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    if (value)
        return value;
    AUTO_FREE char *repaired = text_repair(text);
    return json_string(repaired);
}

json_t *json_from_time(int64_t time)
{
    return time ? json_string(clock_rfc3339(time).text) : json_null();
}

json_t *json_from_texts(const struct strlist *texts)
{
    json_t *list = json_array();
    for (size_t i = 0; i < texts->count; i++)
        json_array_append_new(list, json_from_text(texts->items[i]));
    return list;
}

void json_set_text(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key, json_from_text(text));
}

void json_set_nonempty(json_t *object, const char *key, const char *text)
{
    json_set_text(object, key, text && *text ? text : NULL);
}

static char *encode(const json_t *value, size_t flags)
{
    char *text = json_dumps(value, flags | JSON_ENCODE_ANY);
    if (!text)
        fatal("cannot encode JSON");
    return text;
}

char *json_encode(const json_t *value)
{
    return encode(value, JSON_COMPACT);
}

char *json_encode_safe(const json_t *value, bool indented)
{
    AUTO_FREE char *encoded = encode(value, indented ? JSON_INDENT(2) : JSON_COMPACT);
    struct buf safe = {0};
    for (const char *rest = encoded; *rest;) {
        const int32_t character = text_next(&rest);
        const unsigned code = (unsigned)character;
        if (character == '\n' || !text_is_unsafe(character))
            text_add_character(&safe, character);
        else if (code <= 0xffff)
            buf_printf(&safe, "\\u%04x", code);
        else
            buf_printf(&safe, "\\u%04x\\u%04x", 0xd7c0 + (code >> 10), 0xdc00 + (code & 0x3ff));
    }
    return buf_take(&safe);
}

static char *display_scalar(const json_t *value)
{
    if (!value || json_is_null(value))
        return xstrdup("");
    return json_is_string(value) ? xstrdup(json_string_value(value)) : json_encode(value);
}

static char *display_list(const json_t *value)
{
    if (!json_is_array(value))
        return display_scalar(value);
    struct buf text = {0};
    for (size_t i = 0; i < json_array_size(value); i++) {
        AUTO_FREE char *item = display_scalar(json_array_get(value, i));
        buf_join(&text, ", ", item);
    }
    return buf_take(&text);
}

char *json_display(const json_t *value)
{
    if (!json_is_object(value))
        return display_list(value);
    struct buf text = {0};
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach ((json_t *)value, key, member) {
        AUTO_FREE char *shown = display_list(member);
        buf_join(&text, "  ", key);
        buf_printf(&text, "=%s", shown);
    }
    return buf_take(&text);
}
