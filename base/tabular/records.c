#include "base/tabular/records.h"

#include "base/fold.h"
#include "base/tabular/cells.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ABSENT SIZE_MAX

struct records {
    struct input *input;
    const struct layout *layout;
    size_t layout_index;
    struct cells row;
    struct strlist header;
    struct strlist titles; /* key, value, key, value */
    size_t *positions;     /* by column */
};

/* How well a row does as a header. */
struct candidate {
    char separator;
    int64_t line;
    size_t layout;
    size_t found;
    const char *lacking; /* the names of a required heading, or NULL */
};

char *records_name_key(const char *name)
{
    AUTO_FREE char *folded = fold(name);
    char *note = strrchr(folded, '(');
    if (note && note > folded && folded[strlen(folded) - 1] == ')')
        *note = '\0';
    struct buf key = {0};
    for (const char *c = folded; *c; c++)
        if ((unsigned char)*c >= 0x80 || (*c >= 'a' && *c <= 'z') || (*c >= '0' && *c <= '9'))
            buf_add_char(&key, *c);
    return buf_take(&key);
}

/* The first of the keys, taking every `stride`th, that is the best of the names there. */
static size_t find_name(const struct strlist *keys, size_t stride, const char *names)
{
    AUTO_STRLIST struct strlist spellings = {0};
    strlist_split(&spellings, names ? names : "", "|");
    for (size_t i = 0; i < spellings.count; i++) {
        AUTO_FREE char *key = records_name_key(spellings.items[i]);
        for (size_t at = 0; at < keys->count; at += stride)
            if (text_equal(keys->items[at], key))
                return at;
    }
    return ABSENT;
}

static struct strlist keys_of(const struct cells *row)
{
    struct strlist keys = {0};
    for (size_t i = 0; i < row->filled; i++)
        strlist_own(&keys, records_name_key(cells_at(row, i)));
    return keys;
}

static void weigh_row(const struct cells *row, char separator, const struct layout *layouts,
                      size_t count, struct candidate *best)
{
    AUTO_STRLIST struct strlist keys = keys_of(row);
    for (size_t i = 0; i < count; i++) {
        struct candidate this = {.separator = separator, .line = row->line, .layout = i};
        for (size_t column = 0; column < layouts[i].count; column++) {
            const struct heading *heading = &layouts[i].headings[column];
            if (find_name(&keys, 1, heading->names) != ABSENT)
                this.found++;
            else if (heading->required && !this.lacking)
                this.lacking = heading->names;
        }
        const bool have_header = best->found && !best->lacking;
        if (this.lacking ? !have_header && this.found > best->found
                         : !have_header || this.found > best->found)
            *best = this;
        if (!this.lacking)
            return;
    }
}

/* Only the header tells the separator for certain: a title or a decimal comma would fool a
 * count. */
static struct candidate find_header(struct piece start, const struct layout *layouts, size_t count)
{
    struct candidate best = {0};
    for (const char *separator = ",;\t"; *separator; separator++) {
        AUTO_ERROR struct error ignored = {0};
        struct cells row;
        cells_init(&row, *separator);
        struct piece text = start;
        for (bool more = true; more && row.line < HEADER_WITHIN_LINES;) {
            more = text.length > 0;
            if (!cells_feed(&row, &text, &ignored))
                break;
            if (row.complete && row.filled)
                weigh_row(&row, *separator, layouts, count, &best);
            more = more && (!row.complete || best.lacking || !best.found || row.line < best.line);
        }
        cells_free(&row);
    }
    return best;
}

static bool explain_no_header(const struct input *input, struct piece start,
                              const struct candidate *best, struct error *err)
{
    const char *name = input_name(input);
    if (start.length == 0)
        return fail(err, ERROR_FAILED, "%s is empty", name);
    if (memchr(start.bytes, '\0', start.length)) {
        error_set(err, ERROR_FAILED, "%s is not UTF-8 text", name);
        return advise(err, "Save it as CSV UTF-8.");
    }
    if (best->found)
        error_set(err, ERROR_FAILED, "%s, line %" PRId64 ": the header has no column '%.*s'", name,
                  best->line, (int)strcspn(best->lacking, "|"), best->lacking);
    else
        error_set(err, ERROR_FAILED, "%s has no header row with columns that are known", name);
    return advise(err, "Name the columns in a row above the data.");
}

static enum next_record read_row(struct records *records, struct error *err)
{
    struct cells *row = &records->row;
    for (;;) {
        struct piece text;
        if (!input_peek(records->input, 1, &text, err))
            return RECORD_FAILED;
        const size_t offered = text.length;
        if (!cells_feed(row, &text, err)) {
            records_blame(records, err);
            return RECORD_FAILED;
        }
        input_skip(records->input, offered - text.length);
        if (row->complete && row->filled)
            return RECORD_READ;
        if (offered == 0)
            return RECORD_END;
    }
}

static bool read_header(struct records *records, int64_t line, struct error *err)
{
    const struct cells *row = &records->row;
    enum next_record next;
    while ((next = read_row(records, err)) == RECORD_READ && row->line < line) {
        strlist_own(&records->titles, records_name_key(cells_at(row, 0)));
        strlist_add(&records->titles, cells_at(row, 1));
    }
    if (next == RECORD_FAILED)
        return false;
    for (size_t i = 0; i < row->filled; i++)
        strlist_add(&records->header, cells_at(row, i));

    AUTO_STRLIST struct strlist keys = keys_of(row);
    for (size_t column = 0; column < records->layout->count; column++) {
        const size_t at = find_name(&keys, 1, records->layout->headings[column].names);
        records->positions[column] = at;
        for (size_t other = 0; at != ABSENT && other < keys.count; other++) {
            if (other == at || !text_equal(keys.items[other], keys.items[at]))
                continue;
            error_set(err, ERROR_FAILED, "columns %zu and %zu are both '%s'", at + 1, other + 1,
                      cells_at(row, at));
            error_set_next(err, "Remove or rename the one that is not meant.");
            return records_blame(records, err);
        }
    }
    cells_be_strict(&records->row);
    return true;
}

struct records *records_open(struct input *input, const struct layout *layouts, size_t count,
                             struct error *err)
{
    struct piece start;
    if (!input_peek(input, HEADER_WITHIN_BYTES, &start, err))
        return NULL;
    const struct candidate header = find_header(start, layouts, count);
    if (!header.found || header.lacking) {
        explain_no_header(input, start, &header, err);
        return NULL;
    }
    struct records *records = xcalloc(1, sizeof *records);
    records->input = input;
    records->layout_index = header.layout;
    records->layout = &layouts[header.layout];
    records->positions = xcalloc(records->layout->count, sizeof *records->positions);
    cells_init(&records->row, header.separator);
    if (read_header(records, header.line, err))
        return records;
    records_close(records);
    return NULL;
}

void records_close(struct records *records)
{
    if (!records)
        return;
    cells_free(&records->row);
    strlist_free(&records->header);
    strlist_free(&records->titles);
    free(records->positions);
    free(records);
}

size_t records_layout(const struct records *records)
{
    return records->layout_index;
}

char records_separator(const struct records *records)
{
    return (char)records->row.parser.delim_char;
}

const char *records_heading(const struct records *records, size_t column)
{
    const size_t at = records->positions[column];
    return at == ABSENT ? NULL : records->header.items[at];
}

const char *records_title(const struct records *records, const char *names)
{
    const size_t at = find_name(&records->titles, 2, names);
    return at == ABSENT ? NULL : records->titles.items[at + 1];
}

/* Files joined with cat repeat their header, perhaps behind a byte order mark. */
static bool repeats_header(const struct records *records)
{
    for (size_t i = 0; i < records->header.count; i++) {
        const char *cell = cells_at(&records->row, i);
        if (i == 0 && text_starts_with(cell, "\xef\xbb\xbf"))
            cell += 3;
        if (!text_equal(cell, records->header.items[i]))
            return false;
    }
    return true;
}

static bool check_row(const struct records *records, struct error *err)
{
    if (records->row.filled > records->header.count) {
        error_set(err, ERROR_FAILED, "the row has %zu cells, but the header names %zu",
                  records->row.filled, records->header.count);
        return advise(err, "Name every column, and put quotes around a cell that holds '%c'.",
                      records_separator(records));
    }
    for (size_t column = 0; column < records->layout->count; column++) {
        if (text_is_utf8(records_cell(records, column)))
            continue;
        error_set(err, ERROR_FAILED, "'%s' is not UTF-8", records_cell(records, column));
        return advise(err, "Save the file as CSV UTF-8.");
    }
    return true;
}

enum next_record records_next(struct records *records, struct error *err)
{
    enum next_record next;
    do
        next = read_row(records, err);
    while (next == RECORD_READ && repeats_header(records));
    if (next != RECORD_READ || check_row(records, err))
        return next;
    records_blame(records, err);
    return RECORD_FAILED;
}

const char *records_cell(const struct records *records, size_t column)
{
    return cells_at(&records->row, records->positions[column]);
}

size_t records_width(const struct records *records)
{
    return records->row.filled;
}

const char *records_cell_at(const struct records *records, size_t position)
{
    return cells_at(&records->row, position);
}

bool records_row_is_short(const struct records *records)
{
    return records->row.count < records->header.count;
}

int64_t records_line(const struct records *records)
{
    return records->row.line;
}

bool records_blame(const struct records *records, struct error *err)
{
    error_prefix(err, "%s, line %" PRId64, input_name(records->input), records_line(records));
    return false;
}
