#include "tui/console/actions.h"

#include "base/text.h"
#include "tui/commands/change.h"
#include "tui/commands/table.h"
#include "widgets/terminal.h"

enum {
    FAR = 1 << 20
};

/* NULL when the keys move through the list. */
static int *scroll_of(struct console *console)
{
    if (console->reader.title)
        return &console->reader.scroll;
    return console->pane->details.screen ? &console->pane->details.scroll : NULL;
}

static void move(struct console *console, int rows)
{
    int *scroll = scroll_of(console);
    if (scroll)
        *scroll = GREATER(LESSER(*scroll + rows, FAR), 0);
    else if (rows < 0 || !console->pane->window.following)
        window_move(&console->pane->window, rows);
}

void act_step(struct console *console, const struct binding *binding, UNUSED int32_t key)
{
    move(console, binding->amount);
}

void act_page(struct console *console, const struct binding *binding, UNUSED int32_t key)
{
    move(console, binding->amount * GREATER(console->page_rows - 1, 1));
}

void act_jump(struct console *console, const struct binding *binding, UNUSED int32_t key)
{
    struct pane *pane = console->pane;
    if (scroll_of(console))
        move(console, binding->amount * FAR);
    else if (binding->amount > 0 && pane->screen->is_log)
        window_follow(&pane->window);
    else
        window_jump(&pane->window, binding->amount > 0 ? AIM_END : AIM_START);
}

void act_open(struct console *console, UNUSED const struct binding *binding, UNUSED int32_t key)
{
    struct pane *pane = console->pane;
    window_pause(&pane->window);
    const json_t *row = window_selected(&pane->window);
    pane->window.chosen = row != NULL;
    if (row)
        details_open(&pane->details, console->api, pane->screen, row, console->roles);
}

/* One layer at a time. At the top, q quits and Esc never does. */
void act_back(struct console *console, UNUSED const struct binding *binding, UNUSED int32_t key)
{
    struct pane *pane = console->pane;
    if (console->reader.title)
        reader_close(&console->reader);
    else if (pane->details.screen)
        details_close(&pane->details);
    else if (*pane->typed)
        pane_set_filter(pane, "", true);
    else if (pane->screen->is_log && !pane->window.following)
        window_follow(&pane->window);
    else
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

void act_prompt(struct console *console, UNUSED const struct binding *binding, int32_t key)
{
    if (key == '/')
        console_show(console, console->pane);
    input_open_prompt(console, key == '/' ? PROMPT_FILTER : PROMPT_COMMAND);
}

void act_copy(struct console *console, UNUSED const struct binding *binding, UNUSED int32_t key)
{
    terminal_copy(console->reader.to_copy);
    notices_add(&console->notices, NOTICE_BRIEF, TONE_GOOD,
                "Sent to the clipboard, if your terminal allows that.");
}

void act_choose_screen(struct console *console, UNUSED const struct binding *binding, int32_t key)
{
    for (size_t i = 0; i < console->pane_count; i++)
        if (console->panes[i].screen->key == key)
            console_show(console, &console->panes[i]);
}

void act_next_screen(struct console *console, UNUSED const struct binding *binding, int32_t key)
{
    const size_t step = key == PRESS_TAB ? 1 : console->pane_count - 1;
    const size_t current = (size_t)(console->pane - console->panes);
    console_show(console, &console->panes[(current + step) % console->pane_count]);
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

/* The two ways to act on a laptop other than the one in mind. */
static char *caution_for(const struct pane *pane, bool on_marks)
{
    const json_t *selected = window_selected(&pane->window);
    if (on_marks && selected && !json_object_get(pane->marks, json_text(selected, "id")))
        return xasprintf("This is for what you marked, and not for the selected %s.",
                         json_text(selected, "name"));
    if (!on_marks && *pane->typed && !pane->window.chosen && !window_is_single(&pane->window))
        return xstrdup("Several laptops match the filter, and this is only the first.");
    return NULL;
}

void act_on_selection(struct console *console, const struct binding *binding, UNUSED int32_t key)
{
    struct pane *pane = console->pane;
    const struct command *command = command_named(binding->command);
    const bool own_rows = command->resource == pane->screen->resource;
    json_t *row = window_selected(&pane->window);
    const char *id = json_text(row, own_rows ? "id" : pane->screen->device_field);
    const bool on_marks = json_object_size(pane->marks) > 0 && !pane->details.screen;
    if (!on_marks && !*id) {
        notices_add(&console->notices, NOTICE_BRIEF, TONE_WARN, "No %s is selected.",
                    command->change ? command->change->noun : "laptop");
        return;
    }
    json_t *targets = on_marks   ? pane_marked_rows(pane)
                      : own_rows ? json_pack("[O]", row)
                                 : json_pack("[{ss}]", "id", id);
    struct task *task = task_new(console, command, &(struct arguments){0}, targets);
    task->marks_of = on_marks ? pane : NULL;
    task->caution =
        pane->screen->resource == &devices_resource ? caution_for(pane, on_marks) : NULL;
    task_start(task);
}

void act_on_offer(struct console *console, const struct binding *binding, UNUSED int32_t key)
{
    task_start(task_new(console, command_named(binding->command), &(struct arguments){0},
                        json_incref(console->reader.stoppable)));
}

void act_on_alert(struct console *console, UNUSED const struct binding *binding, UNUSED int32_t key)
{
    AUTO_FREE char *filter =
        xasprintf("device:%s", json_text(alerts_latest(&console->alerts), "device"));
    console_show(console, console_pane(console, &audit_screen));
    pane_set_filter(console->pane, filter, false);
    alerts_drop_latest(&console->alerts);
}
