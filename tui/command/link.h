/* Where a line of a sheet or a row of a list leads: to one row, or to the rows that match a filter.
 * The caller owns each new link. */
#pragma once

#include "api/model/resource.h"

json_t *link_to_row(const struct resource *resource, json_t *row);
/* Its row has only the key. NULL if that is "". */
json_t *link_to_key(const struct resource *resource, const char *key);
/* `resource` is its name. */
json_t *link_to_rows(const char *resource, const char *filter, const char *title);

/* The name of its resource. */
const char *link_resource(const json_t *link);
/* NULL for a link to rows. */
json_t *link_row(const json_t *link);
const char *link_filter(const json_t *link);
const char *link_title(const json_t *link);
/* True if both lead to the same place, however the row has changed. */
bool link_equal(const json_t *a, const json_t *b);
