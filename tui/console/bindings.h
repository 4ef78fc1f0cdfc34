/* Key bindings. The same tables dispatch the keys and write the footer and the help. */
#pragma once

#include "tui/console/console.h"

enum place {
    IN_LIST = 1 << 0,
    IN_PAGE = 1 << 1,
    IN_PAGER = 1 << 2,
    ON_A_SCREEN = IN_LIST | IN_PAGE,
    ANYWHERE = IN_LIST | IN_PAGE | IN_PAGER,
};

/* What a key acts on, and so must wait for. */
enum dependence {
    ON_NOTHING,
    ON_ROWS,
    ON_THE_RIGHT_ROW, /* typed ahead, it goes on only if there is no doubt which row is meant */
};

/* Which rows in focus a command's key applies to. */
enum reach {
    REACH_ANY,
    REACH_OWN,      /* those of the command's resource */
    REACH_REFERRED, /* and those that refer to one */
};

struct binding {
    int32_t keys[8];
    unsigned places;
    void (*run)(struct console *console, const struct binding *binding, int32_t key);
    const char *label; /* NULL leaves it out of the help */
    const char *help;
    const char *footer; /* NULL leaves it out of the footer */
    int amount;
    const char *command;
    enum permit permit; /* for a key with no command: what its screen needs */
    enum dependence dependence;
    enum reach reach;
    bool (*applies)(const struct console *console); /* optional */
    bool not_typed_ahead_in_search; /* in a search, the person must have seen the row */
};

/* The end of a binding that runs a command: on a row of the command's resource; on that or any row
 * that refers to one; or wherever the function `where` says. */
#define ON_ROW(name) .command = (name), .dependence = ON_THE_RIGHT_ROW, .reach = REACH_OWN
#define NEAR_ROW(name) .command = (name), .dependence = ON_THE_RIGHT_ROW, .reach = REACH_REFERRED
#define WHERE(name, where) .command = (name), .dependence = ON_THE_RIGHT_ROW, .applies = (where)

/* The console's own tables, in keys.c. A table ends with a row that has no `run`. */
extern const struct binding movement_keys[], open_keys[], search_keys[], output_keys[], list_keys[],
    general_keys[];

/* Those and the features' tables, ended by NULL. See tui/features.c. */
extern const struct binding *const key_tables[];

/* The rows of all those tables, in order, as one table. */
const struct binding *bindings_all(void);

/* The binding for the key where the person now is, or NULL. */
const struct binding *binding_find(const struct console *console, int32_t key);

/* The strictest dependence among the key's bindings here, whichever row turns out to be selected.
 */
enum dependence binding_dependence(const struct console *console, int32_t key);

void bindings_draw_footer(struct console *console, struct area line);
void bindings_show_help(struct console *console);

/* targets.c: for keys that run binding->command. */

/* Runs it on the marked rows, or else on the row in focus or the one that it refers to. */
void act_on_selection(struct console *console, const struct binding *binding, int32_t key);
/* Runs it on the rows that the open output suggests for it. */
void act_on_offer(struct console *console, const struct binding *binding, int32_t key);
/* How many rows the open output suggests for that command. */
size_t offer_count(const struct console *console, const char *command);

/* The key of the row of that resource which the row in focus is or refers to, or "". The caller
 * frees it. */
char *focus_key(const struct console *console, const struct resource *resource);
/* A new list of that one row, with all its fields if it is the one in focus. If there is none, it
 * says so and returns NULL. */
json_t *target_in_focus(struct console *console, const struct resource *resource);

/* keys.c */

/* Follows the link, if there is one, so that the same row is selected on coming back. */
void leave_by(struct console *console, const json_t *link);
/* Expands ~/, as no shell is there to. The caller frees the result. */
char *path_as_typed(const char *typed);
