/* Asks before something is destroyed. Only the typed word "yes" and Enter confirm it. If its body
 * lists several targets (sheet_mark_target), their number must be typed in place of "yes". */
#pragma once

#include "widgets/keys.h"
#include "widgets/sheet.h"

struct dialog {
    char *title;
    char *verb;
    enum tone tone;
    struct sheet body;
    struct buf answer;
    struct buf reason;
    bool on_reason;
    bool reason_untouched; /* still the preset, which typing replaces */
    const char *complaint;
    int scroll;
};

enum dialog_result {
    DIALOG_OPEN,
    DIALOG_CONFIRMED,
    DIALOG_CANCELLED,
};

/* Fills in a zeroed dialog, but for its body. */
void dialog_open(struct dialog *dialog, const char *title, const char *verb, enum tone tone,
                 const char *reason);
void dialog_close(struct dialog *dialog);

enum dialog_result dialog_key(struct dialog *dialog, const struct key *key);
void dialog_draw(struct dialog *dialog, struct area screen);
