/* The value of a filter's term on a number or a time: 42, >42, 10..20, <2h, 2026-03-01. */
#pragma once

#include "api/model/filter.h"

/* Sets the term's bounds, and rewrites a local date or time in its `portable` text. */
bool term_read_range(struct term *term, const char *text, int64_t now);
