#include "base/config.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/tabular/input.h"
#include "base/text.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\f\v"
#define NO_BREAK_SPACE "\xc2\xa0" /* a no-break space, as in text copied from a web page */
#define QUOTES "\"'"

/* Room for a value of any kind, outside a settings struct. */
union value {
    char *text;
    bool on;
    int64_t number;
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

static bool set_value(const struct config_key *key, void *member, const char *text,
                      struct error *err)
{
    text = *text ? text : key->fallback;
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

static char *format_value(const struct config_key *key, const void *member)
{
    if (key->kind == CONFIG_TEXT)
        return xstrdup(*(char *const *)member ? *(char *const *)member : "");
    if (key->kind == CONFIG_SWITCH)
        return xstrdup(*(const bool *)member ? "on" : "off");
    const int64_t number = *(const int64_t *)member;
    return key->kind == CONFIG_SPAN ? xasprintf("%" PRId64 "s", number / SECOND)
                                    : xasprintf("%" PRId64, number);
}

/* The value as format_value would write it, or NULL if the key cannot have it. */
static char *normalised(const struct config_key *key, const char *text, struct error *err)
{
    union value value = {0};
    char *normal = set_value(key, &value, text, err) ? format_value(key, &value) : NULL;
    if (key->kind == CONFIG_TEXT)
        free(value.text);
    return normal;
}

static bool is_valid(const struct config_key *key, const char *text)
{
    AUTO_ERROR struct error why = {0};
    AUTO_WIPE char *normal = normalised(key, text, &why);
    return normal != NULL;
}

/* A line ends with LF, CRLF or CR. */
static void split_lines(struct strlist *lines, const char *text)
{
    while (*text) {
        const size_t length = strcspn(text, "\r\n");
        strlist_own(lines, xstrndup(text, length));
        text += length;
        text += *text == '\r';
        text += *text == '\n';
    }
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

/* The bytes of the blank that the text starts with, or 0. */
static size_t blank_at(const char *text)
{
    return text_starts_with(text, NO_BREAK_SPACE) ? 2 : is_one_of(*text, BLANKS);
}

/* The same for the blank that the text from start to end ends with. */
static size_t blank_before(const char *start, const char *end)
{
    if (end - start >= 2 && blank_at(end - 2) == 2)
        return 2;
    return end > start && is_one_of(end[-1], BLANKS);
}

static const char *skip_blanks(const char *text)
{
    while (blank_at(text))
        text += blank_at(text);
    return text;
}

/* A copy of the text from start to end, without blanks at either side. */
static char *trimmed(const char *start, const char *end)
{
    while (blank_before(start, end))
        end -= blank_before(start, end);
    start = start < end ? skip_blanks(start) : end;
    return xstrndup(start, (size_t)(end - start));
}

static bool is_blank_or_comment(const char *text)
{
    text = skip_blanks(text);
    return !*text || is_one_of(*text, "#;");
}

/* The name in `name = value` or `name: value`, with *rest set to what follows the sign. NULL for
 * any other line. A name has no blanks: with its = left out, a line would have its value in the
 * name, and that may be a secret. */
static char *split_setting(const char *line, const char **rest)
{
    const char *name = skip_blanks(line);
    size_t length = 0;
    while (name[length] && !is_one_of(name[length], "=:") && !blank_at(name + length))
        length++;
    const char *sign = skip_blanks(name + length);
    if (is_blank_or_comment(line) || length == 0 || !is_one_of(*sign, "=:"))
        return NULL;
    *rest = sign + 1;
    return xstrndup(name, length);
}

/* What stands between quotes, if only a comment follows them. NULL for any other text. */
static char *unquote(const char *text)
{
    const char *close = is_one_of(*text, QUOTES) ? strchr(text + 1, *text) : NULL;
    const bool is_last =
        close && (!close[1] || (blank_at(close + 1) && is_blank_or_comment(close + 1)));
    return is_last ? xstrndup(text + 1, (size_t)(close - text) - 1) : NULL;
}

/* The first `mark` that follows a blank, or else the end of the text. */
static const char *find_comment(const char *text, char mark)
{
    const char *at = text;
    while (*at && !(*at == mark && blank_before(text, at)))
        at++;
    return at;
}

/* Whether the text is the path of a file that exists, as the settings file at `path` means it. */
static bool names_a_file(const char *path, const char *text)
{
    AUTO_FREE char *copy = xstrdup(path);
    const char *home = text_starts_with(text, "~/") ? getenv("HOME") : NULL;
    AUTO_FREE char *named = home ? path_join(home, text + 2) : path_from(dirname(copy), text);
    return *text && file_exists(named);
}

static char *refuse_mark(const struct config_key *key, char mark, struct error *err)
{
    error_set(err, ERROR_FAILED, "the %c may start a comment, or be part of the value of %s", mark,
              key->name);
    error_set_next(err, "Put the value in quotes: %s = \"value\" %c comment", key->name, mark);
    return NULL;
}

/* Decides about a # that follows a blank in `text`, which is trimmed. It starts a comment if the
 * key cannot hold it. A name, a path or a secret can, and cutting one short in silence would be
 * as wrong as keeping a comment, so the line is refused unless something settles it. */
static char *without_hash_comment(const struct config_key *key, const char *path, const char *text,
                                  struct error *err)
{
    const bool is_only_comment = *text == '#' && (!text[1] || blank_at(text + 1));
    if (*text == '#' && !is_valid(key, text))
        return xstrdup("");
    const char *hash = is_only_comment ? text : find_comment(text, '#');
    if (!*hash)
        return xstrdup(text);
    AUTO_FREE char *before = trimmed(text, hash);
    if (!is_valid(key, text))
        return string_take(&before);
    if (names_a_file(path, text))
        return xstrdup(text);
    if (names_a_file(path, before))
        return string_take(&before);
    while (*hash && is_one_of(hash[1], "0123456789")) /* as in "Lab #2" */
        hash = find_comment(hash, '#');
    return *hash ? refuse_mark(key, '#', err) : xstrdup(text);
}

/* The value in `rest`, which follows the = of a line of the file at `path`. */
static char *read_value(const struct config_key *key, const char *path, const char *rest,
                        struct error *err)
{
    const char *start = skip_blanks(rest);
    char *quoted = key->is_command ? NULL : unquote(start);
    if (quoted)
        return quoted;
    const char *end = find_comment(rest, ';');
    if (end == start && *end && end[1] && !blank_at(end + 1) && is_valid(key, start))
        return refuse_mark(key, ';', err);
    AUTO_WIPE char *text = trimmed(rest, end);
    return key->is_command ? string_take(&text) : without_hash_comment(key, path, text, err);
}

static const struct config_key *find_key(const struct config_key *keys, const char *name,
                                         struct error *err)
{
    for (const struct config_key *key = keys; key->name; key++)
        if (text_equal(key->name, name))
            return key;
    AUTO_BUF struct buf known = {0};
    for (const struct config_key *key = keys; key->name; key++)
        buf_join(&known, ", ", key->name);
    error_set(err, ERROR_FAILED, "unknown key \"%s\"", name);
    error_set_next(err, "The keys are: %s.", buf_text(&known));
    return NULL;
}

struct reading {
    const struct config_key *keys;
    const char *path;
    char *settings;
    char *section; /* no key is in one, but it explains why the keys under it are unknown */
    struct strlist seen;
};

static bool read_line(struct reading *reading, const char *line, struct error *err)
{
    line = skip_blanks(line);
    if (is_blank_or_comment(line))
        return true;
    if (*line == '[' && strchr(line, ']')) {
        free(reading->section);
        reading->section = xasprintf("%.*s.", (int)strcspn(line + 1, "]"), line + 1);
        return true;
    }
    const char *rest = NULL;
    AUTO_FREE char *written = split_setting(line, &rest);
    if (!written) {
        error_set(err, ERROR_FAILED, "this is not a setting");
        return advise(err, "Write key = value, or start a comment with #.");
    }
    AUTO_FREE char *name = xasprintf("%s%s", reading->section ? reading->section : "", written);
    if (strlist_has(&reading->seen, name)) {
        error_set(err, ERROR_FAILED, "%s is set twice", name);
        return advise(err, "Keep one of the two lines.");
    }
    strlist_add(&reading->seen, name);
    const struct config_key *key = find_key(reading->keys, name, err);
    AUTO_WIPE char *value = key ? read_value(key, reading->path, rest, err) : NULL;
    return value && set_value(key, reading->settings + key->offset, value, err);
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

bool config_load(const struct config_key *keys, const char *path, void *settings, struct error *err)
{
    for (const struct config_key *key = keys; key->name; key++)
        if (!set_value(key, (char *)settings + key->offset, "", err))
            return false;
    AUTO_WIPE char *text = input_read_text(path, err);
    if (!text)
        return false;

    AUTO_STRLIST struct strlist lines = {0};
    split_lines(&lines, text);
    struct reading reading = {keys, path, .settings = settings};
    size_t done = 0;
    while (done < lines.count && read_line(&reading, lines.items[done], err))
        done++;
    free(reading.section);
    strlist_free(&reading.seen);
    if (done == lines.count)
        return check_required(keys, path, settings, err);
    err->code = ERROR_FAILED;
    error_prefix(err, "%s:%zu", path, done + 1);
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

/* The number of the line that sets the key, or 0 if the lines leave it at its default. */
static size_t line_of(const struct strlist *lines, const char *name)
{
    for (size_t i = 0; i < lines->count; i++) {
        const char *rest = NULL;
        AUTO_FREE char *written = split_setting(lines->items[i], &rest);
        if (text_equal(written, name) && *skip_blanks(rest))
            return i + 1;
    }
    return 0;
}

/* The file is read again, so that settings need not store their line numbers. */
bool config_blame(struct error *err, const char *path, const char *names)
{
    if (!path)
        return false;
    AUTO_ERROR struct error gone_since = {0};
    AUTO_WIPE char *text = file_is_ordinary(path) ? input_read_text(path, &gone_since) : NULL;
    AUTO_STRLIST struct strlist lines = {0};
    split_lines(&lines, text ? text : "");
    AUTO_STRLIST struct strlist keys = {0};
    strlist_split(&keys, names, " ");
    AUTO_BUF struct buf place = {0};
    AUTO_BUF struct buf others = {0};
    for (size_t i = 0; i < keys.count; i++) {
        const size_t line = line_of(&lines, keys.items[i]);
        if (line && !place.length)
            buf_printf(&place, ":%zu", line);
        else if (line)
            buf_printf(&others, "%s%s is on line %zu", others.length ? ", " : " (", keys.items[i],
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

/* Whether `rest`, which follows a line's =, gives the key that formatted value. */
static bool reads_as(const struct config_key *key, const char *path, const char *rest,
                     const char *wanted)
{
    AUTO_ERROR struct error why = {0};
    AUTO_WIPE char *text = read_value(key, path, rest, &why);
    AUTO_WIPE char *found = text ? normalised(key, text, &why) : NULL;
    return text_equal(found, wanted);
}

/* The line that gives the key that value, with quotes if it needs them. */
static char *format_line(const struct config_key *key, const char *path, const char *value,
                         struct error *err)
{
    static const char *const quotes[] = {"", "\"", "'"};
    AUTO_WIPE char *normal = normalised(key, value, err);
    if (!normal)
        return NULL;
    for (size_t i = *find_comment(value, '#') ? 1 : 0; i < COUNT(quotes); i++) {
        AUTO_WIPE char *rest = xasprintf(" %s%s%s", quotes[i], value, quotes[i]);
        if (!strpbrk(value, "\r\n") && reads_as(key, path, rest, value))
            return xasprintf("%s =%s", key->name, rest);
    }
    error_set(err, ERROR_USAGE, "%s cannot hold that value of %s", path, key->name);
    error_set_next(err, "Use one that has no line break and no quotes.");
    return NULL;
}

/* Puts the value in the key's line, or else in place of its commented-out default, or else in a new
 * last line. */
static bool save_key(struct strlist *lines, const struct config_key *key, const char *path,
                     const char *value, struct error *err)
{
    AUTO_FREE char *commented = xasprintf("#%s = %s", key->name, key->fallback);
    char **place = NULL;
    const char *present = "";
    for (size_t i = 0; i < lines->count; i++) {
        const char *rest = NULL;
        AUTO_FREE char *name = split_setting(lines->items[i], &rest);
        if (text_equal(name, key->name)) {
            place = &lines->items[i];
            present = rest;
        } else if (!place && text_equal(lines->items[i], commented)) {
            place = &lines->items[i];
        }
    }
    if (reads_as(key, path, present, value))
        return true;
    AUTO_WIPE char *line = format_line(key, path, value, err);
    if (line && place)
        string_set(place, line);
    else if (line)
        strlist_add(lines, line);
    return line != NULL;
}

/* Whether loading would accept the file, which is tried on settings of its own. */
static bool is_loadable(const struct config_key *keys, const char *path)
{
    size_t size = 0;
    for (const struct config_key *key = keys; key->name; key++)
        size = GREATER(size, key->offset);
    AUTO_FREE char *settings = xcalloc(size + sizeof(union value), 1);
    AUTO_ERROR struct error why = {0};
    const bool loaded = config_load(keys, path, settings, &why);
    config_free(keys, settings);
    return loaded;
}

bool config_save(const struct config_key *keys, const char *path, const void *settings, mode_t mode,
                 struct error *err)
{
    AUTO_WIPE char *before = file_is_ordinary(path) && is_loadable(keys, path)
                                 ? input_read_text(path, err)
                                 : xstrdup("");
    if (!before)
        return false;
    AUTO_STRLIST struct strlist lines = {0};
    split_lines(&lines, before);
    for (const struct config_key *key = keys; key->name; key++) {
        AUTO_WIPE char *value = format_value(key, (const char *)settings + key->offset);
        if (!save_key(&lines, key, path, value, err))
            return false;
    }
    AUTO_WIPE char *joined = strlist_join(&lines, "\n");
    AUTO_WIPE char *after = xasprintf("%s\n", joined);
    return file_write(path, after, mode, err);
}
