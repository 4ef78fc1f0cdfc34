/* Rows and results on standard output, in any format, from the resource's descriptor. */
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

/* A JSON list is closed only if it is `complete`, so that a part cannot pass for the whole. */
void printer_end(struct printer *printer, bool complete);
