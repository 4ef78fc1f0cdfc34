#include "base/tabular/csv.h"

#include "base/decimal.h"
#include "base/fold.h"
#include "base/text.h"

#include <string.h>

/* Folded first: spreadsheets skip leading spaces, and some take the full-width signs too. */
static bool starts_formula(const char *text)
{
    AUTO_FREE char *plain = fold(text);
    const char first = plain[strspn(plain, " \"")];
    return first && strchr("=+-@", first);
}

/* A negative amount is a number to a spreadsheet, and must stay one. */
static bool is_amount(const char *text)
{
    decimal ignored = 0;
    return *text == '-' && strchr(text, '.') && decimal_parse(text, &ignored);
}

void csv_add_cell(struct buf *line, const char *text)
{
    AUTO_FREE char *safe = text_safe(text);
    const bool quoted = strpbrk(safe, ",;\"") != NULL;
    buf_add(line, quoted ? "\"" : "");
    for (const char *c = safe; *c; c++) {
        /* Where lists are written with semicolons, a spreadsheet starts a cell after each one. */
        if ((c == safe || c[-1] == ';') && starts_formula(c) && !is_amount(safe))
            buf_add_char(line, '\'');
        if (*c == '"')
            buf_add_char(line, '"');
        buf_add_char(line, *c);
    }
    buf_add(line, quoted ? "\"" : "");
}
