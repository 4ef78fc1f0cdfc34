/* A line being edited, by GNU readline. It is fed keys one at a time and never reads or writes
 * the terminal itself, so the screen stays alive around it. Readline allows only one. */
#pragma once

#include "widgets/draw.h"
#include "widgets/keys.h"

/* Loads the history from that file, where new lines are also added. It may be NULL. */
void prompt_start(const char *history_path);
void prompt_stop(void);

void prompt_open(bool with_history);
void prompt_close(void);

/* For editing keys. Enter, Esc and Tab are the caller's. */
void prompt_key(const struct key *key);

const char *prompt_text(void);
size_t prompt_point(void); /* in bytes */

/* True during Ctrl-R, when keys edit what is searched for and not the line. */
bool prompt_is_searching(void);

/* Replaces what lies between `from` and the point. */
void prompt_replace(size_t from, const char *text);

/* Adds the line to the history, and if it is `lasting` to its file too. */
void prompt_remember(const char *line, bool lasting);
void prompt_draw(struct area line, const char *sign);

/* Draws text with the cursor at `point`, scrolled sideways to keep that in view. */
void draw_edited(struct area line, struct style style, const char *text, size_t point);
