#include "base/tabular/objects.h"

#include "base/buf.h"

#include <inttypes.h>
#include <string.h>

/* Copies one value, a character at a time, with its numbers put in quotes. */
struct copier {
    struct buf text;
    bool python;
    int depth;
    char quote; /* that the current string began with */
    bool escaped;
    bool in_number;
};

static void copy_in_string(struct copier *copier, char c)
{
    if (copier->escaped) {
        buf_add(&copier->text, copier->python && c == '\'' ? "" : "\\");
        buf_add_char(&copier->text, (char)(copier->python && c == 'x' ? '\\' : c));
    } else if (c == copier->quote) {
        buf_add_char(&copier->text, '"');
        copier->quote = '\0';
    } else if (c != '\\') {
        buf_add_char(&copier->text, (char)(c == '"' ? '\'' : c));
    }
    copier->escaped = !copier->escaped && c == '\\';
}

static void copy(struct copier *copier, char c)
{
    if (copier->quote) {
        copy_in_string(copier, c);
        return;
    }
    const bool digit = c >= '0' && c <= '9';
    const bool numeric = digit || c == '-' || (copier->in_number && c && strchr(".eE+", c)) ||
                         (copier->python && ((c | ' ') >= 'a' && (c | ' ') <= 'z'));
    if (numeric != copier->in_number)
        buf_add_char(&copier->text, '"');
    copier->in_number = numeric;
    if (c == '"' || (c == '\'' && copier->python))
        copier->quote = c;
    copier->depth += (c == '{' || c == '[') - (c == '}' || c == ']');
    buf_add_char(&copier->text, (char)(copier->quote ? '"' : c));
}

json_t *objects_parse(const char *text)
{
    struct copier copier = {.python = true};
    while (*text)
        copy(&copier, *text++);
    json_t *value = json_loads(buf_text(&copier.text), 0, NULL);
    buf_free(&copier.text);
    return value;
}

static bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

bool objects_start(struct piece text)
{
    bool opened = false;
    for (size_t i = 0; i < text.length; i++) {
        const char c = text.bytes[i];
        if (c == '[' && !opened)
            opened = true;
        else if (!is_space(c))
            return c == '{' || (opened && c == ']');
    }
    return false;
}

bool objects_blame(const struct objects *objects, struct error *err)
{
    error_prefix(err, "%s, line %" PRId64, input_name(objects->input), objects->line);
    return false;
}

static bool pass_between(struct objects *objects, char c, struct error *err)
{
    objects->line = objects->lines_done + 1;
    if (c == (objects->in_array ? ']' : '['))
        objects->in_array = !objects->in_array;
    else if (c != '{' && c != ',' && !is_space(c))
        return fail(err, ERROR_FAILED, "a row should start here, with {") ||
               objects_blame(objects, err);
    return true;
}

static bool refuse_size(const struct objects *objects, struct error *err)
{
    error_set(err, ERROR_FAILED, "the object is larger than %d MiB", INPUT_RECORD_MAX_BYTES >> 20);
    error_set_next(err, "Give each row an object of its own, or look there for a quote or bracket "
                        "that is never closed.");
    return objects_blame(objects, err);
}

/* Leaves the copier empty at the end of the file. */
static bool copy_object(struct objects *objects, struct copier *copier, struct error *err)
{
    for (struct piece text;;) {
        if (!input_peek(objects->input, 1, &text, err))
            return false;
        if (text.length == 0 && !copier->depth && !objects->in_array)
            return true;
        if (text.length == 0)
            break;
        for (size_t i = 0; i < text.length; i++) {
            const char c = text.bytes[i];
            if (!copier->depth && !pass_between(objects, c, err))
                return false;
            objects->lines_done += c == '\n';
            if (!copier->depth && c != '{')
                continue;
            copy(copier, c);
            if (copier->text.length > INPUT_RECORD_MAX_BYTES)
                return refuse_size(objects, err);
            if (!copier->depth) {
                input_skip(objects->input, i + 1);
                return true;
            }
        }
        input_skip(objects->input, text.length);
    }
    error_set(err, ERROR_FAILED, "the JSON that is open here never closes");
    error_set_next(err, "The file may be cut short. Export it again.");
    return objects_blame(objects, err);
}

enum next_record objects_next(struct objects *objects, json_t **object, struct error *err)
{
    struct copier copier = {0};
    const bool copied = copy_object(objects, &copier, err);
    AUTO_BUF struct buf text = copier.text;
    if (!copied || text.length == 0)
        return copied ? RECORD_END : RECORD_FAILED;
    json_error_t fault;
    *object = json_loadb(text.data, text.length, JSON_REJECT_DUPLICATES, &fault);
    if (*object)
        return RECORD_READ;
    objects->line += fault.line - 1;
    error_set(err, ERROR_FAILED, "this is not JSON: %s", fault.text);
    objects_blame(objects, err);
    return RECORD_FAILED;
}
