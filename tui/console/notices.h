/* The messages above the footer. Zero-initialised means none. */
#pragma once

#include "base/error.h"
#include "widgets/sheet.h"

#include <stdint.h>

enum notice_life {
    NOTICE_BRIEF,   /* until the next key */
    NOTICE_RESULT,  /* for some seconds */
    NOTICE_SERIOUS, /* until Esc: a change that failed must not scroll by unseen */
};

struct notice {
    char *text;
    enum tone tone;
    enum notice_life life;
    int64_t since;
};

struct notices {
    struct notice items[3]; /* oldest first */
    size_t count;
    size_t pushed_out; /* serious ones that newer ones displaced before they were dismissed */
};

void notices_add(struct notices *notices, enum notice_life life, enum tone tone, const char *format,
                 ...) PRINTF(4, 5);

/* `lead` may be "". */
void notices_add_error(struct notices *notices, enum notice_life life, const char *lead,
                       const struct error *err);

/* Removes those that last no longer than `life`. */
void notices_dismiss(struct notices *notices, enum notice_life life);

/* Adds a line for each that has not run out. */
void notices_describe(struct notices *notices, struct sheet *sheet);
