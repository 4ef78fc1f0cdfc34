/* Commands that change rows, such as a revoke or a stop. They all go one way: resolve every target
 * to an id, ask, send those ids, and then watch until the VMs have done their part. */
#pragma once

#include "tui/command/command.h"
#include "tui/command/describe.h"

/* What is watched once the portal has made the change. */
struct aftermath {
    const char *path; /* a POST of the ids, under that member, which answers with the rows */
    const char *member;
    int64_t patience;
    bool (*is_over)(const json_t *row);

    /* Adds to the outcome's sheet. If it is `final` and something is amiss, it sets the error. */
    void (*report)(const json_t *rows, int64_t now, bool final, struct outcome *outcome,
                   struct sheet *sheet, struct error *err);

    /* Optional, at the end: sets the error if the rows show that what was asked for failed. */
    void (*judge)(const struct invocation *invocation, struct error *err);
};

struct change {
    const char *verb; /* also the last word of its route */
    const char *noun;
    const char *name_field; /* what to call a row */
    const char *title;
    const char *doing;
    const char *done;
    const char *unchanged;
    enum tone tone;
    const char *usual_reason;
    const char *effect;

    /* For the question. `found` is the portal's reply to resolving, or NULL while it is awaited. */
    void (*describe_one)(struct sheet *sheet, const json_t *row, const json_t *found, int64_t now);
    describe_fn *describe_in_a_line;
    describe_fn *describe_found;           /* optional: more of `found`, for any number of rows */
    const struct aftermath *aftermath;     /* optional */
    const struct option_spec *declaration; /* optional: a switch that is passed on to the portal */
    bool takes_all; /* with --user: all of that person's rows, and not their only one */

    /* Optional: takes over once the change is made and summarised. */
    void (*then)(struct invocation *invocation, json_t *rows);
};

/* Runs command->change. */
void run_change(struct invocation *invocation);

/* What the operands or targets call their rows, as a list that the caller owns. */
json_t *target_names(const struct invocation *invocation);

/* Asks the portal which rows the operands or targets are. */
void resolve_targets(struct invocation *invocation,
                     void (*replied)(struct invocation *invocation, json_t *body));

/* Shows the aftermath of a change to those rows until it is over. */
void watch_aftermath(struct invocation *invocation, const struct aftermath *aftermath,
                     json_t *rows);
