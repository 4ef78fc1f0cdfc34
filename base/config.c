#include "base/config.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <ini.h>
#include <inttypes.h>
#include <string.h>

struct reading {
    const struct config_key *keys;
    char *settings;
    const char *rest;
    int line;
    struct strlist seen;
    struct error *err;
};

static bool set_number(const struct config_key *key, int64_t *member, const char *text,
                       struct error *err)
{
    const bool span = key->kind == CONFIG_SPAN;
    const bool has_unit = span && !text_equal(text, "0");
    if ((has_unit ? clock_parse_span(text, member) : text_to_number(text, member)) &&
        *member >= key->least && *member <= key->most)
        return true;
    error_set(err, ERROR_FAILED, "%s cannot be \"%s\"", key->name, text);
    if (span)
        return advise(err, "Give a number with a unit (s, m, h or d), from %s to %s.",
                      clock_span_short(key->least).text, clock_span_short(key->most).text);
    return advise(err, "Give a number from %" PRId64 " to %" PRId64 ".", key->least, key->most);
}

static bool set_value(const struct config_key *key, char *settings, const char *text,
                      struct error *err)
{
    void *member = settings + key->offset;
    AUTO_STRLIST struct strlist choices = {0};
    strlist_split(&choices,
                  key->kind == CONFIG_SWITCH ? "on off"
                  : key->choices             ? key->choices
                                             : "",
                  " ");
    if (choices.count && !strlist_has(&choices, text)) {
        AUTO_FREE char *list = strlist_join(&choices, ", ");
        error_set(err, ERROR_FAILED, "%s cannot be \"%s\"", key->name, text);
        return advise(err, "It can be: %s.", list);
    }
    if (key->kind == CONFIG_SWITCH) {
        *(bool *)member = text_equal(text, "on");
        return true;
    }
    if (key->kind != CONFIG_TEXT)
        return set_number(key, member, text, err);
    string_set(member, text);
    return !*text || !key->check || key->check(text, err);
}

static bool refuse_line(struct error *err)
{
    error_set(err, ERROR_FAILED, "this is not a setting");
    return advise(err, "Write key = value, or start a comment with #.");
}

static bool set_named(struct reading *reading, const char *name, const char *value)
{
    /* With its = left out, a line has its value in the name, and that may be a secret. */
    if (strpbrk(name, " \t"))
        return refuse_line(reading->err);
    if (strlist_has(&reading->seen, name)) {
        error_set(reading->err, ERROR_FAILED, "%s is set twice", name);
        return advise(reading->err, "Keep one of the two lines.");
    }
    strlist_add(&reading->seen, name);
    AUTO_BUF struct buf known = {0};
    for (const struct config_key *key = reading->keys; key->name; key++) {
        if (text_equal(key->name, name))
            return set_value(key, reading->settings, *value ? value : key->fallback, reading->err);
        buf_join(&known, ", ", key->name);
    }
    error_set(reading->err, ERROR_FAILED, "unknown key \"%s\"", name);
    return advise(reading->err, "The keys are: %s.", buf_text(&known));
}

static int on_setting(void *context, const char *section, const char *name, const char *value)
{
    AUTO_FREE char *full_name = xasprintf("%s%s%s", section, *section ? "." : "", name);
    return set_named(context, full_name, value ? value : "");
}

/* inih would split a long line in silence, and take an indented one as the rest of the one above.
 * Reading stops at the first error, so that `line` names it. */
static char *next_line(char *line, int size, void *context)
{
    struct reading *reading = context;
    if (!*reading->rest || reading->err->code != ERROR_NONE)
        return NULL;
    reading->line++;
    reading->rest += strspn(reading->rest, " \t");
    const size_t length = strcspn(reading->rest, "\n");
    const size_t kept = *reading->rest == '#' ? 0 : length;
    if (kept >= (size_t)size - 1) {
        error_set(reading->err, ERROR_FAILED, "the line is longer than %d bytes", size - 2);
        error_set_next(reading->err, "Shorten it.");
        return NULL;
    }
    memcpy(line, reading->rest, kept);
    line[kept] = '\0';
    reading->rest += length + (reading->rest[length] == '\n');
    return line;
}

static bool check_required(const struct config_key *keys, const char *path, const char *settings,
                           struct error *err)
{
    for (const struct config_key *key = keys; key->name; key++) {
        char *const *text = (const void *)(settings + key->offset);
        if (key->required && !**text) {
            error_set(err, ERROR_FAILED, "%s does not set %s", path, key->name);
            return advise(err, "Add a line %s = ... %s", key->name, key->help);
        }
    }
    return true;
}

static const char *past_byte_order_mark(const char *text)
{
    return text + (text_starts_with(text, "\xef\xbb\xbf") ? 3 : 0);
}

bool config_load(const struct config_key *keys, const char *path, void *settings, struct error *err)
{
    for (const struct config_key *key = keys; key->name; key++)
        if (!set_value(key, settings, key->fallback, err))
            return false;
    AUTO_FREE char *text = file_read(path, err);
    if (!text)
        return false;

    struct reading reading = {keys, settings, past_byte_order_mark(text), .err = err};
    const int bad_line = ini_parse_stream(next_line, &reading, on_setting, &reading);
    strlist_free(&reading.seen);
    if (bad_line > 0 && (err->code == ERROR_NONE || bad_line < reading.line)) {
        refuse_line(err);
        reading.line = bad_line;
    }
    if (err->code == ERROR_NONE)
        return check_required(keys, path, settings, err);
    err->code = ERROR_FAILED;
    error_prefix(err, "%s:%d", path, reading.line);
    return false;
}

void config_free(const struct config_key *keys, void *settings)
{
    for (const struct config_key *key = keys; key->name; key++) {
        void *member = (char *)settings + key->offset;
        if (key->kind == CONFIG_TEXT)
            string_release(member);
    }
}

struct search {
    struct reading reading;
    const char *name;
    int line;
};

static int on_searched_setting(void *context, UNUSED const char *section, const char *name,
                               const char *value)
{
    struct search *search = context;
    if (text_equal(name, search->name) && value && *value)
        search->line = search->reading.line;
    return true;
}

/* 0 if the text leaves that key at its default. */
static int line_of(const char *text, const char *name)
{
    AUTO_ERROR struct error changed_since = {0};
    struct search search = {{.rest = past_byte_order_mark(text), .err = &changed_since},
                            .name = name};
    ini_parse_stream(next_line, &search.reading, on_searched_setting, &search);
    return search.line;
}

/* The file is read again, so that settings need not carry their lines about. */
bool config_blame(struct error *err, const char *path, const char *names)
{
    if (!path)
        return false;
    AUTO_ERROR struct error gone_since = {0};
    AUTO_WIPE char *text = file_is_ordinary(path) ? file_read(path, &gone_since) : NULL;
    AUTO_STRLIST struct strlist keys = {0};
    strlist_split(&keys, names, " ");
    AUTO_BUF struct buf place = {0};
    AUTO_BUF struct buf others = {0};
    for (size_t i = 0; text && i < keys.count; i++) {
        const int line = line_of(text, keys.items[i]);
        if (line && !place.length)
            buf_printf(&place, ":%d", line);
        else if (line)
            buf_printf(&others, "%s%s is on line %d", others.length ? ", " : " (", keys.items[i],
                       line);
    }
    AUTO_FREE char *cause = err->cause;
    err->cause = xasprintf("%s%s: %s%s%s", path, buf_text(&place), cause, buf_text(&others),
                           others.length ? ")" : "");
    return false;
}

char *config_template(const struct config_key *keys)
{
    struct buf text = {0};
    for (const struct config_key *key = keys; key->name; key++)
        buf_printf(&text, "%s# %s\n#%s = %s\n", key == keys ? "" : "\n", key->help, key->name,
                   key->fallback);
    return buf_take(&text);
}
