/* Made-up filters, and what each should select by docs/console.md. They are judged on rows as the
 * API gives them, with neither the parser nor SQL. */
#pragma once

#include "api/model/resource.h"
#include "base/buf.h"
#include "demo/rng.h"

/* Adds a term to the filter's text, mostly with values that some row has, and removes from `kept`
 * the rows that it does not match. `now` is on a whole second. */
void term_invent(struct rng *rng, const struct resource *resource, const json_t *all, int64_t now,
                 struct buf *filter, json_t *kept);
