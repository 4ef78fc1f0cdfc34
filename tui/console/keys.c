/* Every key: the table that bindings.h reads. */
#include "tui/console/actions.h"
#include "tui/console/spend.h"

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
