#include "widgets/terminal.h"

#include "base/crypto/secret.h"
#include "base/fold.h"
#include "base/text.h"
#include "widgets/theme.h"

#include <ctype.h>
#include <curses.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define PASTE_MARKS_ON "\033[?2004h"
#define PASTE_MARKS_OFF "\033[?2004l"
#define MOUSE_ON "\033[?1000h\033[?1006h"
#define MOUSE_OFF "\033[?1006l\033[?1000l"

static const int loop_signals[] = {SIGWINCH, SIGTSTP, SIGCONT, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static const int crash_signals[] = {SIGABRT, SIGSEGV, SIGBUS, SIGFPE};

static struct {
    SCREEN *screen;
    struct loop *loop;
    struct terminal_listener listener;
    struct key_decoder decoder;
    struct timer pause;
    bool mouse;
    struct termios original;
    struct sigaction before_crash[COUNT(crash_signals)];
} terminal;

static void send_now(const char *text)
{
    fputs(text, stdout);
    fflush(stdout);
}

static void stop_catching_crashes(void)
{
    before_fatal = NULL;
    for (size_t i = 0; i < COUNT(crash_signals); i++)
        sigaction(crash_signals[i], &terminal.before_crash[i], NULL);
}

/* Curses cannot be called from a handler, so this writes xterm's sequences directly. */
static void restore_in_signal_handler(void)
{
    static const char restore[] = MOUSE_OFF PASTE_MARKS_OFF "\033[m\033[?25h\033[?1049l";
    UNUSED const ssize_t written = write(STDOUT_FILENO, restore, sizeof restore - 1);
    tcsetattr(STDIN_FILENO, TCSANOW, &terminal.original);
    stop_catching_crashes();
}

static void on_crash(int number)
{
    restore_in_signal_handler();
    if (number == SIGABRT) /* a fault comes again by itself, to the earlier handler */
        raise(number);
}

static void follow_size(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
        resize_term(size.ws_row, size.ws_col);
    clearok(curscr, TRUE);
}

bool terminal_needs_frame(void)
{
    return is_cleared(curscr);
}

static void take_over(void)
{
    reset_prog_mode();
    follow_size();
    send_now(terminal.mouse ? PASTE_MARKS_ON MOUSE_ON : PASTE_MARKS_ON);
}

static void give_back(void)
{
    send_now(terminal.mouse ? MOUSE_OFF PASTE_MARKS_OFF : PASTE_MARKS_OFF);
    endwin();
}

static void on_signal(void *context, int number);

/* `whom` is 0 for the whole job, as the terminal would have done with Ctrl-Z. */
static void suspend(pid_t whom)
{
    give_back();
    loop_on_signal(terminal.loop, SIGTSTP, NULL, NULL);
    kill(whom, SIGTSTP);
    loop_on_signal(terminal.loop, SIGTSTP, on_signal, NULL);
    take_over();
}

static void on_signal(UNUSED void *context, int number)
{
    if (number == SIGWINCH)
        follow_size();
    else if (number == SIGTSTP)
        suspend(getpid());
    else if (number == SIGCONT)
        take_over();
    else
        terminal.listener.ended(terminal.listener.context);
}

static void deliver(struct key key)
{
    if (key.code == CONTROL('Z'))
        suspend(0);
    else if (key.code == CONTROL('L'))
        follow_size();
    else
        terminal.listener.key(terminal.listener.context, key);
}

static void on_pause(UNUSED void *context)
{
    struct key key;
    if (key_decoder_give_up(&terminal.decoder, &key))
        deliver(key);
}

static void on_input(UNUSED void *context, int fd, UNUSED short events)
{
    char bytes[4096];
    const ssize_t length = read(fd, bytes, sizeof bytes);
    if (length < 0 && (errno == EINTR || errno == EAGAIN))
        return;
    if (length <= 0) {
        loop_unwatch(terminal.loop, fd);
        terminal.listener.ended(terminal.listener.context);
        return;
    }
    for (ssize_t i = 0; i < length; i++)
        if (bytes[i])
            buf_add_char(&terminal.decoder.unread, bytes[i]);
    for (struct key key; key_decoder_next(&terminal.decoder, &key);)
        deliver(key);

    const int timeout = key_decoder_timeout(&terminal.decoder);
    if (timeout)
        timer_start(terminal.loop, &terminal.pause, timeout);
    else
        timer_stop(&terminal.pause);
}

bool terminal_check(struct error *err)
{
    if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
        return true;
    error_set(err, ERROR_USAGE, "the console needs a terminal");
    return advise(err, "In a script or a pipe, give a command, such as 'devices list'.");
}

/* A terminal that this machine has no description of, such as a new one over ssh, is far more
 * likely to speak xterm than not. */
static bool start_curses(struct error *err)
{
    const char *type = getenv("TERM");
    unsetenv("LINES"); /* curses would trust these over the real size, for good */
    unsetenv("COLUMNS");
    terminal.screen = newterm(type, stdout, stdin);
    if (!terminal.screen)
        terminal.screen = newterm("xterm-256color", stdout, stdin);
    if (terminal.screen && tigetstr("cup"))
        return true;
    error_set(err, ERROR_FAILED, "the terminal type \"%s\" cannot show a full screen",
              type ? type : "");
    return advise(err, "Set TERM, for example to xterm-256color, or give a command.");
}

bool terminal_open(struct loop *loop, const struct terminal_listener *listener, struct error *err)
{
    terminal.loop = loop;
    terminal.listener = *listener;
    terminal.pause = (struct timer){.fire = on_pause};
    tcgetattr(STDIN_FILENO, &terminal.original);

    /* First, so that curses finds these signals taken and installs no handlers of its own. */
    for (size_t i = 0; i < COUNT(loop_signals); i++)
        loop_on_signal(loop, loop_signals[i], on_signal, NULL);
    for (size_t i = 0; i < COUNT(crash_signals); i++)
        sigaction(crash_signals[i], &(struct sigaction){.sa_handler = on_crash},
                  &terminal.before_crash[i]);
    before_fatal = restore_in_signal_handler;
    if (!start_curses(err)) {
        terminal_close();
        return false;
    }
    raw(); /* so that a Ctrl-C or Ctrl-Z inside a paste is not a signal */
    noecho();
    nonl();
    typeahead(-1);
    theme_start();
    def_prog_mode();
    send_now(PASTE_MARKS_ON);
    loop_watch(loop, STDIN_FILENO, POLLIN, on_input, NULL);
    return true;
}

void terminal_close(void)
{
    if (terminal.screen) {
        give_back();
        delscreen(terminal.screen);
        terminal.screen = NULL;
    }
    clearerr(stdout);
    loop_unwatch(terminal.loop, STDIN_FILENO);
    timer_stop(&terminal.pause);
    key_decoder_free(&terminal.decoder);
    for (size_t i = 0; i < COUNT(loop_signals); i++)
        loop_on_signal(terminal.loop, loop_signals[i], NULL, NULL);
    stop_catching_crashes();
}

void terminal_use_mouse(bool mouse)
{
    if (mouse != terminal.mouse)
        send_now(mouse ? MOUSE_ON : MOUSE_OFF);
    terminal.mouse = mouse;
}

bool terminal_uses_mouse(void)
{
    return terminal.mouse;
}

/* With no locale at all, as in many containers, UTF-8 is by far the better guess. */
bool terminal_lacks_unicode(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    const char *type = getenv("TERM");
    if (type && text_starts_with(type, "vt") && isdigit((unsigned char)type[2]))
        return true;
    for (size_t i = 0; i < COUNT(variables); i++) {
        const char *value = getenv(variables[i]);
        AUTO_FREE char *locale = fold(value ? value : "");
        if (*locale)
            return !strstr(locale, "utf-8") && !strstr(locale, "utf8");
    }
    return false;
}

void terminal_copy(const char *text)
{
    AUTO_FREE char *encoded = base64_encode(text, strlen(text));
    AUTO_FREE char *sequence = xasprintf("\033]52;c;%s\a", encoded);
    send_now(sequence);
}
