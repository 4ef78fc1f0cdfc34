/* Printing rows and results as a table, JSON or CSV, to standard output or to a file. */
#pragma once

#include "tui/command/command.h"

enum format {
    FORMAT_TABLE,
    FORMAT_JSON,
    FORMAT_CSV,
};

/* Indexed by format, ended by NULL. */
extern const char *const format_names[];

/* Set `format`, perhaps `to`, and zero the rest. */
struct printer {
    enum format format;
    FILE *to; /* optional: where it goes, in place of standard output */
    bool begun;
    bool endless;
    size_t rows;
    int *widths; /* of a table's columns so far */
};

void printer_rows(struct printer *printer, const struct resource *resource, const json_t *rows,
                  bool endless);
void printer_outcome(struct printer *printer, const struct outcome *outcome);

/* A JSON list is closed only if it is `complete`, so that a script notices a truncated one. */
void printer_end(struct printer *printer, bool complete);

/* Rows written as JSON Lines or CSV, to standard output or to a new private file. The file gets its
 * name only once it is complete. */
struct output {
    struct printer printer;
    char *path; /* NULL for standard output */
    char *temporary;
};

/* True if the path, which may be NULL, ends in .csv. */
bool output_names_csv(const char *path);

/* Never replaces a file. Call output_free whatever the result. */
bool output_open(struct output *output, const char *path, enum format format, struct error *err);

/* False once no more can be written; output_finish then says why. */
bool output_add(struct output *output, const struct resource *resource, const json_t *rows);

/* False with no error if standard output was a pipe that has been closed. */
bool output_finish(struct output *output, struct error *err);

/* Removes a file that was not finished. */
void output_free(struct output *output);
