/* The hosts that each sandbox has lately reached or been refused. */
#pragma once

#include "portal/dispatch/holders.h"

struct host_report {
    const char *host;    /* "" for those that were too many to name */
    const char *refusal; /* NULL if it was reached */
    int64_t count;
    int64_t time;
};

/* Counts it, in a row for unlisted hosts if it has no name, and records a refusal as an event. */
bool store_note_host(struct store *store, const struct holder *vm, const struct host_report *report,
                     struct error *err);
