/* The top two lines: who is where and how fresh it is, then the screens. */
#include "base/clock.h"
#include "base/text.h"
#include "tui/console/console.h"

#include <string.h>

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
void header_draw(const struct console *console, struct area line)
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

void tabs_draw(struct console *console, struct area line)
{
    int roomy_width = 0;
    for (size_t i = 0; i < console->tab_count; i++)
        roomy_width += text_width(console->tabs[i]->title) + 4;
    const bool roomy = roomy_width <= line.width + 1;
    for (size_t i = 0; i < console->tab_count; i++) {
        const struct screen *screen = console->tabs[i]->screen;
        const bool current = console->tabs[i] == trail_tab(console);
        area_take_left(&line, i && roomy ? 2 : 1);
        const struct area from = line;
        draw_format(&line, STYLE(current ? TONE_ACCENT : TONE_QUIET, .bold = current), "%c ",
                    screen->key);
        draw_text(&line,
                  STYLE(current ? TONE_ACCENT : TONE_PLAIN, .bold = current, .underline = current),
                  screen->title);
        spots_add(&console->spots, from, line.x, SPOT_KEY, screen->key);
    }
}
