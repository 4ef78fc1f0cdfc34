/* One table of keys, which also writes the footer and the help. */
#pragma once

#include "tui/console/console.h"

enum place {
    IN_LIST = 1 << 0,
    IN_PAGE = 1 << 1,
    IN_READER = 1 << 2,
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
};

extern const struct binding bindings[];
extern const size_t binding_count;

/* The binding for the key where the person now is, or NULL. */
const struct binding *binding_find(const struct console *console, int32_t key);

/* The most that the key could depend on there, whichever row turns out to be selected. */
enum dependence binding_dependence(const struct console *console, int32_t key);

void bindings_draw_footer(struct console *console, struct area line);
void bindings_show_help(struct console *console);
