#include "base/tabular/cells.h"

#include <stdlib.h>
#include <string.h>

enum {
    STRICT = CSV_STRICT | CSV_STRICT_FINI,
};

void cells_init(struct cells *cells, char separator)
{
    *cells = (struct cells){0};
    csv_init(&cells->parser, CSV_REPALL_NL);
    csv_set_delim(&cells->parser, (unsigned char)separator);
    csv_set_blk_size(&cells->parser, 1 << 14);
}

void cells_free(struct cells *cells)
{
    csv_free(&cells->parser);
    buf_free(&cells->text);
    free(cells->starts);
}

void cells_be_strict(struct cells *cells)
{
    csv_set_opts(&cells->parser, CSV_REPALL_NL | STRICT);
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/* No-break spaces come with text that was pasted from a web page. */
static struct piece trimmed(struct piece text)
{
    for (;;) {
        const char *end = text.bytes + text.length;
        if (text.length >= 1 && is_blank(text.bytes[0]))
            text = (struct piece){text.bytes + 1, text.length - 1};
        else if (text.length >= 1 && is_blank(end[-1]))
            text.length--;
        else if (text.length >= 2 && memcmp(text.bytes, "\xc2\xa0", 2) == 0)
            text = (struct piece){text.bytes + 2, text.length - 2};
        else if (text.length >= 2 && memcmp(end - 2, "\xc2\xa0", 2) == 0)
            text.length -= 2;
        else
            return text;
    }
}

static void on_cell(void *bytes, size_t length, void *context)
{
    struct cells *cells = context;
    if (cells->count == cells->capacity) {
        cells->capacity = GREATER(2 * cells->capacity, 64);
        cells->starts = xreallocarray(cells->starts, cells->capacity, sizeof *cells->starts);
    }
    cells->starts[cells->count++] = cells->text.length;
    const struct piece text = trimmed((struct piece){bytes ? bytes : "", length});
    if (text.length) {
        buf_add_bytes(&cells->text, text.bytes, text.length);
        cells->filled = cells->count;
    }
    buf_add_char(&cells->text, '\0');
}

static void on_row(UNUSED int terminator, void *context)
{
    ((struct cells *)context)->complete = true;
}

static bool unclosed(struct error *err)
{
    error_set(err, ERROR_FAILED, "a cell opens a quote and does not end with one");
    return advise(err, "Close the quote. Inside a quoted cell, write a quote twice.");
}

static bool parse(struct cells *cells, const char *bytes, size_t length, struct error *err)
{
    struct csv_parser *parser = &cells->parser;
    for (;;) {
        const size_t done = csv_parse(parser, bytes, length, on_cell, on_row, cells);
        if (done == length)
            return true;
        if (csv_error(parser) != CSV_EPARSE)
            fatal("out of memory");
        if (parser->quoted)
            return unclosed(err);
        /* A quote in the middle of a bare cell, as in 13" Air, can only be text. */
        csv_set_opts(parser, CSV_REPALL_NL);
        csv_parse(parser, bytes + done, 1, on_cell, on_row, cells);
        cells_be_strict(cells);
        bytes += done + 1;
        length -= done + 1;
    }
}

/* Up to and including the first line end of either kind. */
static size_t line_length(struct piece text)
{
    const char *feed = memchr(text.bytes, '\n', text.length);
    const size_t length = feed ? (size_t)(feed - text.bytes) + 1 : text.length;
    const char *ret = memchr(text.bytes, '\r', length);
    return ret ? (size_t)(ret - text.bytes) + 1 : length;
}

static bool feed_line(struct cells *cells, struct piece *text, struct error *err)
{
    const struct piece line = {text->bytes, line_length(*text)};
    *text = (struct piece){text->bytes + line.length, text->length - line.length};
    const char last = line.bytes[line.length - 1];
    if (last == '\r' || (last == '\n' && !(cells->after_return && line.length == 1)))
        cells->lines_done++;
    cells->after_return = last == '\r';

    if (memchr(line.bytes, '\0', line.length)) {
        error_set(err, ERROR_FAILED, "this is not text: it holds a zero byte");
        return advise(err, "Save the file as CSV UTF-8.");
    }
    cells->bytes += line.length;
    if (cells->bytes > INPUT_RECORD_MAX_BYTES) {
        error_set(err, ERROR_FAILED, "the row is longer than 1 MiB");
        return advise(err, "Look there for a quote that is never closed.");
    }
    return parse(cells, line.bytes, line.length, err);
}

bool cells_feed(struct cells *cells, struct piece *text, struct error *err)
{
    if (cells->complete || cells->line == 0) {
        buf_truncate(&cells->text, 0);
        cells->count = cells->filled = cells->bytes = 0;
        cells->complete = false;
        cells->line = cells->lines_done + 1;
    }
    if (text->length == 0)
        return csv_fini(&cells->parser, on_cell, on_row, cells) == 0 || unclosed(err);
    while (text->length && !cells->complete)
        if (!feed_line(cells, text, err))
            return false;
    return true;
}

const char *cells_at(const struct cells *cells, size_t index)
{
    return index < cells->count ? cells->text.data + cells->starts[index] : "";
}
