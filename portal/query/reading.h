/* Reading rows in the order of a list, for list.c only. */
#pragma once

#include "portal/query/where.h"

/* A place in an order is the JSON list [sort, value, row id]. */
enum {
    PLACE_SORT,
    PLACE_VALUE,
    PLACE_ROWID,
};

struct reading {
    struct store *store;
    const struct selection *selection;
    const struct table *table;
    struct sort sort;
    struct error *err;
};

/* Rows read in one direction, and the places of the first and last that were read. */
struct run {
    json_t *rows;
    json_t *nearest;
    json_t *farthest;
    bool more;
};

#define AUTO_RUN AUTO(run_free)
void run_free(struct run *run);

bool sorts_by_number(const struct field *field);

/* Up to `limit` rows beyond the place, or with no place from the list's start or end. */
bool read_run(const struct reading *reading, const json_t *from, bool backwards, int64_t limit,
              struct run *run);

/* The row with that key, if the selection has it. */
bool read_keyed(const struct reading *reading, const struct selection *selection, const char *key,
                struct run *run);
