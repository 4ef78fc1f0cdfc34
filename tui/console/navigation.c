/* Navigation: the tabs, the stack of views that links have opened, and its breadcrumbs. */
#include "base/text.h"
#include "tui/console/console.h"
#include "tui/console/details.h"

#include <stdlib.h>

enum {
    CRUMB_COLUMNS = 32
};

struct view *view_new(const struct console *console, const struct screen *screen)
{
    if (screen->new_view)
        return screen->new_view(console->api, "", screen->title);
    return screen->columns ? pane_new(console->api, screen, "", screen->title)
                           : details_new(console->api, console->roles, screen, NULL);
}

void view_free(struct view *view)
{
    free(view->title);
    view->kind->free(view);
}

static void put_on_top(struct console *console, struct view *view)
{
    pager_close(&console->pager);
    console->view = view;
    console->pane = pane_of(view);
}

void nav_push(struct console *console, struct view *view)
{
    view->below = console->view;
    put_on_top(console, view);
}

void nav_back_to(struct console *console, const struct view *view)
{
    while (console->view != view && console->view->below) {
        struct view *left = console->view;
        for (struct task *task = console->tasks; task; task = task->next)
            if (task->marks_of == pane_of(left))
                task->marks_of = NULL;
        console->view = left->below;
        view_free(left);
    }
    put_on_top(console, console->view);
}

void nav_show(struct console *console, const struct screen *screen)
{
    for (size_t i = 0; i < console->tab_count; i++) {
        if (console->tabs[i]->screen == screen) {
            if (console->view)
                nav_back_to(console, NULL);
            put_on_top(console, console->tabs[i]);
            return;
        }
    }
    const struct view *view = console->view;
    while (view && (view->screen != screen || !text_equal(view->title, screen->title)))
        view = view->below;
    if (view)
        nav_back_to(console, view);
    else
        nav_push(console, view_new(console, screen));
}

const struct view *nav_tab(const struct console *console)
{
    const struct view *view = console->view;
    while (view->below)
        view = view->below;
    return view;
}

void nav_follow(struct console *console, const json_t *link)
{
    const struct screen *screen = screen_named(link_resource(link));
    if (!screen)
        notices_add(&console->notices, NOTICE_BRIEF, TONE_WARN,
                    "This console has no screen for that.");
    else if (link_row(link))
        nav_push(console, details_new(console->api, console->roles, screen, link_row(link)));
    else if (screen->new_view)
        nav_push(console, screen->new_view(console->api, link_filter(link), link_title(link)));
    else if (screen->columns)
        nav_push(console, pane_new(console->api, screen, link_filter(link), link_title(link)));
    else
        nav_show(console, screen);
}

json_t *nav_focus(const struct console *console)
{
    struct view *view = console->view;
    AUTO_JSON json_t *selected = view->kind->selected(view);
    if (link_row(selected))
        return json_incref(selected);
    return view->kind->subject ? view->kind->subject(view) : NULL;
}

const struct screen *nav_focus_screen(const struct console *console)
{
    AUTO_JSON json_t *focus = nav_focus(console);
    const struct screen *screen =
        focus ? screen_named(link_resource(focus)) : console->view->screen;
    return screen == console_parts.search ? console_parts.primary : screen;
}

/* If the breadcrumbs do not fit, the oldest are replaced by an ellipsis. */
void breadcrumbs_draw(struct console *console, struct area line)
{
    AUTO_STRLIST struct strlist crumbs = {0};
    int width = 0;
    bool cut = false;
    for (const struct view *view = console->view; view && !cut; view = view->below) {
        AUTO_FREE char *crumb =
            text_fit(view->title, crumbs.count ? CRUMB_COLUMNS : line.width - 12);
        width += text_width(crumb) + 3;
        cut = crumbs.count && width > line.width - 8;
        strlist_add(&crumbs, cut ? "…" : crumb);
    }
    draw_text(&line, STYLE(TONE_QUIET), "── ");
    for (size_t depth = crumbs.count; depth-- > 0;) {
        const struct area from = line;
        draw_text(&line, STYLE(depth ? TONE_QUIET : TONE_STRONG), crumbs.items[depth]);
        click_targets_add(&console->click_targets, from, line.x, CLICK_CRUMB, (int)depth);
        draw_text(&line, STYLE(TONE_QUIET), depth ? " › " : " ");
    }
    draw_rule(line, "");
}
