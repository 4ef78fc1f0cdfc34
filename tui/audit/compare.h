/* The second half of `audit verify`: reading the store's rows and comparing them with the log. */
#pragma once

#include "api/audit/inspection.h"
#include "tui/command/command.h"

/* It must be the first member of the invocation's state. */
struct comparing {
    struct comparison comparison; /* it is given each event while the log is inspected */
    struct walk walk;             /* goes on from the inspection, over events written meanwhile */
    enum audited_kind kind;
    json_t *page;        /* rows that wait for the log to be read as far as their snapshot */
    const char *skipped; /* why it was not finished; NULL if it was */
    void (*done)(struct invocation *invocation);
};

/* Compares every row, unless the inspection found a fault, and then calls `done`. */
void comparing_start(struct invocation *invocation, const struct inspection *inspection,
                     void (*done)(struct invocation *invocation));

/* Adds the verdict to the first sheet and its grounds to the second. Returns the same as the
 * `store` member of the JSON output, which the caller owns. */
json_t *comparing_describe(const struct comparing *comparing, struct sheet *verdict,
                           struct sheet *facts);

void comparing_free(struct comparing *comparing);
