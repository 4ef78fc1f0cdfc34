/* A command is one row in its feature's table, with one implementation. The command line, the `:`
 * prompt and the console's keys all run those rows, each through a reporter of its own. */
#pragma once

#include "api/model/resource.h"
#include "api/tail.h"
#include "base/options.h"
#include "widgets/sheet.h"

struct status_poll;
struct change;
struct invocation;

enum operands {
    TAKES_NOTHING,
    TAKES_FILTER,
    TAKES_ONE,
    TAKES_MANY,
    TAKES_ANY, /* none too */
};

enum command_trait {
    COMMAND_CHANGES = 1 << 0,     /* refused under --read-only */
    COMMAND_ASKS = 1 << 1,        /* unless --yes is given */
    COMMAND_LOCAL = 1 << 2,       /* needs no portal, and is not offered in the console */
    COMMAND_OPENS_LIST = 1 << 3,  /* in the console, opens its resource's screen if there is one */
    COMMAND_ASKS_BY_KEY = 1 << 4, /* when run by a key, as every `change` does */
};

struct command {
    const char *name; /* "devices revoke" */
    const char *usage;
    const char *summary;
    void (*run)(struct invocation *invocation);
    enum operands operands;
    const struct resource *resource; /* what the operands name or filter */
    enum permit permit;
    unsigned traits;
    const struct option_spec *const *options;
    const struct change *change;                 /* for run_change */
    const struct option_spec *asks_with;         /* optional: it asks only if this is given */
    const struct option_spec *const *repeatable; /* those of its options that may be given twice */
};

/* A row for a feature's table of commands. */
#define COMMAND(...) (&(const struct command){__VA_ARGS__})

/* Whether, with those arguments, it may ask. */
bool command_asks(const struct command *command, const struct arguments *arguments);

struct confirmation {
    const char *title;
    const char *verb;
    enum tone tone;
    const struct sheet *body;
    const char *reason; /* to start from, where the reporter lets it be edited */
};

/* What a command has to show. */
struct outcome {
    const struct resource *resource; /* names the fields of `value`; optional for an object */
    json_t *value;                   /* an object or a list, for -o json and csv */
    const struct sheet *sheet;       /* optional: how people see it, in place of the fields */
    const char *text;                /* optional: or text of ours, to be pasted or saved as it is */
    const char *advice;              /* optional: said beside it, and never part of the output */
    const char *title;               /* optional: in place of the command's name */

    /* Optional: one line that says what was done. It goes before the sheet, and it is all that the
     * console shows once the person has gone on to something else. */
    const char *summary;
    bool brief;     /* the sheet is a few short lines, not worth a page */
    bool partial;   /* another outcome will replace this one */
    json_t *offers; /* optional: by command name, rows that the person may want to run it on next */
    const char *markdown; /* optional: the same for a ticket, which the console can save */
};

/* Adds the outcome as people see it, without its advice. */
void outcome_describe(const struct outcome *outcome, struct sheet *sheet, int64_t now);

struct reporter {
    /* The answer comes by invocation_answer, at once or later. Asking again before then only
     * replaces what is shown. */
    void (*confirm)(struct invocation *invocation, const struct confirmation *confirmation);
    void (*progress)(struct invocation *invocation, const char *text);

    /* More rows of a list; `endless` if it has no end. False if nobody reads them any more. */
    bool (*rows)(struct invocation *invocation, const struct resource *resource, json_t *rows,
                 bool endless);
    void (*result)(struct invocation *invocation, const struct outcome *outcome);

    /* The last call. `err` is NULL on success. The invocation may be freed from the loop later. */
    void (*done)(struct invocation *invocation, const struct error *err);

    int64_t retry_timeout; /* how long to retry a change whose outcome is unknown */
    bool owns_terminal;
    /* Optional, in place of `progress` for a line that changes many times a second. */
    void (*meter)(struct invocation *invocation, const char *text);
};

struct invocation {
    const struct command *command;
    struct arguments arguments; /* its words are the operands */
    struct api *api;
    bool read_only;
    const struct reporter *reporter;
    void *reporter_context;

    /* The rows that a key was pressed on, in place of operands. Such a command always asks. */
    json_t *targets;

    /* The command's own state. */
    struct api_call *call;
    struct tail *tail;
    void (*replied)(struct invocation *invocation, json_t *body);
    void (*confirmed)(struct invocation *invocation, const char *reason);
    void (*declined)(struct invocation *invocation); /* optional: without it, a no cancels */
    bool may_fail; /* if this request does, `replied` gets NULL and the invocation goes on */
    int64_t last_reply;
    struct timer timer;
    void (*resumed)(struct invocation *invocation);
    char *doing;   /* "Revoking maria-mbp", from when a change is sent */
    char *summary; /* "Revoked maria-mbp.", once it is known to be made */
    const struct status_poll *poll;
    int64_t polling_since;
    int64_t count; /* of rows so far */
    int64_t last_count_report;
    void *state; /* from invocation_new_state */
    void (*release_state)(void *state);
    bool finished;
};

/* The parser finds an option by its name, so commands that share a name share one definition. */
extern const struct option_spec option_yes, option_reason, option_owner, option_dry_run,
    option_markdown;

/* Checks the operands and --read-only, and runs the command. */
void invocation_start(struct invocation *invocation);

/* Whether it will ask before it changes anything. */
bool invocation_asks(const struct invocation *invocation);
void invocation_answer(struct invocation *invocation, bool confirmed, const char *reason);

/* Cancels whatever is under way, and frees what the invocation holds. */
void invocation_free(struct invocation *invocation);

/* The rest is for commands. */

const char *invocation_operand(const struct invocation *invocation);
/* The value of --owner, which takes the place of operands, or NULL. */
const char *invocation_owner(const struct invocation *invocation);
const char *invocation_option(const struct invocation *invocation,
                              const struct option_spec *option);

/* Zeroed memory as `state`, which `release` frees with the invocation. */
void *invocation_new_state(struct invocation *invocation, size_t size,
                           void (*release)(void *state));
/* Says "checked 20,000 of 90,000", but only every few seconds. */
void invocation_report_count(struct invocation *invocation, const char *verb, int64_t done,
                             int64_t total);

/* Sends the request in place of any earlier one. A failure finishes the invocation. */
void invocation_send(struct invocation *invocation, struct api_request request,
                     void (*replied)(struct invocation *invocation, json_t *body));

void invocation_later(struct invocation *invocation, int64_t delay,
                      void (*resumed)(struct invocation *invocation));

/* Runs `confirmed` at once with --yes, or else once the person has agreed. */
void invocation_confirm(struct invocation *invocation, const struct confirmation *confirmation,
                        void (*confirmed)(struct invocation *invocation, const char *reason));

/* Each ends the invocation. invocation_finish takes NULL for success. */
void invocation_succeed(struct invocation *invocation, const struct outcome *outcome);
void invocation_finish(struct invocation *invocation, const struct error *err);
