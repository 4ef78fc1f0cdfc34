/* The keys that work on every screen, and what they do. Each feature adds its own. */
#include "base/clock.h"
#include "base/file.h"
#include "base/fold.h"
#include "base/text.h"
#include "tui/command/handlers.h"
#include "tui/command/link.h"
#include "tui/command/table.h"
#include "tui/console/actions.h"
#include "tui/console/spend.h"
#include "widgets/terminal.h"

#include <string.h>
#include <strings.h>

static void move(struct console *console, int rows)
{
    if (console->reader.title)
        console->reader.scroll = GREATER(LESSER(console->reader.scroll + rows, FAR), 0);
    else
        console->view->kind->move(console->view, rows);
}

void act_step(struct console *console, const struct binding *binding, UNUSED int32_t key)
{
    move(console, binding->amount);
}

void act_page(struct console *console, const struct binding *binding, UNUSED int32_t key)
{
    move(console, binding->amount * GREATER(console->page_rows - 1, 1));
}

/* The list must still have the same row selected when the person comes back to it. */
static void leave_by(struct console *console, const json_t *link)
{
    if (link && console->pane)
        console->pane->window.chosen = true;
    if (link)
        trail_follow(console, link);
}

void act_open(struct console *console, UNUSED const struct binding *binding, UNUSED int32_t key)
{
    if (console->pane)
        window_pause(&console->pane->window);
    AUTO_JSON json_t *link = console->view->kind->selected(console->view);
    leave_by(console, link);
}

void act_open_person(struct console *console, UNUSED const struct binding *binding,
                     UNUSED int32_t key)
{
    AUTO_FREE char *email = focus_key(console, &users_resource);
    AUTO_JSON json_t *link = link_to_key(&users_resource, email);
    leave_by(console, link);
}

/* One layer at a time. At the top, q quits and Esc never does. */
void act_back(struct console *console, UNUSED const struct binding *binding, UNUSED int32_t key)
{
    struct pane *pane = console->pane;
    if (console->reader.title)
        reader_close(&console->reader);
    else if (pane && *pane->typed && pane->view.screen != &search_screen)
        pane_set_filter(pane, "", true);
    else if (console->view->below)
        trail_back_to(console, console->view->below);
    else if (pane && pane->view.screen->is_log && !pane->window.following)
        window_follow(&pane->window);
    else if (pane)
        pane_clear_marks(pane);
}

void act_quit(struct console *console, UNUSED const struct binding *binding, UNUSED int32_t key)
{
    console->quitting = true;
}

void act_help(struct console *console, UNUSED const struct binding *binding, UNUSED int32_t key)
{
    if (text_equal(console->reader.title, "Help"))
        reader_close(&console->reader);
    else
        bindings_show_help(console);
}

/* In a list that a link opened, a filter narrows that list. Anywhere but in a list, it searches. */
void act_prompt(struct console *console, UNUSED const struct binding *binding, int32_t key)
{
    if (key == '/' && console->pane)
        reader_close(&console->reader);
    else if (key == '/')
        trail_show(console, &search_screen);
    input_open_prompt(console, key == '/' ? PROMPT_FILTER : PROMPT_COMMAND);
}

void act_choose_screen(struct console *console, UNUSED const struct binding *binding, int32_t key)
{
    for (size_t i = 0; i < console->tab_count; i++)
        if (console->tabs[i]->screen->key == key)
            trail_show(console, console->tabs[i]->screen);
}

void act_next_screen(struct console *console, UNUSED const struct binding *binding, int32_t key)
{
    size_t current = 0;
    while (console->tabs[current] != trail_tab(console))
        current++;
    const size_t step = key == PRESS_TAB ? 1 : console->tab_count - 1;
    trail_show(console, console->tabs[(current + step) % console->tab_count]->screen);
}

void act_sort(struct console *console, UNUSED const struct binding *binding, UNUSED int32_t key)
{
    pane_next_sort(console->pane);
}

void act_reverse(struct console *console, UNUSED const struct binding *binding, UNUSED int32_t key)
{
    struct window *window = &console->pane->window;
    window_set_sort(window, (struct sort){window->sort.field, !window->sort.descending});
}

void act_pause(struct console *console, UNUSED const struct binding *binding, UNUSED int32_t key)
{
    struct window *window = &console->pane->window;
    (window->following ? window_pause : window_follow)(window);
}

void act_mark(struct console *console, UNUSED const struct binding *binding, UNUSED int32_t key)
{
    pane_toggle_mark(console->pane);
    window_move(&console->pane->window, 1);
}

void act_mark_all(struct console *console, UNUSED const struct binding *binding, UNUSED int32_t key)
{
    pane_mark_all(console->pane);
}

void act_on_alert(struct console *console, UNUSED const struct binding *binding, UNUSED int32_t key)
{
    AUTO_FREE char *filter =
        xasprintf("device:%s", json_text(alerts_latest(&console->alerts), "device"));
    trail_show(console, &audit_screen);
    pane_set_filter(console->pane, filter, false);
    alerts_drop_latest(&console->alerts);
}

void act_switch_zone(struct console *console, UNUSED const struct binding *binding,
                     UNUSED int32_t key)
{
    clock_use_utc(!clock_uses_utc());
    notices_add(&console->notices, NOTICE_BRIEF, TONE_QUIET, "Times are shown and typed in %s.",
                clock_uses_utc() ? "UTC" : "local time");
}

void act_switch_mouse(struct console *console, UNUSED const struct binding *binding,
                      UNUSED int32_t key)
{
    terminal_use_mouse(!terminal_uses_mouse());
    notices_add(&console->notices, NOTICE_BRIEF, TONE_QUIET, "%s",
                terminal_uses_mouse() ? "The mouse scrolls and clicks."
                                      : "The mouse selects text.");
}

void act_copy(struct console *console, UNUSED const struct binding *binding, UNUSED int32_t key)
{
    AUTO_JSON json_t *focus = console->reader.title ? NULL : trail_focus(console);
    AUTO_SHEET struct sheet sheet = {0};
    if (focus)
        describe_row(&sheet, trail_focus_screen(console)->resource, link_row(focus),
                     api_now(console->api));
    AUTO_FREE char *row = sheet_format(&sheet, "");
    const char *text = console->reader.title ? console->reader.to_copy : row;
    if (*text)
        terminal_copy(text);
    notices_add(&console->notices, NOTICE_BRIEF, *text ? TONE_GOOD : TONE_WARN, "%s",
                *text ? "Sent to the clipboard, if your terminal allows that."
                      : "Nothing is selected.");
}

/* "devices-2026-03-01-140211.csv" */
static char *usual_name(const char *what, const char *ending)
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

const struct command *command_to_export(const struct screen *screen)
{
    for (const struct command *command = commands; command < commands + command_count; command++)
        if (command->run == run_list && command->resource == screen->resource)
            return command;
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

void act_export(struct console *console, UNUSED const struct binding *binding, UNUSED int32_t key)
{
    const struct screen *screen = console->view->screen;
    AUTO_FREE char *name = usual_name(screen->title, ".csv");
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
    const struct reader *reader = &console->reader;
    if (!reader->to_copy) /* another page has taken its place meanwhile */
        return;
    AUTO_FREE char *path = path_as_typed(answer);
    const char *ending = strrchr(path, '.');
    AUTO_WIPE char *json =
        ending && strcasecmp(ending, ".json") == 0 ? json_encode_safe(reader->value, true) : NULL;
    AUTO_WIPE char *text = json || !reader->markdown
                               ? xasprintf("%s\n", json ? json : reader->to_copy)
                               : xstrdup(reader->markdown);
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

void act_save_output(struct console *console, UNUSED const struct binding *binding,
                     UNUSED int32_t key)
{
    AUTO_FREE char *name =
        usual_name(console->reader.title, console->reader.markdown ? ".md" : ".txt");
    input_ask(console,
              (struct question){xstrdup("Save to: "), "A name that ends with .json gives JSON.",
                                .answered = save_output},
              name);
}

#define ON_A_SCREEN (IN_LIST | IN_PAGE)
#define ANYWHERE (IN_LIST | IN_PAGE | IN_READER)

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
    return console->view->screen == &devices_screen;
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
    return console->reader.title || !at_top(console);
}

static bool in_search(const struct console *console)
{
    return !console->pane || console->view->screen == &search_screen;
}

static bool has_link(const struct console *console)
{
    AUTO_JSON json_t *link = console->view->kind->selected(console->view);
    return link != NULL;
}

static bool lacks_link(const struct console *console)
{
    return !has_link(console) && !on_spend(console);
}

static bool has_row(const struct console *console)
{
    return console->pane || console->view->screen->columns;
}

static bool choosing(const struct console *console)
{
    return console->view->screen == &choice_screen;
}

static bool choosing_a_laptop(const struct console *console)
{
    return choosing(console) && trail_focus_screen(console) == &devices_screen;
}

static bool on_person(const struct console *console)
{
    return trail_focus_screen(console) == &users_screen && !choosing(console);
}

static bool on_all_laptops(const struct console *console)
{
    return on_person(console) || choosing(console);
}

static bool near_person(const struct console *console)
{
    return screen_field_for(trail_focus_screen(console), &users_resource) != NULL;
}

static bool leads_to_person(const struct console *console)
{
    return near_person(console) && trail_focus_screen(console) != &users_screen;
}

static bool on_host(const struct console *console)
{
    return trail_focus_screen(console) == &hosts_screen;
}

static bool has_vms_offer(const struct console *console)
{
    return json_array_size(json_object_get(console->reader.offers, "vms stop")) > 0;
}

static bool has_admins_offer(const struct console *console)
{
    return json_array_size(json_object_get(console->reader.offers, "admins revoke")) > 0;
}

static bool has_timeline_offer(const struct console *console)
{
    return json_array_size(json_object_get(console->reader.offers, "devices timeline")) == 1;
}

static bool has_alert(const struct console *console)
{
    return alerts_latest(&console->alerts) != NULL;
}

static bool has_output(const struct console *console)
{
    return console->reader.to_copy != NULL;
}

/* For a row of the command's own resource, and for that or any row that refers to one. */
#define ON_ROW(name) .command = (name), .dependence = ON_THE_RIGHT_ROW, .reach = REACH_OWN
#define NEAR_ROW(name) .command = (name), .dependence = ON_THE_RIGHT_ROW, .reach = REACH_REFERRED
#define ON_OWNER(name, where) .command = (name), .dependence = ON_THE_RIGHT_ROW, .applies = (where)

/* In the order of the help, and of the footer. When that is short of room it keeps its first
 * entries and its last two. Of two for one key, the first that applies counts. */
// clang-format off
const struct binding bindings[] = {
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

    {{PRESS_ENTER}, IN_PAGE, act_on_selection, "Enter", .footer = "revoke",
     .command = "devices revoke", .applies = choosing_a_laptop},
    {{PRESS_ENTER}, IN_LIST, act_open, "Enter", "open a row, or follow a line that is marked ›",
     "open", .dependence = ON_ROWS},
    {{PRESS_ENTER}, IN_PAGE, act_open, "Enter", .footer = "open", .dependence = ON_ROWS,
     .applies = has_link},
    {{PRESS_DOWN}, IN_PAGE, act_step, "↓", .footer = "choose", .amount = 1, .applies = choosing},
    {{PRESS_DOWN}, IN_PAGE, act_step, "↓", .footer = "links", .amount = 1, .applies = lacks_link},
    {{'b', PRESS_RIGHT}, IN_PAGE, act_spend_group, "b", "in Spend: by person, team, model and so on; also ← →",
     "group", .amount = 1, .applies = on_spend, .permit = PERMIT_READ_SPEND},
    {{PRESS_LEFT}, IN_PAGE, act_spend_group, .amount = -1, .applies = on_spend},
    {{'['}, IN_PAGE, act_spend_month, "[ ]", "in Spend: the month before or after", "month",
     .amount = -1, .applies = on_spend, .permit = PERMIT_READ_SPEND},
    {{']'}, IN_PAGE, act_spend_month, .amount = 1, .applies = on_spend},
    {{'/'}, IN_PAGE, act_spend_filter, "/", .footer = "filter", .applies = on_spend},
    {{'e'}, IN_PAGE, act_spend_export, "e", .footer = "export", .command = "spend report",
     .dependence = ON_ROWS, .applies = on_spend},
    {{'B'}, IN_PAGE, act_spend_budget, "B", "in Spend: set that person's or team's budget", "budget",
     .command = "spend budget", .dependence = ON_ROWS, .applies = on_budget_holder},
    {{'p'}, IN_PAGE, act_spend_person, "p", .footer = "person", .dependence = ON_ROWS,
     .applies = on_spend_of_person},
    {{'o'}, IN_PAGE, act_spend_sort, "o", .footer = "sort", .applies = on_spend},
    {{'O'}, IN_PAGE, act_spend_reverse, .applies = on_spend},
    {{PRESS_ESCAPE}, IN_PAGE, act_spend_unfilter, .applies = on_filtered_spend},
    {{'/'}, ON_A_SCREEN, act_prompt, "/", .footer = "search", .applies = in_search},
    {{'/'}, IN_LIST, act_prompt, "/", "filter a list as you type; elsewhere, search everything",
     .footer = "filter"},
    {{'/'}, IN_READER, .run = act_prompt},

    {{'H'}, ON_A_SCREEN, act_on_owner, "H", .footer = "hold all",
     ON_OWNER("devices hold", on_all_laptops)},
    {{'R'}, ON_A_SCREEN, act_on_owner, "R", .footer = "revoke one",
     ON_OWNER("devices revoke", on_person)},
    {{'R'}, ON_A_SCREEN, act_on_selection, "R",
     "revoke the selected or marked laptops, for good; on a person, choose which", "revoke",
     NEAR_ROW("devices revoke")},
    {{'R'}, ON_A_SCREEN, act_on_selection, "R", .footer = "revoke", ON_ROW("admins revoke")},
    {{'H'}, ON_A_SCREEN, act_on_selection, "H", "hold them until released; on a person, all theirs",
     "hold", NEAR_ROW("devices hold")},
    {{'X'}, ON_A_SCREEN, act_on_selection, "X", "end the selected session", "end",
     ON_ROW("sessions end")},
    {{'S'}, ON_A_SCREEN, act_on_selection, "S", "stop the selected VM, or those on a receipt",
     "stop", ON_ROW("vms stop")},
    {{'U'}, ON_A_SCREEN, act_on_selection, "U", "start the selected VM", "start",
     ON_ROW("vms start")},
    {{'D'}, ON_A_SCREEN, act_on_selection, "D", "discard the homes that the selected VM has set aside",
     ON_ROW("vms discard")},
    {{'E'}, ON_A_SCREEN, act_set_egress, "E", "set what the selected VM may reach", "egress",
     ON_ROW("vms egress")},
    {{'A'}, ON_A_SCREEN, act_allow_host, "A", "allow the selected host, on a VM's page", "allow",
     ON_OWNER("vms allow", on_host)},
    {{'S'}, ON_A_SCREEN, act_on_selection, "S", "suspend the selected person", "suspend",
     ON_ROW("users suspend")},
    {{'P'}, ON_A_SCREEN, act_on_selection, "P", "give them a Google Cloud project and a VM",
     "provision", ON_ROW("users provision")},
    {{'S'}, IN_READER, act_on_offer, "S", .footer = "stop the sandbox", .command = "vms stop",
     .applies = has_vms_offer},
    {{'A'}, IN_READER, act_on_offer, "A", "on a receipt, revoke the owner's staff certificates too",
     "revoke staff cert", .command = "admins revoke", .applies = has_admins_offer},
    {{'t'}, ON_A_SCREEN, act_since, "t", "the laptop's timeline: all that it did since some time",
     "timeline", NEAR_ROW("devices timeline")},
    {{'t'}, ON_A_SCREEN, act_since, "t", ON_OWNER("devices timeline", on_person)},
    {{'t'}, IN_READER, act_since, "t", .footer = "timeline", .command = "devices timeline",
     .applies = has_timeline_offer},
    {{'s'}, IN_LIST, act_pause, "s", "pause the audit log, or follow it again", "pause",
     .applies = while_following, .permit = PERMIT_READ_AUDIT},
    {{'s'}, IN_LIST, act_pause, "s", .footer = "follow", .applies = while_paused},
    {{'c'}, IN_READER, act_copy, "c", .footer = "copy", .applies = has_output},
    {{'e'}, IN_READER, act_save_output, "e", .footer = "save", .applies = has_output},
    {{':'}, ANYWHERE, act_prompt, ":", "run a command; Tab completes, ↑ and Ctrl-R recall",
     .footer = "command"},

    {{'p'}, ON_A_SCREEN, act_open_person, "p", "go to the person that the row belongs to", "person",
     .dependence = ON_ROWS, .applies = leads_to_person},
    {{'d'}, ON_A_SCREEN, act_diagnose, "d", "diagnose why that person cannot connect",
     "diagnose", .command = "users diagnose", .dependence = ON_ROWS, .applies = near_person},
    {{'r'}, ON_A_SCREEN, act_on_selection, "r", "show the receipt of a revoke or hold", "receipt",
     NEAR_ROW("devices receipt")},
    {{'U'}, ON_A_SCREEN, act_on_selection, "U", "release a hold", "release",
     NEAR_ROW("devices release")},
    {{'U'}, ON_A_SCREEN, act_on_selection, "U", "restore a suspended person", "restore",
     ON_ROW("users restore")},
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
    {{'a'}, ANYWHERE, act_on_alert, "a", "look at the events behind an alert, which clears it",
     .applies = has_alert, .permit = PERMIT_READ_AUDIT},
    {{'T'}, ANYWHERE, act_switch_zone, "T", .help = "switch between local time and UTC"},
    {{'M'}, ANYWHERE, act_switch_mouse, "M",
     .help = "let the mouse select text, or click and scroll again"},

    {{'?'}, ANYWHERE, act_help, "?", "this help", .footer = "help"},
    {{PRESS_ESCAPE, 'q'}, ANYWHERE, act_back, "Esc", .footer = "back", .applies = further_in},
    {{PRESS_ESCAPE}, ON_A_SCREEN, act_back, "Esc",
     .help = "go back to where you were; in a list, first clear the filter"},
    {{PRESS_ENTER}, IN_READER, .run = act_back},
    {{'q'}, ON_A_SCREEN, act_quit, "q", "go back, or quit from the top", .footer = "quit",
     .applies = at_top},
    {{CONTROL('C')}, ANYWHERE, act_quit, "Ctrl-C", .help = "cancel a prompt or dialog, or quit"},
};
// clang-format on

const size_t binding_count = COUNT(bindings);
