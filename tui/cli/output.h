/* Rows written as JSON Lines or CSV, to standard output or to a new private file that gets its name
 * only once it is whole. */
#pragma once

#include "tui/cli/printer.h"

struct output {
    struct printer printer;
    char *path; /* NULL for standard output */
    char *draft;
};

/* True if the path, which may be NULL, ends in .csv. */
bool output_names_csv(const char *path);

/* Never replaces a file. Call output_free whatever the result. */
bool output_open(struct output *output, const char *path, enum format format, struct error *err);

/* False once no more can be written; output_finish then says why. */
bool output_add(struct output *output, const struct resource *resource, const json_t *rows);

/* False with no error if the reader of standard output has merely seen enough. */
bool output_finish(struct output *output, struct error *err);

/* Removes a file that was not finished. */
void output_free(struct output *output);
