#include "tui/console/actions.h"

#include "base/clock.h"
#include "base/text.h"
#include "tui/command/link.h"
#include "widgets/terminal.h"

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
