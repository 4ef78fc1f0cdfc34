/* The keys that work on every screen, and what they do. Each feature adds its own. */
#include "base/clock.h"
#include "base/file.h"
#include "base/fold.h"
#include "base/text.h"
#include "tui/command/rows.h"
#include "tui/command/table.h"
#include "tui/console/bindings.h"
#include "widgets/terminal.h"

#include <string.h>
#include <strings.h>

static void move(struct console *console, int rows)
{
    if (console->pager.title)
        console->pager.scroll = GREATER(LESSER(console->pager.scroll + rows, FAR), 0);
    else
        console->view->kind->move(console->view, rows);
}

static void act_step(struct console *console, const struct binding *binding, UNUSED int32_t key)
{
    move(console, binding->amount);
}

static void act_page(struct console *console, const struct binding *binding, UNUSED int32_t key)
{
    move(console, binding->amount * GREATER(console->page_rows - 1, 1));
}

void leave_by(struct console *console, const json_t *link)
{
    if (link && console->pane)
        console->pane->window.chosen = true;
    if (link)
        nav_follow(console, link);
}

static void act_open(struct console *console, UNUSED const struct binding *binding,
                     UNUSED int32_t key)
{
    if (console->pane)
        window_pause(&console->pane->window);
    AUTO_JSON json_t *link = console->view->kind->selected(console->view);
    leave_by(console, link);
}

/* One layer at a time. At the top, q quits and Esc never does. */
static void act_back(struct console *console, UNUSED const struct binding *binding,
                     UNUSED int32_t key)
{
    struct pane *pane = console->pane;
    if (console->pager.title)
        pager_close(&console->pager);
    else if (pane && *pane->typed && pane->view.screen != console_parts.search)
        pane_set_filter(pane, "", true);
    else if (console->view->below)
        nav_back_to(console, console->view->below);
    else if (pane && pane->view.screen->is_log && !pane->window.following)
        window_follow(&pane->window);
    else if (pane)
        pane_clear_marks(pane);
}

static void act_quit(struct console *console, UNUSED const struct binding *binding,
                     UNUSED int32_t key)
{
    console->quitting = true;
}

static void act_help(struct console *console, UNUSED const struct binding *binding,
                     UNUSED int32_t key)
{
    if (text_equal(console->pager.title, "Help"))
        pager_close(&console->pager);
    else
        bindings_show_help(console);
}

/* In a list that a link opened, a filter narrows that list. Anywhere but in a list, it searches. */
static void act_prompt(struct console *console, UNUSED const struct binding *binding, int32_t key)
{
    if (key == '/' && console->pane)
        pager_close(&console->pager);
    else if (key == '/')
        nav_show(console, console_parts.search);
    input_open_prompt(console, key == '/' ? PROMPT_FILTER : PROMPT_COMMAND);
}

static void act_choose_screen(struct console *console, UNUSED const struct binding *binding,
                              int32_t key)
{
    for (size_t i = 0; i < console->tab_count; i++)
        if (console->tabs[i]->screen->key == key)
            nav_show(console, console->tabs[i]->screen);
}

static void act_next_screen(struct console *console, UNUSED const struct binding *binding,
                            int32_t key)
{
    size_t current = 0;
    while (console->tabs[current] != nav_tab(console))
        current++;
    const size_t step = key == PRESS_TAB ? 1 : console->tab_count - 1;
    nav_show(console, console->tabs[(current + step) % console->tab_count]->screen);
}

static void act_sort(struct console *console, UNUSED const struct binding *binding,
                     UNUSED int32_t key)
{
    pane_next_sort(console->pane);
}

static void act_reverse(struct console *console, UNUSED const struct binding *binding,
                        UNUSED int32_t key)
{
    struct window *window = &console->pane->window;
    window_set_sort(window, (struct sort){window->sort.field, !window->sort.descending});
}

static void act_pause(struct console *console, UNUSED const struct binding *binding,
                      UNUSED int32_t key)
{
    struct window *window = &console->pane->window;
    (window->following ? window_pause : window_follow)(window);
}

static void act_mark(struct console *console, UNUSED const struct binding *binding,
                     UNUSED int32_t key)
{
    pane_toggle_mark(console->pane);
    window_move(&console->pane->window, 1);
}

static void act_mark_all(struct console *console, UNUSED const struct binding *binding,
                         UNUSED int32_t key)
{
    pane_mark_all(console->pane);
}

static void act_switch_zone(struct console *console, UNUSED const struct binding *binding,
                            UNUSED int32_t key)
{
    clock_use_utc(!clock_uses_utc());
    notices_add(&console->notices, NOTICE_BRIEF, TONE_QUIET, "Times are shown and typed in %s.",
                clock_uses_utc() ? "UTC" : "local time");
}

static void act_switch_mouse(struct console *console, UNUSED const struct binding *binding,
                             UNUSED int32_t key)
{
    terminal_use_mouse(!terminal_uses_mouse());
    notices_add(&console->notices, NOTICE_BRIEF, TONE_QUIET, "%s",
                terminal_uses_mouse() ? "The mouse scrolls and clicks."
                                      : "The mouse selects text.");
}

static void act_copy(struct console *console, UNUSED const struct binding *binding,
                     UNUSED int32_t key)
{
    AUTO_JSON json_t *focus = console->pager.title ? NULL : nav_focus(console);
    AUTO_SHEET struct sheet sheet = {0};
    if (focus)
        describe_row(&sheet, nav_focus_screen(console)->resource, link_row(focus),
                     api_now(console->api));
    AUTO_FREE char *row = sheet_format(&sheet, "");
    const char *text = console->pager.title ? console->pager.to_copy : row;
    if (*text)
        terminal_copy(text);
    notices_add(&console->notices, NOTICE_BRIEF, *text ? TONE_GOOD : TONE_WARN, "%s",
                *text ? "Sent to the clipboard, if your terminal allows that."
                      : "Nothing is selected.");
}

/* "devices-2026-03-01-140211.csv" */
static char *default_name(const char *what, const char *ending)
{
    AUTO_FREE char *stem = fold(what);
    struct time_text now = clock_local(clock_now());
    struct buf name = {0};
    buf_printf(&name, "%s-", stem);
    for (char *space = strchr(name.data, ' '); space; space = strchr(space, ' '))
        *space = '-';
    for (const char *c = now.text; *c; c++)
        if (*c != ':')
            buf_add_char(&name, (char)(*c == ' ' ? '-' : *c));
    buf_add(&name, ending);
    return buf_take(&name);
}

char *path_as_typed(const char *typed)
{
    char *at_home = text_starts_with(typed, "~/") ? path_in_home("HOME", "", typed + 2) : NULL;
    return at_home ? at_home : xstrdup(typed);
}

static const struct command *command_to_export(const struct screen *screen)
{
    for (const struct command *const *each = commands_all(); *each; each++)
        if ((*each)->run == run_list && (*each)->resource == screen->resource)
            return *each;
    return NULL;
}

static void export_list(struct console *console, const struct question *question,
                        const char *answer)
{
    const struct window *window = &console->pane->window;
    AUTO_FREE char *path = path_as_typed(answer);
    AUTO_FREE char *sort = sort_format(window->sort);
    struct arguments arguments = {0};
    strlist_add(&arguments.words, window->filter);
    arguments_set(&arguments, &option_sort, sort);
    arguments_set(&arguments, &option_file, path);
    task_start(task_new(console, question->command, &arguments, NULL));
}

static void act_export(struct console *console, UNUSED const struct binding *binding,
                       UNUSED int32_t key)
{
    const struct screen *screen = console->view->screen;
    AUTO_FREE char *name = default_name(screen->title, ".csv");
    input_ask(
        console,
        (struct question){xstrdup("Export to: "),
                          "Every row that the filter matches. End the name with .csv or .jsonl.",
                          command_to_export(screen), .answered = export_list},
        name);
}

static void save_output(struct console *console, UNUSED const struct question *question,
                        const char *answer)
{
    const struct pager *pager = &console->pager;
    if (!pager->to_copy) /* another page has taken its place meanwhile */
        return;
    AUTO_FREE char *path = path_as_typed(answer);
    const char *ending = strrchr(path, '.');
    AUTO_WIPE char *json =
        ending && strcasecmp(ending, ".json") == 0 ? json_encode_safe(pager->value, true) : NULL;
    AUTO_WIPE char *text = json || !pager->markdown
                               ? xasprintf("%s\n", json ? json : pager->to_copy)
                               : xstrdup(pager->markdown);
    AUTO_ERROR struct error err = {0};
    if (file_exists(path)) {
        error_set(&err, ERROR_FAILED, "%s exists", path);
        error_set_next(&err, "It was left alone. Name a new file.");
    } else if (file_write(path, text, FILE_PRIVATE, &err)) {
        notices_add(&console->notices, NOTICE_RESULT, TONE_GOOD, "✓ Saved to %s", path);
        return;
    }
    notices_add_error(&console->notices, NOTICE_RESULT, "", &err);
}

static void act_save_output(struct console *console, UNUSED const struct binding *binding,
                            UNUSED int32_t key)
{
    AUTO_FREE char *name =
        default_name(console->pager.title, console->pager.markdown ? ".md" : ".txt");
    input_ask(console,
              (struct question){xstrdup("Save to: "), "A name that ends with .json gives JSON.",
                                .answered = save_output},
              name);
}

static bool while_following(const struct console *console)
{
    return console->pane->window.following;
}

static bool while_paused(const struct console *console)
{
    return console->view->screen->is_log && !while_following(console);
}

static bool can_sort(const struct console *console)
{
    return !console->view->screen->is_log && console->pane->window.sort.field;
}

static bool can_mark(const struct console *console)
{
    return console->view->screen->can_mark;
}

static bool can_export(const struct console *console)
{
    return command_to_export(console->view->screen) != NULL;
}

static bool at_top(const struct console *console)
{
    return !console->view->below;
}

static bool further_in(const struct console *console)
{
    return console->pager.title || !at_top(console);
}

static bool in_search(const struct console *console)
{
    return !console->pane || console->view->screen == console_parts.search;
}

static bool has_link(const struct console *console)
{
    AUTO_JSON json_t *link = console->view->kind->selected(console->view);
    return link != NULL;
}

static bool lacks_link(const struct console *console)
{
    return !has_link(console) && !console->view->screen->new_view;
}

static bool has_row(const struct console *console)
{
    return console->pane || console->view->screen->columns;
}

static bool choosing(const struct console *console)
{
    return console->view->screen == console_parts.picker;
}

static bool has_output(const struct console *console)
{
    return console->pager.to_copy != NULL;
}

// clang-format off
const struct binding movement_keys[] = {
    {{PRESS_DOWN, 'j', CONTROL('N')}, ANYWHERE, act_step, "↑ ↓ k j", "move", .amount = 1},
    {{PRESS_UP, 'k', CONTROL('P')}, ANYWHERE, act_step, .amount = -1},
    {{PRESS_WHEEL_DOWN}, ANYWHERE, act_step, .amount = 3},
    {{PRESS_WHEEL_UP}, ANYWHERE, act_step, .amount = -3},
    {{PRESS_PAGE_DOWN, CONTROL('F')}, ANYWHERE, act_page, "PgUp PgDn", "move by a page",
     .amount = 1},
    {{PRESS_PAGE_UP, CONTROL('B')}, ANYWHERE, act_page, .amount = -1},
    {{'G', PRESS_END}, ANYWHERE, act_step, "g G", "go to the first or the last", .amount = FAR},
    {{'g', PRESS_HOME}, ANYWHERE, act_step, .amount = -FAR},
    {{'1', '2', '3', '4', '5', '6', '7', '8'}, ANYWHERE, .run = act_choose_screen},
    {{PRESS_TAB, PRESS_BACK_TAB}, ANYWHERE, act_next_screen, "Tab",
     .help = "next screen; its number goes straight to one"},
    {.run = NULL},
};

const struct binding open_keys[] = {
    {{PRESS_ENTER}, IN_LIST, act_open, "Enter", "open a row, or follow a line that is marked ›",
     "open", .dependence = ON_ROWS},
    {{PRESS_ENTER}, IN_PAGE, act_open, "Enter", .footer = "open", .dependence = ON_ROWS,
     .applies = has_link},
    {{PRESS_DOWN}, IN_PAGE, act_step, "↓", .footer = "choose", .amount = 1, .applies = choosing},
    {{PRESS_DOWN}, IN_PAGE, act_step, "↓", .footer = "links", .amount = 1, .applies = lacks_link},
    {.run = NULL},
};

const struct binding search_keys[] = {
    {{'/'}, ON_A_SCREEN, act_prompt, "/", .footer = "search", .applies = in_search},
    {{'/'}, IN_LIST, act_prompt, "/", "filter a list as you type; elsewhere, search everything",
     .footer = "filter"},
    {{'/'}, IN_PAGER, .run = act_prompt},
    {.run = NULL},
};

const struct binding output_keys[] = {
    {{'s'}, IN_LIST, act_pause, "s", "pause the audit log, or follow it again", "pause",
     .applies = while_following, .permit = PERMIT_READ_AUDIT},
    {{'s'}, IN_LIST, act_pause, "s", .footer = "follow", .applies = while_paused},
    {{'c'}, IN_PAGER, act_copy, "c", .footer = "copy", .applies = has_output},
    {{'e'}, IN_PAGER, act_save_output, "e", .footer = "save", .applies = has_output},
    {{':'}, ANYWHERE, act_prompt, ":", "run a command; Tab completes, ↑ and Ctrl-R recall",
     .footer = "command"},
    {.run = NULL},
};

const struct binding list_keys[] = {
    {{' '}, IN_LIST, act_mark, "Space", "mark or unmark a laptop", "mark", .dependence = ON_ROWS,
     .applies = can_mark, .permit = PERMIT_READ_DEVICES},
    {{'*'}, IN_LIST, act_mark_all, "*", "mark all that match the filter", .applies = can_mark,
     .permit = PERMIT_READ_DEVICES},
    {{'o'}, IN_LIST, act_sort, "o", "sort by the next column", "sort", .applies = can_sort},
    {{'O'}, IN_LIST, act_reverse, "O", "reverse the order", .applies = can_sort},
    {{'c'}, ON_A_SCREEN, act_copy, "c", "copy the row, a receipt or a command's output", "copy",
     .applies = has_row},
    {{'e'}, IN_LIST, act_export, "e", "export the filtered list, or save a receipt or timeline",
     "export", .applies = can_export},
    {.run = NULL},
};

const struct binding general_keys[] = {
    {{'T'}, ANYWHERE, act_switch_zone, "T", .help = "switch between local time and UTC"},
    {{'M'}, ANYWHERE, act_switch_mouse, "M",
     .help = "let the mouse select text, or click and scroll again"},
    {{'?'}, ANYWHERE, act_help, "?", "this help", .footer = "help"},
    {{PRESS_ESCAPE, 'q'}, ANYWHERE, act_back, "Esc", .footer = "back", .applies = further_in},
    {{PRESS_ESCAPE}, ON_A_SCREEN, act_back, "Esc",
     .help = "go back to where you were; in a list, first clear the filter"},
    {{PRESS_ENTER}, IN_PAGER, .run = act_back},
    {{'q'}, ON_A_SCREEN, act_quit, "q", "go back, or quit from the top", .footer = "quit",
     .applies = at_top},
    {{CONTROL('C')}, ANYWHERE, act_quit, "Ctrl-C", .help = "cancel a prompt or dialog, or quit"},
    {.run = NULL},
};
// clang-format on
