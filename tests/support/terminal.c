#include "tests/support/terminal.h"

#include "base/text.h"
#include "tests/support/admin.h"
#include "tests/support/job.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vterm.h>

#define CLEAR_SCREEN ESC "[2J"
#define RIGHT_HALF UINT32_MAX /* of a wide character */

enum {
    POLL_MILLISECONDS = 5
};

struct terminal {
    struct job job;
    int master;
    struct termios original;
    struct winsize size;
    VTerm *emulator;
    struct buf bytes;
    struct strlist rows;
    char *text;
};

/* The text of a row's cells from that column on. */
static char *read_cells(const struct terminal *terminal, int row, int column)
{
    struct buf text = {0};
    for (; column < terminal->size.ws_col; column++) {
        VTermScreenCell cell = {0};
        vterm_screen_get_cell(vterm_obtain_screen(terminal->emulator), (VTermPos){row, column},
                              &cell);
        if (!cell.chars[0])
            buf_add_char(&text, ' ');
        for (size_t i = 0; i < COUNT(cell.chars) && cell.chars[i] && *cell.chars != RIGHT_HALF; i++)
            text_add_character(&text, (int32_t)cell.chars[i]);
    }
    while (text.length && text.data[text.length - 1] == ' ')
        buf_truncate(&text, text.length - 1);
    return buf_take(&text);
}

static void read_screen(struct terminal *terminal)
{
    AUTO_BUF struct buf text = {0};
    strlist_free(&terminal->rows);
    for (int row = 0; row < terminal->size.ws_row; row++) {
        strlist_own(&terminal->rows, read_cells(terminal, row, 0));
        buf_printf(&text, "%s\n", terminal->rows.items[row]);
    }
    string_set(&terminal->text, buf_text(&text));
}

static bool read_output(struct terminal *terminal)
{
    const size_t before = terminal->bytes.length;
    char bytes[4096];
    for (ssize_t count;
         terminal->master >= 0 && (count = read(terminal->master, bytes, sizeof bytes)) > 0;)
        buf_add_bytes(&terminal->bytes, bytes, (size_t)count);
    if (terminal->bytes.length == before)
        return false;
    vterm_input_write(terminal->emulator, terminal->bytes.data + before,
                      terminal->bytes.length - before);
    read_screen(terminal);
    return true;
}

struct terminal *terminal_start(struct seat seat)
{
    struct terminal *terminal = xcalloc(1, sizeof *terminal);
    terminal->size =
        (struct winsize){.ws_row = (unsigned short)(seat.rows ? seat.rows : 30),
                         .ws_col = (unsigned short)(seat.columns ? seat.columns : 100)};
    terminal->emulator = vterm_new(terminal->size.ws_row, terminal->size.ws_col);
    vterm_set_utf8(terminal->emulator, true);
    vterm_screen_enable_altscreen(vterm_obtain_screen(terminal->emulator), true);
    vterm_screen_reset(vterm_obtain_screen(terminal->emulator), true);
    read_screen(terminal);

    int tty = -1;
    assert_int_equal(openpty(&terminal->master, &tty, NULL, NULL, &terminal->size), 0);
    assert_int_equal(fcntl(terminal->master, F_SETFD, FD_CLOEXEC), 0);
    assert_int_equal(fcntl(terminal->master, F_SETFL, O_NONBLOCK), 0);
    assert_int_equal(tcgetattr(tty, &terminal->original), 0);

    AUTO_STRLIST struct strlist argv = {0};
    strlist_own(&argv, process_path(seat.program ? seat.program : "sandbox-admin"));
    for (const char *const *word = seat.arguments; word && *word; word++)
        strlist_add(&argv, *word);
    AUTO_STRLIST struct strlist variables =
        process_environment(seat.caller ? admin_settings(seat.caller).variables : seat.environment);
    strlist_add(&variables, "TERM=xterm-256color");
    terminal->job = job_start(tty, argv.items, variables.items, seat.uid);
    close(tty);
    return terminal;
}

void terminal_hang_up(struct terminal *terminal)
{
    if (terminal->master >= 0)
        close(terminal->master);
    terminal->master = -1;
}

void terminal_free(struct terminal **terminal)
{
    job_free(&(*terminal)->job);
    terminal_hang_up(*terminal);
    vterm_free((*terminal)->emulator);
    buf_free(&(*terminal)->bytes);
    strlist_free(&(*terminal)->rows);
    free((*terminal)->text);
    free(*terminal);
}

void terminal_keep_watching(struct terminal *terminal, int64_t began, const char *what,
                            const char *file, int line)
{
    const bool was_over = terminal->job.shell.pid == 0;
    poll(&(struct pollfd){.fd = terminal->master, .events = POLLIN}, 1, POLL_MILLISECONDS);
    process_has_ended(&terminal->job.shell);
    const bool changed = read_output(terminal);
    if (clock_steady() - began <= WAIT_TIMEOUT && (changed || !was_over))
        return;
    fprintf(stderr, "%s%s", terminal->text, terminal->job.shell.err); /* cmocka would cut it */
    print_error("%s while waiting for: %s\n", was_over ? "it ended" : "gave up", what);
    _fail(file, line);
}

void terminal_type(struct terminal *terminal, const char *bytes)
{
    assert_int_equal(write(terminal->master, bytes, strlen(bytes)), strlen(bytes));
}

void terminal_paste(struct terminal *terminal, const char *text)
{
    AUTO_FREE char *marked = xasprintf(ESC "[200~%s" ESC "[201~", text);
    terminal_type(terminal, marked);
}

/* The emulator grows first and shrinks last, so that it never gets a frame too large for it. */
void terminal_resize(struct terminal *terminal, int columns, int rows)
{
    read_output(terminal);
    const size_t before = terminal->bytes.length;
    vterm_set_size(terminal->emulator, GREATER(rows, terminal->size.ws_row),
                   GREATER(columns, terminal->size.ws_col));
    terminal->size =
        (struct winsize){.ws_row = (unsigned short)rows, .ws_col = (unsigned short)columns};
    assert_int_equal(ioctl(terminal->master, TIOCSWINSZ, &terminal->size), 0);
    WATCH_UNTIL(terminal, strstr(terminal_bytes(terminal) + before, CLEAR_SCREEN));
    vterm_set_size(terminal->emulator, rows, columns);
}

pid_t terminal_pid(const struct terminal *terminal)
{
    return terminal->job.state->pid;
}

void terminal_signal(const struct terminal *terminal, int number)
{
    job_signal(&terminal->job, number);
}

const char *terminal_text(const struct terminal *terminal)
{
    return terminal->text;
}

const char *terminal_row(const struct terminal *terminal, int row)
{
    return (size_t)row < terminal->rows.count ? terminal->rows.items[row] : "";
}

bool terminal_shows(const struct terminal *terminal, const char *text)
{
    return strstr(terminal->text, text) != NULL;
}

static int find_row(const struct terminal *terminal, const char *text)
{
    for (size_t row = 0; row < terminal->rows.count; row++)
        if (strstr(terminal->rows.items[row], text))
            return (int)row;
    return -1;
}

const char *terminal_row_with(const struct terminal *terminal, const char *text)
{
    return terminal_row(terminal, find_row(terminal, text));
}

const char *terminal_selected_row(const struct terminal *terminal)
{
    return terminal_row_with(terminal, "▸");
}

int terminal_column_of(const struct terminal *terminal, const char *row_text, const char *text)
{
    const int row = find_row(terminal, row_text);
    for (int column = 0; row >= 0 && column < terminal->size.ws_col; column++) {
        AUTO_FREE char *rest = read_cells(terminal, row, column);
        if (text_starts_with(rest, text))
            return column;
    }
    return -1;
}

VTermScreen *terminal_screen(const struct terminal *terminal)
{
    return vterm_obtain_screen(terminal->emulator);
}

const char *terminal_bytes(const struct terminal *terminal)
{
    return buf_text(&terminal->bytes);
}

const char *terminal_errors(struct terminal *terminal)
{
    process_has_ended(&terminal->job.shell);
    return terminal->job.shell.err;
}

static bool is_undone(const struct terminal *terminal, const char *change, const char *undoing)
{
    const char *rest = terminal_bytes(terminal);
    while (rest && (rest = strstr(rest, change)))
        if (!(rest = strstr(rest, undoing)))
            return false;
    return true;
}

bool terminal_is_restored(const struct terminal *terminal)
{
    struct termios now;
    assert_int_equal(tcgetattr(terminal->master, &now), 0);
    return now.c_iflag == terminal->original.c_iflag && now.c_oflag == terminal->original.c_oflag &&
           now.c_lflag == terminal->original.c_lflag &&
           is_undone(terminal, ESC "[?1049h", ESC "[?1049l") &&
           is_undone(terminal, ESC "[?25l", ESC "[?25h") &&
           is_undone(terminal, ESC "[?1000h", ESC "[?1000l") &&
           is_undone(terminal, ESC "[?2004h", ESC "[?2004l");
}

bool terminal_is_stopped(const struct terminal *terminal)
{
    return terminal->job.state->stopped;
}

int terminal_wait_exit(struct terminal *terminal)
{
    WATCH_UNTIL(terminal, terminal->job.shell.pid == 0);
    read_output(terminal);
    return terminal->job.shell.exit_code;
}
