/* The real sandbox-admin on a pty, seen through a terminal emulator. It runs as the foreground job
 * of a stand-in for a shell, so that Ctrl-Z can stop it. Its standard error goes to a file.
 *
 * A frame can arrive in pieces, so wait for all that should be on the screen; do not assert it. */
#pragma once

#include "tests/support/site.h"

#include <vterm.h>

#define AUTO_TERMINAL AUTO(terminal_free)

#define ESC "\033"
#define UP ESC "[A"
#define DOWN ESC "[B"
#define LEFT ESC "[D"
#define PAGE_UP ESC "[5~"
#define PAGE_DOWN ESC "[6~"
#define BACKSPACE "\177"
#define CTRL_A "\001"
#define CTRL_C "\003"
#define CTRL_E "\005"
#define CTRL_R "\022"
#define CTRL_U "\025"
#define CTRL_W "\027"
#define CTRL_Z "\032"

/* Reads on until the condition holds. After WAIT_TIMEOUT, prints the screen and fails the test. */
#define WATCH_UNTIL(terminal, condition) WATCH_FOR(terminal, condition, #condition)
#define WATCH_FOR(terminal, condition, what)                                                       \
    for (const int64_t watch_began = clock_steady(); !(condition);)                                \
    terminal_keep_watching(terminal, watch_began, what, __FILE__, __LINE__)

#define terminal_wait_for(terminal, text) WATCH_FOR(terminal, terminal_shows(terminal, text), text)
#define terminal_wait_gone(terminal, text)                                                         \
    WATCH_FOR(terminal, !terminal_shows(terminal, text), "the end of " #text)

struct terminal;

/* Every member is optional. */
struct seat {
    const struct caller *caller; /* for a bad network, one from site_caller_via */
    const char *const *arguments;
    int columns; /* 100 by 30 unless given */
    int rows;
    const char *const *environment; /* in place of a caller's */
    const char *program;            /* a copy of sandbox-admin */
    uid_t uid;                      /* for root: whom to run it as */
};

struct terminal *terminal_start(struct seat seat);

/* Kills the program if it still runs. */
void terminal_free(struct terminal **terminal);

/* In one burst. */
void terminal_type(struct terminal *terminal, const char *bytes);
void terminal_paste(struct terminal *terminal, const char *text);

/* Returns once the program has begun to draw afresh. */
void terminal_resize(struct terminal *terminal, int columns, int rows);

/* Closes the terminal's side. No SIGHUP reaches the program, as under nohup. */
void terminal_hang_up(struct terminal *terminal);
pid_t terminal_pid(const struct terminal *terminal);
void terminal_signal(const struct terminal *terminal, int number);

/* The screen as last read, a line for each row, with no trailing spaces. This text and a row's are
 * valid until the next wait. */
const char *terminal_text(const struct terminal *terminal);
const char *terminal_row(const struct terminal *terminal, int row);
bool terminal_shows(const struct terminal *terminal, const char *text);

/* The first row with the text, or "". */
const char *terminal_row_with(const struct terminal *terminal, const char *text);
const char *terminal_selected_row(const struct terminal *terminal);

/* The cell at which `text` starts in the first row that has `row_text`, or -1. */
int terminal_column_of(const struct terminal *terminal, const char *row_text, const char *text);

/* The emulator's own, for colours. */
VTermScreen *terminal_screen(const struct terminal *terminal);

/* All that the program has sent to the terminal, and to standard error. */
const char *terminal_bytes(const struct terminal *terminal);
const char *terminal_errors(struct terminal *terminal);

/* Line modes, main screen, cursor, mouse and paste mode are all as a shell expects them. */
bool terminal_is_restored(const struct terminal *terminal);
bool terminal_is_stopped(const struct terminal *terminal);

/* Waits for the end and returns the exit code. A sanitizer's report fails the test. */
int terminal_wait_exit(struct terminal *terminal);

void terminal_keep_watching(struct terminal *terminal, int64_t began, const char *what,
                            const char *file, int line);
