#pragma once

#include "base/buf.h"

/* Adds one RFC 4180 cell. The text is sanitised, and an apostrophe goes before anything that a
 * spreadsheet would run as a formula. */
void csv_add_cell(struct buf *line, const char *text);
