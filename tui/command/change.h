/* Commands that change rows, such as a revoke or a stop. All take the same steps: resolve each
 * target to an id, ask for confirmation, send the ids, and poll until the VMs have applied the
 * change. */
#pragma once

#include "tui/command/command.h"
#include "tui/command/describe.h"

/* How to poll the rows' status once the portal has made the change. */
struct status_poll {
    const char *path;   /* takes a POST of the ids, and answers with the rows */
    const char *member; /* of the request's body, which holds the ids */
    int64_t timeout;
    bool (*is_over)(const json_t *row);

    /* Adds to the outcome's sheet. If it is `final` and something is wrong, it sets the error. */
    void (*report)(const json_t *rows, int64_t now, bool final, struct outcome *outcome,
                   struct sheet *sheet, struct error *err);

    /* Optional, at the end: sets the error if the rows show that what was asked for failed. */
    void (*check_result)(const struct invocation *invocation, struct error *err);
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
    const char *default_reason;
    const char *effect;

    /* For the confirmation. `found` is the portal's reply to resolving, or NULL while it is
     * awaited. */
    void (*describe_one)(struct sheet *sheet, const json_t *row, const json_t *found, int64_t now);
    describe_fn *describe_in_a_line;
    describe_fn *describe_found;    /* optional: more of `found`, for any number of rows */
    const struct status_poll *poll; /* optional */
    const struct option_spec
        *passed_switch; /* optional: a switch that is passed on to the portal */
    bool takes_all;     /* --owner means all of that person's rows; otherwise they must have one */

    /* Optional: takes over once the change is made and summarised. */
    void (*then)(struct invocation *invocation, json_t *rows);
};

/* Runs command->change. */
void run_change(struct invocation *invocation);

/* The operands, or the keys of the targets, as a list that the caller owns. */
json_t *target_names(const struct invocation *invocation);

/* Asks the portal which rows the operands or targets are. */
void resolve_targets(struct invocation *invocation,
                     void (*replied)(struct invocation *invocation, json_t *body));

/* Polls and shows the status of those changed rows, until all are done or the timeout passes. */
void poll_status(struct invocation *invocation, const struct status_poll *poll, json_t *rows);
