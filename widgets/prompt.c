#include "widgets/prompt.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <locale.h>
#include <readline/history.h>
#include <readline/readline.h>
#include <stdlib.h>

enum {
    HISTORY_LINES = 1000
};

/* Keys as readline's Emacs keymap knows them. Nothing else is fed to it, so it can never wait for
 * the rest of a sequence. */
static const struct {
    int32_t code;
    const char *bytes;
    bool needs_history;
} editing_keys[] = {
    {PRESS_LEFT, "\002", false},        {CONTROL('B'), "\002", false},
    {PRESS_RIGHT, "\006", false},       {CONTROL('F'), "\006", false},
    {PRESS_HOME, "\001", false},        {CONTROL('A'), "\001", false},
    {PRESS_END, "\005", false},         {CONTROL('E'), "\005", false},
    {PRESS_DELETE, "\004", false},      {CONTROL('D'), "\004", false},
    {PRESS_BACKSPACE, "\177", false},   {CONTROL('K'), "\013", false},
    {CONTROL('U'), "\025", false},      {CONTROL('W'), "\027", false},
    {CONTROL('Y'), "\031", false},      {CONTROL('T'), "\024", false},
    {CONTROL('_'), "\037", false},      {PRESS_WORD_LEFT, "\033b", false},
    {PRESS_WORD_RIGHT, "\033f", false}, {PRESS_WORD_BACKSPACE, "\033\177", false},
    {PRESS_UP, "\020", true},           {CONTROL('P'), "\020", true},
    {PRESS_DOWN, "\016", true},         {CONTROL('N'), "\016", true},
    {CONTROL('R'), "\022", true},
};

static struct {
    char *history_path;
    FILE *nowhere;
    const char *feeding;
    bool with_history;
} prompt = {.feeding = ""};

static int next_byte(UNUSED FILE *stream)
{
    return *prompt.feeding ? (unsigned char)*prompt.feeding++ : CONTROL('G');
}

static int bytes_are_waiting(void)
{
    return *prompt.feeding != '\0';
}

static void leave_drawing_to_us(void)
{
}

static void discard_line(char *line)
{
    rl_free(line);
}

/* A history that cannot be kept is no reason to stay out of the console. */
static void load_history(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    AUTO_ERROR struct error ignored = {0};
    folder_create(dirname(copy), &ignored);
    const int fd = open(path, O_CREAT | O_WRONLY | O_CLOEXEC, FILE_PRIVATE);
    if (fd < 0)
        return;
    close(fd);
    prompt.history_path = xstrdup(path);
    history_truncate_file(path, HISTORY_LINES);
    read_history(path);
}

void prompt_start(const char *history_path)
{
    prompt.nowhere = fopen("/dev/null", "r+");
    if (!prompt.nowhere)
        fatal("cannot open /dev/null");
    rl_readline_name = "sandbox-admin";
    rl_instream = rl_outstream = prompt.nowhere;
    rl_catch_signals = rl_catch_sigwinch = rl_change_environment = 0;
    rl_prep_term_function = NULL;
    rl_deprep_term_function = NULL;
    rl_getc_function = next_byte;
    rl_input_available_hook = bytes_are_waiting;
    rl_redisplay_function = leave_drawing_to_us;
    setenv("LC_ALL", setlocale(LC_CTYPE, NULL),
           1); /* or readline goes back to a locale without UTF-8 */
    rl_initialize();

    static const char *const settings[][2] = {{"editing-mode", "emacs"},
                                              {"input-meta", "on"},
                                              {"output-meta", "on"},
                                              {"convert-meta", "off"},
                                              {"bell-style", "none"},
                                              {"blink-matching-paren", "off"},
                                              {"enable-bracketed-paste", "off"},
                                              {"revert-all-at-newline", "on"}};
    for (size_t i = 0; i < COUNT(settings); i++)
        rl_variable_bind(settings[i][0], settings[i][1]);
    if (history_path)
        load_history(history_path);
}

void prompt_stop(void)
{
    rl_clear_history();
    string_release(&prompt.history_path);
    fclose(prompt.nowhere);
}

void prompt_open(bool with_history)
{
    prompt.with_history = with_history;
    using_history();
    rl_callback_handler_install("", discard_line);
}

static void feed(const char *bytes)
{
    for (prompt.feeding = bytes; *prompt.feeding;)
        rl_callback_read_char();
    prompt.feeding = "";
}

/* Going back to the end of the history makes readline let go of the line that it had set aside,
 * and accepting that line makes it undo the edits to every line that was recalled. */
void prompt_close(void)
{
    rl_callback_sigcleanup();
    rl_end_of_history(1, 0);
    feed("\r");
    rl_callback_handler_remove();
}

void prompt_key(const struct key *key)
{
    AUTO_BUF struct buf typed = {0};
    if (key->code == PRESS_PASTE)
        buf_add(&typed, key->pasted);
    else if (key_is_printable(key->code))
        text_add_character(&typed, key->code);
    for (size_t i = 0; i < COUNT(editing_keys); i++)
        if (editing_keys[i].code == key->code &&
            (prompt.with_history || !editing_keys[i].needs_history))
            buf_add(&typed, editing_keys[i].bytes);

    /* On an empty line, Ctrl-D would be the end of input. */
    if (rl_end > 0 || !text_equal(typed.data, "\004"))
        feed(buf_text(&typed));
}

const char *prompt_text(void)
{
    return rl_line_buffer;
}

bool prompt_is_searching(void)
{
    return RL_ISSTATE(RL_STATE_ISEARCH);
}

size_t prompt_point(void)
{
    return (size_t)rl_point;
}

void prompt_replace(size_t from, const char *text)
{
    rl_delete_text((int)from, rl_point);
    rl_point = (int)from;
    rl_insert_text(text);
}

void prompt_remember(const char *line, bool lasting)
{
    const HIST_ENTRY *last = history_get(history_base + history_length - 1);
    if (last && text_equal(last->line, line))
        return;
    add_history(line);
    if (lasting && prompt.history_path)
        append_history(1, prompt.history_path);
}

void draw_edited(struct area line, struct style style, const char *text, size_t point)
{
    AUTO_FREE char *typed = xstrndup(text, point);
    AUTO_FREE char *before = text_safe(typed);
    const char *visible = before;
    for (int excess = text_width(before) - line.width + 1; excess > 0 && *visible;
         excess = text_width(visible) - line.width + 1)
        visible += text_prefix(visible, GREATER(excess, 2));
    draw_text(&line, style, visible);
    draw_cursor(line);
    draw_text(&line, style, text + point);
}

void prompt_draw(struct area line, const char *sign)
{
    draw_text(&line, STYLE(TONE_ACCENT, .bold = true),
              prompt_is_searching() ? rl_display_prompt : sign);
    draw_edited(line, STYLE(TONE_PLAIN), rl_line_buffer, prompt_point());
}
