#include "tui/command/printer.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/program.h"
#include "base/tabular/csv.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    WIDEST_PADDING = 48 /* one long value pushes only its own row out of line */
};

const char *const format_names[] = {"table", "json", "csv", NULL};

static FILE *sink(const struct printer *printer)
{
    return printer->to ? printer->to : stdout;
}

static char *table_cell(const struct field *field, const json_t *row)
{
    const int64_t time = field->kind == FIELD_TIME ? json_time(row, field->name) : 0;
    AUTO_FREE char *text =
        time ? xstrdup(clock_local(time).text) : json_display(json_object_get(row, field->name));
    return text_safe(*text ? text : "-");
}

/* A row's cells, or with no row the titles. */
static void table_cells(const struct resource *resource, const json_t *row, struct strlist *cells)
{
    for (size_t i = 0; i < resource->field_count; i++) {
        const struct field *field = &resource->fields[i];
        if (!(field->traits & FIELD_BRIEF))
            continue;
        char *cell = row ? table_cell(field, row) : xstrdup(field_short_name(field));
        for (char *c = cell; !row && *c; c++)
            *c = (char)toupper((unsigned char)*c);
        strlist_own(cells, cell);
    }
}

static void print_table(struct printer *printer, const struct resource *resource,
                        const json_t *rows)
{
    const size_t titles = !printer->begun;
    const size_t count = titles + json_array_size(rows);
    struct strlist *lines = xcalloc(count, sizeof *lines);
    if (!printer->widths)
        printer->widths = xcalloc(resource->field_count, sizeof *printer->widths);
    for (size_t i = 0; i < count; i++) {
        table_cells(resource, i < titles ? NULL : json_array_get(rows, i - titles), &lines[i]);
        for (size_t c = 0; c < lines[i].count; c++)
            printer->widths[c] =
                GREATER(printer->widths[c], LESSER(text_width(lines[i].items[c]), WIDEST_PADDING));
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t c = 0; c + 1 < lines[i].count; c++)
            fprintf(sink(printer), "%s%*s  ", lines[i].items[c],
                    GREATER(printer->widths[c] - text_width(lines[i].items[c]), 0), "");
        fprintf(sink(printer), "%s\n", lines[i].items[lines[i].count - 1]);
        strlist_free(&lines[i]);
    }
    free(lines);
}

/* A row's values, or with no row the names themselves. */
static void print_csv_line(FILE *to, const struct strlist *names, const json_t *row)
{
    AUTO_BUF struct buf line = {0};
    for (size_t i = 0; i < names->count; i++) {
        AUTO_FREE char *text =
            row ? json_display(json_object_get(row, names->items[i])) : xstrdup(names->items[i]);
        buf_add(&line, i ? "," : "");
        csv_add_cell(&line, text);
    }
    fprintf(to, "%s\n", buf_text(&line));
}

static void print_csv(const struct printer *printer, const struct resource *resource,
                      const json_t *rows)
{
    AUTO_STRLIST struct strlist names = {0};
    for (size_t i = 0; resource && i < resource->field_count; i++)
        strlist_add(&names, resource->fields[i].name);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (resource ? NULL : json_array_get(rows, 0), key, value)
        strlist_add(&names, key);

    if (!printer->begun)
        print_csv_line(sink(printer), &names, NULL);
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_csv_line(sink(printer), &names, json_array_get(rows, i));
}

static void print_json(const struct printer *printer, const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        AUTO_FREE char *row = json_encode_safe(json_array_get(rows, i), false);
        if (printer->endless)
            fprintf(sink(printer), "%s\n", row);
        else
            fprintf(sink(printer), "%s\n%s", printer->rows + i ? "," : "[", row);
    }
}

void printer_rows(struct printer *printer, const struct resource *resource, const json_t *rows,
                  bool endless)
{
    printer->endless = endless;
    if (printer->format == FORMAT_JSON)
        print_json(printer, rows);
    else if (printer->format == FORMAT_CSV)
        print_csv(printer, resource, rows);
    else
        print_table(printer, resource, rows);
    printer->begun = true;
    printer->rows += json_array_size(rows);
}

void printer_outcome(struct printer *printer, const struct outcome *outcome)
{
    if (printer->format == FORMAT_TABLE) {
        AUTO_SHEET struct sheet sheet = {0};
        outcome_describe(outcome, &sheet, clock_now());
        sheet_print(&sheet, "", sink(printer));
    } else if (json_is_array(outcome->value)) {
        printer_rows(printer, outcome->resource, outcome->value, false);
    } else if (printer->format == FORMAT_CSV) {
        AUTO_JSON json_t *rows = json_pack("[O]", outcome->value);
        printer_rows(printer, outcome->resource, rows, false);
    } else {
        AUTO_FREE char *text = json_encode_safe(outcome->value, true);
        fprintf(sink(printer), "%s\n", text);
    }
}

void printer_end(struct printer *printer, bool complete)
{
    if (complete && printer->begun && printer->format == FORMAT_JSON && !printer->endless)
        fputs(printer->rows ? "\n]\n" : "[]\n", sink(printer));
    free(printer->widths);
    *printer = (struct printer){printer->format, .to = printer->to};
}

bool output_names_csv(const char *path)
{
    const char *ending = path ? strrchr(path, '.') : NULL;
    return ending && strcasecmp(ending, ".csv") == 0;
}

static bool fail_to_write(const struct output *output, struct error *err)
{
    error_set(err, ERROR_FAILED, "cannot write %s: %s", output->path, strerror(errno));
    return advise(err, "Check the folder, its permissions and the space on its disk.");
}

static bool check_new(const char *path, struct error *err)
{
    if (!file_exists(path))
        return true;
    error_set(err, ERROR_FAILED, "%s exists", path);
    return advise(err, "It was left alone. Name a new file.");
}

bool output_open(struct output *output, const char *path, enum format format, struct error *err)
{
    output->printer.format = format;
    if (!path || !check_new(path, err))
        return !path;
    output->path = xstrdup(path);
    AUTO_FREE char *temporary = xasprintf("%s.part-XXXXXX", path);
    const int fd = mkstemp(temporary);
    if (fd < 0)
        return fail_to_write(output, err);
    output->temporary = string_take(&temporary);
    if (!(output->printer.to = fdopen(fd, "w")))
        fatal("out of memory");
    return true;
}

bool output_add(struct output *output, const struct resource *resource, const json_t *rows)
{
    printer_rows(&output->printer, resource, rows, true);
    return !ferror(output->path ? output->printer.to : stdout);
}

bool output_finish(struct output *output, struct error *err)
{
    FILE *file = output->printer.to;
    if (!output->path)
        return program_flush(err);
    if (fflush(file) != 0 || ferror(file) || fsync(fileno(file)) != 0)
        return fail_to_write(output, err);
    if (!check_new(output->path, err))
        return false;
    if (rename(output->temporary, output->path) != 0)
        return fail_to_write(output, err);
    string_release(&output->temporary);
    return true;
}

void output_free(struct output *output)
{
    if (output->printer.to)
        fclose(output->printer.to);
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    free(output->path);
    *output = (struct output){0};
}
