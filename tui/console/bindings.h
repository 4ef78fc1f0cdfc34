/* One table of keys, which also writes the footer and the help. */
#pragma once

#include "tui/console/console.h"

enum place {
    IN_LIST = 1 << 0,
    IN_DETAILS = 1 << 1,
    IN_READER = 1 << 2,
};

/* What a key acts on, and so must wait for. */
enum dependence {
    ON_NOTHING,
    ON_ROWS,
    ON_THE_RIGHT_ROW, /* typed ahead, it goes on only if there is no doubt which row is meant */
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
    enum dependence dependence;
    bool (*applies)(const struct console *console); /* optional */
};

/* The binding for the key where the person now is, or NULL. */
const struct binding *binding_find(const struct console *console, int32_t key);

void bindings_draw_footer(const struct console *console, struct area line);
void bindings_show_help(struct console *console);
