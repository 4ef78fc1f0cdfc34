/* Replacing a file that a person named, such as their certificate. Only a text file of one's own
 * that is meant to be written is touched: replacing another's would take it from them. */
#pragma once

#include "base/error.h"

/* Its text, which may be secret; NULL if it is not such a file. */
char *rewrite_read(const char *name);

/* Atomic, and keeps its mode and any link to it. False leaves it as it was. */
bool rewrite_write(const char *name, const char *text);

/* Makes the folder of the file that stands in for one which cannot be rewritten. A NULL path fails.
 */
bool rewrite_prepare_spare(const char *name, const char *spare_path, struct error *err);
