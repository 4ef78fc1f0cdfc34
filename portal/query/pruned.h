/* Telling callers when a list reaches back to rows that have been deleted for their age. */
#pragma once

#include "api/model/filter.h"
#include "portal/dispatch/call.h"

/* Adds `pruned` to the reply if deleted rows could have matched the filter. */
bool pruned_describe(const struct call *call, const struct filter *filter, struct error *err);

/* For a row that was not found: says in the error if it may have been deleted. */
void pruned_advise(const struct call *call, struct error *err);
