/* Drawing one frame. Each area is cut from what is left, so any size of screen works. */
#include "base/clock.h"
#include "base/text.h"
#include "tui/console/bindings.h"
#include "widgets/prompt.h"

#include <stdlib.h>
#include <string.h>

void click_targets_add(struct click_targets *click_targets, struct area from, int end,
                       enum click_kind kind, int value)
{
    click_targets->items =
        xreallocarray(click_targets->items, click_targets->count + 1, sizeof *click_targets->items);
    click_targets->items[click_targets->count++] =
        (struct click_target){{from.y, from.x, LESSER(from.height, 1), end - from.x}, kind, value};
}

const struct click_target *click_targets_find(const struct click_targets *click_targets, int y,
                                              int x)
{
    for (size_t i = 0; i < click_targets->count; i++)
        if (area_holds(click_targets->items[i].area, y, x))
            return &click_targets->items[i];
    return NULL;
}

void click_targets_clear(struct click_targets *click_targets)
{
    free(click_targets->items);
    *click_targets = (struct click_targets){0};
}

#define WARN_OF_EXPIRY (14 * DAY)

static void draw_freshness(const struct console *console, struct area *line)
{
    const struct link *link = tail_link(console->tail);
    const struct time_text since = clock_local_time(link->last_heard);
    AUTO_FREE char *trouble = NULL;
    if (link->state == LINK_STALLED)
        trouble = xasprintf(" ◌ stale since %s ", since.text);
    else if (link->state == LINK_RECONNECTING)
        trouble = xasprintf(" ◌ reconnecting, stale since %s ", since.text);
    else if (link->state == LINK_ENDED)
        trouble = xasprintf(" ✗ refused, stale since %s ", since.text);

    if (console_lacks_stream(console)) {
        draw_right(line, STYLE(TONE_WARN, GROUND_BADGE), " ◌ not live: no event stream ");
    } else if (trouble) {
        draw_right(line, STYLE(TONE_BAD, GROUND_BADGE), trouble);
    } else {
        AUTO_FREE char *clock = xasprintf("  %s%s ", clock_local_time(clock_now()).text,
                                          clock_uses_utc() ? " UTC" : "");
        const bool live = link->state == LINK_LIVE;
        draw_right(line, STYLE(TONE_PLAIN, GROUND_BAR), clock);
        draw_right(line, STYLE(live ? TONE_GOOD : TONE_WARN, GROUND_BAR),
                   live ? "● live" : "◌ connecting");
    }
    area_take_right(line, 1);
}

static void draw_expiry(const struct console *console, struct area *line)
{
    const int64_t left = json_time(console->me, "cert_expires") - api_now(console->api);
    if (left > WARN_OF_EXPIRY || left <= 0)
        return;
    AUTO_FREE char *warning = xasprintf(" ⚠ cert ends in %s ", clock_span_short(left).text);
    draw_right(line, STYLE(TONE_WARN, GROUND_BADGE), warning);
    area_take_right(line, 1);
}

/* On a narrow screen the program's own name goes first, and then the end of the email. */
static void header_draw(const struct console *console, struct area line)
{
    static const char program[] = " sandbox-admin ";
    draw_fill(line, STYLE(TONE_PLAIN, GROUND_BAR));
    draw_freshness(console, &line);
    draw_expiry(console, &line);

    const char *address = console->api->identity->portal + strlen("https://");
    const char *name = json_text(console->me, "portal_name");
    const bool demo = console->options->demo_hint != NULL;
    AUTO_FREE char *portal = text_fit(demo ? "DEMO" : *name ? name : address, line.width / 3);
    AUTO_FREE char *roles = json_display(json_object_get(console->me, "roles"));
    AUTO_FREE char *rights =
        xasprintf(" (%s%s)", roles, console->options->read_only ? ", read-only" : "");
    AUTO_FREE char *email = text_fit(json_text(console->me, "email"),
                                     line.width - text_width(portal) - 3 - text_width(rights));
    AUTO_FREE char *who = xasprintf(" %s%s", email, rights);
    if (text_width(program) + text_width(portal) + 2 + text_width(who) <= line.width)
        draw_text(&line, STYLE(TONE_STRONG, GROUND_BAR), program);
    draw_format(&line, STYLE(demo ? TONE_WARN : TONE_ACCENT, GROUND_BADGE), " %s ", portal);
    draw_text(&line, STYLE(TONE_PLAIN, GROUND_BAR), who);
    if (*name && text_width(address) + 2 <= line.width)
        draw_format(&line, STYLE(TONE_QUIET, GROUND_BAR), "  %s", address);
}

static void tabs_draw(struct console *console, struct area line)
{
    int roomy_width = 0;
    for (size_t i = 0; i < console->tab_count; i++)
        roomy_width += text_width(console->tabs[i]->title) + 4;
    const bool roomy = roomy_width <= line.width + 1;
    for (size_t i = 0; i < console->tab_count; i++) {
        const struct screen *screen = console->tabs[i]->screen;
        const bool current = console->tabs[i] == nav_tab(console);
        area_take_left(&line, i && roomy ? 2 : 1);
        const struct area from = line;
        draw_format(&line, STYLE(current ? TONE_ACCENT : TONE_QUIET, .bold = current), "%c ",
                    screen->key);
        draw_text(&line,
                  STYLE(current ? TONE_ACCENT : TONE_PLAIN, .bold = current, .underline = current),
                  screen->title);
        click_targets_add(&console->click_targets, from, line.x, CLICK_KEY, screen->key);
    }
}

static void describe_error(struct sheet *sheet, enum tone tone, const struct error *err)
{
    AUTO_FREE char *sentence = error_sentence(err);
    sheet_text(sheet, tone, "%s", sentence);
}

static void describe_prompt(const struct console *console, struct sheet *sheet)
{
    const struct completion *completion = &console->completion;
    AUTO_FREE char *candidates = strlist_join(&completion->candidates, "  ");
    if (*candidates)
        sheet_text(sheet, TONE_ACCENT, "%s", candidates);
    else if (completion->command)
        sheet_text(sheet, TONE_QUIET, "%s %s: %s", completion->command->name,
                   completion->command->usage, completion->command->summary);
    sheet_clip_last(sheet);
}

static void describe_status(struct console *console, struct sheet *sheet)
{
    const struct pane *pane = console->pane;
    const struct link *link = tail_link(console->tail);
    notices_describe(&console->notices, sheet);
    for (const struct task *task = console->tasks; task; task = task->next) {
        if (task->progress)
            sheet_text(sheet, TONE_WARN, "◌ %s", task->progress);
        else if (task != console->asking)
            sheet_text(sheet, TONE_QUIET, "◌ %s…",
                       task->invocation.doing ? task->invocation.doing
                                              : task->invocation.command->name);
    }
    if (console->held.count && (!pane || poller_is_slow(&pane->window.poller)))
        sheet_text(sheet, TONE_WARN,
                   "◌ Your keys are waiting for the portal's answer. Esc cancels.");

    if (pane && pane->filter_error.code != ERROR_NONE)
        describe_error(sheet, TONE_WARN, &pane->filter_error);
    else if (link->state == LINK_ENDED && !console_lacks_stream(console))
        describe_error(sheet, TONE_BAD, &link->error);
    else if (link->state == LINK_RECONNECTING && sheet->count == 0)
        sheet_text(sheet, TONE_WARN, "%s", link->error.cause);
    else if (pane && pane->window.poller.error.code != ERROR_NONE && sheet->count == 0)
        describe_error(sheet, TONE_WARN, &pane->window.poller.error);

    if (console->prompting == PROMPT_COMMAND) {
        AUTO_SHEET struct sheet candidates = {0};
        describe_prompt(console, &candidates);
        sheet_append(sheet, &candidates);
    }
    if (console->prompting == PROMPT_QUESTION)
        sheet_text(sheet, TONE_QUIET, "%s", console->question.hint);
    if (sheet->count == 0 && console->options->demo_hint) {
        sheet_text(sheet, TONE_WARN, "Demo: %s",
                   console->hint_followed ? console->options->hint_after_revoke
                                          : console->options->demo_hint);
        sheet_clip_last(sheet);
    }
}

/* The line is always there, so that rows do not jump when there is something to say. */
static void draw_status(struct console *console, struct area *screen)
{
    AUTO_SHEET struct sheet sheet = {0};
    describe_status(console, &sheet);
    const int height = GREATER(sheet_height(&sheet, screen->width - 2), screen->height >= 12);
    const struct area area = area_take_bottom(screen, LESSER(height, screen->height / 3));
    sheet_draw(&sheet, area_inset(area, 0, 1), &(int){height});
}

static void draw_footer(struct console *console, struct area line)
{
    if (console->prompting == PROMPT_COMMAND || console->prompting == PROMPT_QUESTION) {
        prompt_draw(area_inset(line, 0, 1),
                    console->prompting == PROMPT_COMMAND ? ":" : console->question.text);
    } else if (console->prompting == PROMPT_FILTER) {
        static const char *const keys[][2] = {{" Enter", " keep  "}, {" Esc", " cancel  "}};
        for (size_t i = 0; i < COUNT(keys); i++) {
            draw_text(&line, STYLE(TONE_ACCENT, .bold = true), keys[i][0]);
            draw_text(&line, STYLE(TONE_PLAIN), keys[i][1]);
        }
        if (!*console->pane->typed && console->pane->typed_before)
            draw_format(&line, STYLE(TONE_QUIET), " Tab brings back %s",
                        console->pane->typed_before);
        else
            draw_format(&line, STYLE(TONE_QUIET), " also: %s", console->view->screen->examples);
    } else if (!console->asking) {
        bindings_draw_footer(console, line);
    }
}

static void draw_strip(const struct console *console, struct area *body)
{
    const int lines = LESSER(body->height / 6, STRIP_EVENTS);
    if (lines == 0 || console->view->screen->is_log || console_lacks_stream(console) ||
        !roles_permit(console->roles, events_resource.permit))
        return;
    struct area strip = area_take_bottom(body, lines + 1);
    draw_rule(area_inset(area_take_top(&strip, 1), 0, 1), "audit");
    table_draw(&(struct table){console_parts.strip_columns, console->strip,
                               (int)json_array_size(console->strip) - lines, -1, .bare = true,
                               .now = api_now(console->api)},
               strip);
}

static void draw_pager(struct console *console, struct area body)
{
    struct pager *pager = &console->pager;
    if (sheet_height(&pager->sheet, body.width - 4) + 2 + body.height / 6 <= body.height)
        draw_strip(console, &body);
    draw_rule(area_inset(area_take_top(&body, 1), 0, 1), pager->title);
    console->page_rows = body.height;
    sheet_draw(&pager->sheet, area_inset(body, 0, 2), &pager->scroll);
}

static void draw_view(struct console *console, struct area body)
{
    struct view *view = console->view;
    if (console->pane || !view->below || body.height > 24)
        draw_strip(console, &body);
    if (view->below)
        breadcrumbs_draw(console, area_inset(area_take_top(&body, 1), 0, 1));
    view->kind->draw(view, console, body);
}

void frame_draw(struct console *console)
{
    struct area screen = draw_begin();
    click_targets_clear(&console->click_targets);
    header_draw(console, area_take_top(&screen, 1));
    draw_footer(console, area_take_bottom(&screen, 1));
    const struct area below_header = screen;
    tabs_draw(console, area_take_top(&screen, screen.height >= 8));
    draw_status(console, &screen);
    if (alerts_latest(&console->alerts))
        alerts_draw(&console->alerts, area_take_bottom(&screen, screen.height >= 6));
    (console->pager.title ? draw_pager : draw_view)(console, screen);
    if (console->asking)
        dialog_draw(&console->dialog, below_header);
    draw_end();
}
