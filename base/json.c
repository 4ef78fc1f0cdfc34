#include "base/json.h"

#include "base/clock.h"
#include "base/text.h"

#include <string.h>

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

/* Adds nothing, and is false, if the string needs an escape. */
static bool add_plain_string(struct buf *text, const char *string, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)string[i] < ' ' || string[i] == '"' || string[i] == '\\')
            return false;
    buf_add_char(text, '"');
    buf_add_bytes(text, string, length);
    buf_add_char(text, '"');
    return true;
}

static void add_value(struct buf *text, const json_t *value)
{
    const char *string = json_string_value(value);
    if (string && add_plain_string(text, string, json_string_length(value)))
        return;
    AUTO_FREE char *encoded = encode(value, JSON_COMPACT);
    buf_add(text, encoded);
}

static void add_object(struct buf *text, const json_t *object,
                       void (*add_member)(struct buf *text, const json_t *value))
{
    const size_t start = text->length;
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach ((json_t *)object, key, member) {
        buf_add_char(text, text->length == start ? '{' : ',');
        if (!add_plain_string(text, key, strlen(key))) {
            buf_truncate(text, start);
            break;
        }
        buf_add_char(text, ':');
        add_member(text, member);
    }
    if (text->length == start)
        add_value(text, object);
    else
        buf_add_char(text, '}');
}

static void add_flat_object(struct buf *text, const json_t *value)
{
    if (json_is_integer(value))
        buf_printf(text, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else
        add_object(text, value, add_value);
}

/* The same bytes as jansson gives. It takes several times as long over the usual case, two levels
 * of objects with strings that need no escapes, so it is left only the rest. */
char *json_encode(const json_t *value)
{
    struct buf text = {0};
    add_object(&text, value, add_flat_object);
    return buf_take(&text);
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
