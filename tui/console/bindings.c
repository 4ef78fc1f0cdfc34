#include "tui/console/bindings.h"

#include "base/text.h"
#include "tui/commands/table.h"
#include "tui/console/actions.h"

#include <string.h>

#define ON_A_SCREEN (IN_LIST | IN_DETAILS)
#define ANYWHERE (IN_LIST | IN_DETAILS | IN_READER)

static bool on_log(const struct console *console)
{
    return console->pane->screen->is_log;
}

static bool while_following(const struct console *console)
{
    return console->pane->window.following;
}

static bool while_paused(const struct console *console)
{
    return on_log(console) && !while_following(console);
}

static bool off_log(const struct console *console)
{
    return !on_log(console);
}

static bool on_devices(const struct console *console)
{
    return console->pane->screen->resource == &devices_resource;
}

static bool may_have_device(const struct console *console)
{
    return console->pane->screen->device_field != NULL;
}

static bool on_sessions(const struct console *console)
{
    return console->pane->screen == &sessions_screen;
}

static bool on_vms(const struct console *console)
{
    return console->pane->screen == &vms_screen;
}

static bool has_offer(const struct console *console)
{
    return json_array_size(console->reader.stoppable) > 0;
}

static bool has_alert(const struct console *console)
{
    return alerts_latest(&console->alerts) != NULL;
}

static bool has_copy(const struct console *console)
{
    return console->reader.to_copy != NULL;
}

#define ON_ROW(name, where) .command = (name), .dependence = ON_THE_RIGHT_ROW, .applies = (where)

/* In the order of the help, and of the footer. When that is short of room it keeps its first
 * entries and its last two. */
// clang-format off
static const struct binding bindings[] = {
    {{PRESS_DOWN, 'j', CONTROL('N')}, ANYWHERE, act_step, "↑ ↓ k j", "move", .amount = 1},
    {{PRESS_UP, 'k', CONTROL('P')}, ANYWHERE, act_step, .amount = -1},
    {{PRESS_PAGE_DOWN, CONTROL('F')}, ANYWHERE, act_page, "PgUp PgDn", "move by a page", .amount = 1},
    {{PRESS_PAGE_UP, CONTROL('B')}, ANYWHERE, act_page, .amount = -1},
    {{'G', PRESS_END}, ANYWHERE, act_jump, "g G", "go to the first or the last", .amount = 1},
    {{'g', PRESS_HOME}, ANYWHERE, act_jump, .amount = -1},
    {{'1', '2', '3', '4', '5', '6', '7', '8'}, ANYWHERE, .run = act_choose_screen},
    {{PRESS_TAB, PRESS_BACK_TAB}, ANYWHERE, act_next_screen, "Tab",
     .help = "next screen; its number goes straight to one"},

    {{PRESS_ENTER}, IN_LIST, act_open, "Enter", "details", "details", .dependence = ON_ROWS},
    {{'/'}, ON_A_SCREEN, act_prompt, "/", "filter as you type", .footer = "filter"},
    {{'/'}, IN_READER, .run = act_prompt},
    {{'R'}, ON_A_SCREEN, act_on_selection, "R", "revoke the selected or marked laptops, for good",
     "revoke", ON_ROW("devices revoke", may_have_device)},
    {{'H'}, ON_A_SCREEN, act_on_selection, "H", "hold them: blocked until released", "hold",
     ON_ROW("devices hold", may_have_device)},
    {{'X'}, ON_A_SCREEN, act_on_selection, "X", "end the selected session", "end",
     ON_ROW("sessions end", on_sessions)},
    {{'S'}, ON_A_SCREEN, act_on_selection, "S", "stop the selected VM, or those on a receipt", "stop",
     ON_ROW("vms stop", on_vms)},
    {{'S'}, IN_READER, act_on_offer, "S", .footer = "stop the sandbox", .command = "vms stop",
     .applies = has_offer},
    {{'s'}, IN_LIST, act_pause, "s", "pause the audit log, or follow it again", "pause",
     .applies = while_following},
    {{'s'}, IN_LIST, act_pause, "s", .footer = "follow", .applies = while_paused},
    {{'c'}, IN_READER, act_copy, "c", "copy a receipt or a command's output", "copy",
     .applies = has_copy},
    {{':'}, ANYWHERE, act_prompt, ":", "run a command; Tab completes, ↑ and Ctrl-R recall",
     .footer = "command"},
    {{'r'}, ON_A_SCREEN, act_on_selection, "r", "show the receipt of a revoke or hold", "receipt",
     ON_ROW("devices receipt", may_have_device)},
    {{'U'}, ON_A_SCREEN, act_on_selection, "U", "release a hold", "release",
     ON_ROW("devices release", may_have_device)},
    {{' '}, IN_LIST, act_mark, "Space", "mark or unmark a laptop", "mark", .dependence = ON_ROWS,
     .applies = on_devices},
    {{'*'}, IN_LIST, act_mark_all, "*", "mark all that match the filter", .applies = on_devices},
    {{'o'}, IN_LIST, act_sort, "o", "sort by the next column", "sort", .applies = off_log},
    {{'O'}, IN_LIST, act_reverse, "O", "reverse the order", .applies = off_log},
    {{'a'}, ANYWHERE, act_on_alert, "a", "look at the events behind an alert, which clears it", .applies = has_alert},

    {{PRESS_ESCAPE}, IN_LIST, act_back, "Esc",
     .help = "go back: clears the filter, then the marks"},
    {{'?'}, ANYWHERE, act_help, "?", "this help", .footer = "help"},
    {{PRESS_ESCAPE, 'q'}, IN_DETAILS | IN_READER, act_back, "Esc", .footer = "back"},
    {{PRESS_ENTER}, IN_READER, .run = act_back},
    {{'q'}, IN_LIST, act_quit, "q", "go back, or quit from a list", .footer = "quit"},
    {{CONTROL('C')}, ANYWHERE, act_quit, "Ctrl-C", .help = "cancel a prompt or dialog, or quit"},
};
// clang-format on

static bool is_here(const struct console *console, const struct binding *binding)
{
    const enum place place = console->reader.title           ? IN_READER
                             : console->pane->details.screen ? IN_DETAILS
                                                             : IN_LIST;
    return (binding->places & place) && (!binding->applies || binding->applies(console));
}

static bool is_allowed(const struct console *console, const struct binding *binding)
{
    return !binding->command || console_may_run(console, command_named(binding->command));
}

const struct binding *binding_find(const struct console *console, int32_t key)
{
    for (const struct binding *binding = bindings; binding < bindings + COUNT(bindings); binding++)
        for (size_t i = 0; i < COUNT(binding->keys); i++)
            if (binding->keys[i] == key && is_here(console, binding))
                return binding;
    return NULL;
}

static bool in_footer(const struct console *console, const struct binding *binding)
{
    const struct pane *pane = console->pane;
    const bool has_device = json_object_size(pane->marks) > 0 ||
                            (may_have_device(console) && *json_text(window_selected(&pane->window),
                                                                    pane->screen->device_field));
    return binding->footer && is_here(console, binding) && is_allowed(console, binding) &&
           (binding->applies != may_have_device || has_device);
}

void bindings_draw_footer(const struct console *console, struct area line)
{
    enum {
        ALWAYS_KEPT = 2, /* help, and the way out */
        SPACING = 3,
    };
    const struct binding *shown[COUNT(bindings)];
    size_t count = 0;
    int width = -SPACING + 1;
    for (size_t i = 0; i < COUNT(bindings); i++)
        if (in_footer(console, &bindings[i]))
            shown[count++] = &bindings[i];
    for (size_t i = 0; i < count; i++)
        width += text_width(shown[i]->label) + 1 + text_width(shown[i]->footer) + SPACING;
    for (; width > line.width && count > ALWAYS_KEPT; count--) {
        const struct binding **dropped = &shown[count - ALWAYS_KEPT - 1];
        width -= text_width((*dropped)->label) + 1 + text_width((*dropped)->footer) + SPACING;
        memmove(dropped, dropped + 1, ALWAYS_KEPT * sizeof(const struct binding *));
    }
    area_take_left(&line, 1);
    for (size_t i = 0; i < count; i++) {
        draw_text(&line, STYLE(TONE_ACCENT, .bold = true), shown[i]->label);
        draw_format(&line, STYLE(TONE_PLAIN), " %s", shown[i]->footer);
        area_take_left(&line, SPACING);
    }
}

static void describe_filters(struct sheet *sheet, const struct screen *screen)
{
    AUTO_FREE char *fields = resource_field_names(screen->resource, FIELD_FILTERS);
    sheet_heading(sheet, "Filters");
    sheet_fact(sheet, "maria mbp", TONE_PLAIN,
               "every word must match, whatever its case or accents");
    sheet_fact(sheet, "\"two words\"", TONE_PLAIN, "together");
    sheet_fact(sheet, "!word", TONE_PLAIN, "must not match");
    sheet_fact(sheet, "field:a,b", TONE_PLAIN, "that field has a or b; field:=a is exactly a");
    sheet_fact(sheet, "On this screen", TONE_PLAIN, "%s", screen->examples);
    sheet_fact(sheet, "", TONE_QUIET, "%s", fields);
}

void bindings_show_help(struct console *console)
{
    reader_open(&console->reader, "Help");
    struct sheet *sheet = &console->reader.sheet;
    sheet->label_tone = TONE_STRONG;
    sheet_heading(sheet, "Keys");
    for (const struct binding *binding = bindings; binding < bindings + COUNT(bindings); binding++)
        if (binding->help && is_allowed(console, binding))
            sheet_fact(sheet, binding->label, TONE_PLAIN, "%s", binding->help);
    describe_filters(sheet, console->pane->screen);
    sheet_heading(sheet, "Commands");
    for (const struct command *command = commands; command < commands + command_count; command++) {
        AUTO_FREE char *usage =
            xasprintf(":%s %.*s", command->name, (int)strcspn(command->usage, " "), command->usage);
        if (console_may_run(console, command))
            sheet_fact(sheet, usage, TONE_PLAIN, "%s", command->summary);
    }
}
