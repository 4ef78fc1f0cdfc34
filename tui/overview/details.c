/* The overview: what needs attention, what does not, and some totals. */
#include "base/buf.h"
#include "base/text.h"
#include "tui/overview/overview.h"
#include "tui/users/users.h"
#include "widgets/plot.h"

#include <ctype.h>

enum {
    TITLE_COLUMNS = 34,
    CHART_COLUMNS = 14,
};

/* The charts may have come in a reply of their own. */
static const json_t *trend_of(const json_t *reply, const json_t *line)
{
    const json_t *charted = json_object_get(json_object_get(reply, "slow"), "rows");
    for (size_t i = 0; i < json_array_size(charted); i++)
        if (text_equal(json_text(json_array_get(charted, i), "name"), json_text(line, "name")))
            return json_object_get(json_array_get(charted, i), "trend");
    return json_object_get(line, "trend");
}

static bool has_urgency(const json_t *line, const char *urgency)
{
    return text_equal(json_text(line, "urgency"), urgency);
}

static void describe_line(struct sheet *sheet, const json_t *reply, const json_t *line)
{
    const enum tone tone = has_urgency(line, "alarm")   ? TONE_BAD
                           : has_urgency(line, "total") ? TONE_PLAIN
                                                        : TONE_WARN;
    AUTO_FREE char *count = text_count(json_number(line, "count"));
    AUTO_FREE char *chart = plot_sparkline(trend_of(reply, line));
    AUTO_FREE char *examples = json_display(json_object_get(line, "examples"));
    const bool more = *examples && json_number(line, "count") >
                                       (int64_t)json_array_size(json_object_get(line, "examples"));
    AUTO_BUF struct buf text = {0};
    buf_printf(&text, "%s %6s  %-*s  %s%*s  %s%s",
               tone == TONE_BAD    ? "✗"
               : tone == TONE_WARN ? "!"
                                   : " ",
               count, TITLE_COLUMNS, json_text(line, "title"), chart,
               GREATER(CHART_COLUMNS - text_width(chart), 0), "", examples, more ? ", …" : "");
    while (text.data[text.length - 1] == ' ')
        buf_truncate(&text, text.length - 1);
    sheet_text(sheet, tone, "%s", buf_text(&text));
    sheet_clip_last(sheet);
    sheet_link_last(sheet, link_to_rows(json_text(line, "resource"), json_text(line, "filter"),
                                        json_text(line, "title")));
}

static void add_heading(struct sheet *sheet, const char *title)
{
    AUTO_FREE char *heading = xasprintf("%-*s%s", TITLE_COLUMNS + 12, title, "last 14 days");
    sheet_heading(sheet, heading);
    sheet_clip_last(sheet);
}

/* A title as it stands within a sentence. The caller frees the result. */
static char *in_sentence(const char *title)
{
    char *words = xstrdup(title);
    if (*words && islower((unsigned char)words[1]))
        *words = (char)tolower((unsigned char)*words);
    return words;
}

static void add_clear(struct buf *clear, const char *title)
{
    AUTO_FREE char *words = in_sentence(title);
    buf_join(clear, "; ", words);
}

/* A check of the portal itself. Returns whether it needs attention. */
static bool describe_condition(struct sheet *sheet, const json_t *condition)
{
    const char *status = json_text(condition, "status");
    if (text_equal(status, "ok"))
        return false;
    const bool failed = text_equal(status, "failed");
    const bool is_wait = failed && text_equal(json_text(condition, "name"), "restore");
    sheet_text(sheet, failed ? TONE_BAD : TONE_WARN, "%s %s: %s.",
               failed                          ? "✗"
               : text_equal(status, "warning") ? "!"
                                               : "?",
               is_wait ? "WAITING" : json_text(condition, "title"), json_text(condition, "detail"));
    sheet_text(sheet, TONE_PLAIN, "%s", json_text(condition, "fix"));
    return true;
}

void describe_overview(struct sheet *sheet, const json_t *reply, int64_t now)
{
    AUTO_SHEET struct sheet attention = {0};
    AUTO_SHEET struct sheet totals = {0};
    AUTO_BUF struct buf clear = {0};
    AUTO_SHEET struct sheet unknown = {0};
    AUTO_BUF struct buf portal_clear = {0};
    bool portal_is_well = true;
    size_t i = 0;
    const json_t *condition = NULL;
    json_array_foreach (json_object_get(reply, "conditions"), i, condition)
        if (describe_condition(sheet, condition))
            portal_is_well = false;
        else
            add_clear(&portal_clear, json_text(condition, "title"));
    const json_t *line = NULL;
    json_array_foreach (json_object_get(reply, "rows"), i, line) {
        if (has_urgency(line, "total") || json_number(line, "count") > 0) {
            describe_line(has_urgency(line, "total") ? &totals : &attention, reply, line);
            continue;
        }
        AUTO_FREE char *title = in_sentence(json_text(line, "title"));
        if (*json_text(line, "not_known"))
            sheet_fact(&unknown, unknown.count ? "" : "? Not known", TONE_QUIET, "%s: %s", title,
                       json_text(line, "not_known"));
        else
            buf_join(&clear, "; ", title);
    }
    if (attention.count)
        add_heading(sheet, "Needs attention");
    /* A manager has no such lines, only spend further down. */
    else if (clear.length && portal_is_well &&
             !sources_have_error(json_object_get(reply, "sources")))
        sheet_text(sheet, TONE_GOOD, "✓ Nothing needs attention%s.",
                   unknown.count ? ", as far as is known" : "");
    sheet_append(sheet, &attention);
    describe_sources(sheet, json_object_get(reply, "sources"), now);
    add_heading(sheet, "At a glance");
    sheet_append(sheet, &totals);
    sheet_gap(sheet);
    if (clear.length && portal_clear.length)
        buf_join(&clear, "; ", buf_text(&portal_clear));
    sheet_fact(sheet, "✓ All clear", TONE_QUIET, "%s", buf_text(&clear));
    sheet_append(sheet, &unknown);
}
