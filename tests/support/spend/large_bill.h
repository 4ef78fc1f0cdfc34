/* A month of billing export for the benchmarks, and the peer that imports it. */
#pragma once

#include "tests/support/site.h"

/* The projects are sandbox-0 and on, with at most 100 rows each. Returns the file's path. */
const char *large_bill_write(struct site *site, int month, int rows, int projects);

/* Milliseconds for sqlite3 to add the file to one indexed table. */
double large_bill_time_sqlite(struct site *site, const char *path);
