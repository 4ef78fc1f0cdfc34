#include "tui/devices/timeline_details.h"

#include "api/model/gap.h"
#include "base/buf.h"
#include "base/clock.h"
#include "base/text.h"
#include "tui/command/describe.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CELLS = 7
};

static char *time_of(const json_t *row, const char *field)
{
    const int64_t time = json_time(row, field);
    return xstrdup(time ? clock_rfc3339(time).text : "-");
}

static char *bytes_of(const json_t *row, const char *field)
{
    return text_bytes(json_number(row, field));
}

static char *text_of(const json_t *row, const char *field)
{
    return json_display(json_object_get(row, field));
}

static char *time_in_detail(const json_t *row, const char *field)
{
    return time_of(json_object_get(row, "detail"), field);
}

static char *text_in_detail(const json_t *row, const char *field)
{
    return text_of(json_object_get(row, "detail"), field);
}

static char *flagged_address(const json_t *row, const char *field)
{
    return xasprintf("%s%s", json_text(row, field),
                     json_flag(row, "new_address") || json_flag(row, "new") ? " NEW" : "");
}

/* Sets of the kinds of gap that can hide rows. */
#define KIND(kind) (1U << (kind))
#define IN_ANY_PART (KIND(GAP_LOST_PERIOD) | KIND(GAP_NOT_CHECKED) | KIND(GAP_KINDS))
#define IN_EVENTS (IN_ANY_PART | KIND(GAP_EVENTS_ARCHIVED))
#define AT_VMS (KIND(GAP_VM_OUT_OF_CONTACT) | KIND(GAP_REPORTS_SPOOLED))
#define IN_SESSIONS (IN_ANY_PART | AT_VMS | KIND(GAP_SESSIONS_DELETED))
#define AT_SOURCES                                                                                 \
    (KIND(GAP_SOURCE_NOT_SET_UP) | KIND(GAP_SOURCE_FAILING) | KIND(GAP_SOURCE_BEHIND))

/* Each section is a table, on a screen and in Markdown. On a screen the first cell is a label, and
 * the rest run on. */
static const struct timeline_section {
    const char *title;
    const char *member;
    unsigned gaps;
    struct {
        const char *title; /* NULL ends the list */
        const char *field;
        char *(*format)(const json_t *row, const char *field);
        const char *lead; /* on a screen, in place of the title */
    } cells[MOST_CELLS + 1];
} sections[] = {
    {"Addresses",
     "addresses",
     IN_EVENTS | AT_VMS,
     {{"Address", "address", flagged_address, ""},
      {"First ever", "first_seen", time_of, "first "},
      {"Last", "last_seen", time_of, "last "}}},
    {"Sessions",
     "sessions",
     IN_SESSIONS,
     {{"Started", "started", time_of, ""},
      {"VM", "vm", text_of, ""},
      {"From", "address", flagged_address, "from "},
      {"To the laptop", "bytes_out", bytes_of, "out "},
      {"To the VM", "bytes_in", bytes_of, "in "},
      {"Status", "status", text_of, ""},
      {"Ended", "ended", time_of, ""}}},
    {"Certificates",
     "certificates",
     IN_EVENTS,
     {{"Issued", "time", time_of, ""},
      {"Kind", "kind", text_of, ""},
      {"To", "address", flagged_address, "to "},
      {"Serial", "serial", text_of, ""}}},
    {"Events",
     "events",
     IN_EVENTS | AT_VMS,
     {{"Time", "time", time_of, ""},
      {"Type", "type", text_of, ""},
      {"Address", "address", flagged_address, ""},
      {"By", "actor", text_of, ""},
      {"Detail", "detail", text_of, ""}}},
    {"The owner's model calls, through any of their laptops",
     "model_calls",
     IN_EVENTS | AT_SOURCES,
     {{"Called", "called", time_in_detail, ""},
      {"Type", "type", text_of, ""},
      {"Model", "target", text_of, ""},
      {"Location", "location", text_in_detail, "in "},
      {"Outcome", "outcome", text_of, ""}}},
};

static bool is_incomplete(const json_t *timeline, unsigned kinds)
{
    const json_t *gaps = json_object_get(timeline, "not_known");
    for (size_t i = 0; i < json_array_size(gaps); i++)
        if (kinds & KIND(gap_kind_of(json_array_get(gaps, i))))
            return true;
    return false;
}

static const char *in_place_of_rows(const json_t *timeline, const struct timeline_section *section)
{
    return is_incomplete(timeline, section->gaps) ? "Not known, for the reason given above."
                                                  : "None.";
}

static void describe_summary(struct sheet *sheet, const json_t *timeline)
{
    const json_t *device = json_object_get(timeline, "device");
    const json_t *totals = json_object_get(timeline, "totals");
    AUTO_FREE char *laptop = join_fields(device, ", ", FIELDS("name", "serial", "id", "status"));
    AUTO_FREE char *out = bytes_of(totals, "bytes_out");
    AUTO_FREE char *in = bytes_of(totals, "bytes_in");
    const int64_t sessions = json_number(totals, "sessions");
    const int64_t fresh = json_number(totals, "new_addresses");
    sheet_fact(sheet, "Laptop", TONE_STRONG, "%s", laptop);
    sheet_fact(sheet, "Owner", TONE_PLAIN, "%s", json_text(device, "user"));
    sheet_fact(sheet, "Period", TONE_PLAIN, "%s to %s", json_text(timeline, "since"),
               json_text(timeline, "until"));
    sheet_fact(sheet, "Traffic", TONE_PLAIN,
               "%" PRId64 " session%s%s: %s to the laptop, %s to VMs%s", sessions,
               text_plural(sessions), is_incomplete(timeline, IN_SESSIONS) ? " on record" : "", out,
               in,
               json_number(totals, "sessions_begun_earlier")
                   ? " (with all that a session begun earlier carried)"
                   : "");
    if (fresh)
        sheet_fact(sheet, "Warning", TONE_BAD,
                   "%" PRId64 " address%s that this laptop had never used before", fresh,
                   fresh == 1 ? "" : "es");
}

static void describe_section(struct sheet *sheet, const struct timeline_section *section,
                             const json_t *timeline)
{
    const json_t *rows = json_object_get(timeline, section->member);
    sheet_heading(sheet, section->title);
    if (json_array_size(rows) == 0)
        sheet_text(sheet, is_incomplete(timeline, section->gaps) ? TONE_WARN : TONE_QUIET, "%s",
                   in_place_of_rows(timeline, section));
    size_t i = 0;
    const json_t *row = NULL;
    json_array_foreach (rows, i, row) {
        AUTO_FREE char *label = section->cells[0].format(row, section->cells[0].field);
        AUTO_BUF struct buf rest = {0};
        for (size_t c = 1; section->cells[c].title; c++) {
            AUTO_FREE char *cell = section->cells[c].format(row, section->cells[c].field);
            if (*cell && !text_equal(cell, "-"))
                buf_printf(&rest, "%s%s%s", rest.length ? "  " : "", section->cells[c].lead, cell);
        }
        sheet_fact(sheet, label,
                   json_flag(row, "new_address") || json_flag(row, "new") ? TONE_BAD : TONE_PLAIN,
                   "%s", buf_text(&rest));
    }
}

void describe_timeline(struct sheet *sheet, const json_t *timeline)
{
    describe_summary(sheet, timeline);
    const json_t *gaps = json_object_get(timeline, "not_known");
    for (size_t i = 0; i < json_array_size(gaps); i++)
        sheet_fact(sheet, i ? "" : "Not known", TONE_WARN, "%s",
                   json_text(json_array_get(gaps, i), "reason"));
    for (const struct timeline_section *section = sections; section < sections + COUNT(sections);
         section++)
        describe_section(sheet, section, timeline);
}

/* As code, which no renderer takes for markup, a link or a mention. Only a bar ends a cell even
 * there, and only a backtick ends the code, so those two are spelled out. */
static void add_literal(struct buf *page, const char *text)
{
    AUTO_FREE char *safe = text_safe(text);
    buf_add(page, *safe ? "`" : "");
    for (const char *c = safe; *c; c++) {
        if (*c == '|' || *c == '`')
            buf_printf(page, "\\x%02x", *c);
        else
            buf_add_char(page, *c);
    }
    buf_add(page, *safe ? "`" : "");
}

static void add_gaps(struct buf *page, const json_t *gaps)
{
    buf_add(page, json_array_size(gaps) ? "\n## Not known\n\n" : "");
    for (size_t i = 0; i < json_array_size(gaps); i++) {
        buf_add(page, "- ");
        add_literal(page, json_text(json_array_get(gaps, i), "reason"));
        buf_add(page, "\n");
    }
}

static void add_table(struct buf *page, const struct timeline_section *section,
                      const json_t *timeline)
{
    const json_t *rows = json_object_get(timeline, section->member);
    buf_printf(page, "\n## %s\n\n", section->title);
    if (json_array_size(rows) == 0) {
        buf_printf(page, "%s\n", in_place_of_rows(timeline, section));
        return;
    }
    buf_add(page, "|");
    AUTO_BUF struct buf rule = {0};
    for (size_t c = 0; section->cells[c].title; c++) {
        buf_printf(page, " %s |", section->cells[c].title);
        buf_add(&rule, "---|");
    }
    buf_printf(page, "\n|%s\n", buf_text(&rule));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        for (size_t c = 0; section->cells[c].title; c++) {
            AUTO_FREE char *cell =
                section->cells[c].format(json_array_get(rows, i), section->cells[c].field);
            buf_add(page, c ? " | " : "| ");
            add_literal(page, cell);
        }
        buf_add(page, " |\n");
    }
}

char *timeline_markdown(const json_t *timeline)
{
    struct buf page = {0};
    AUTO_SHEET struct sheet summary = {0};
    describe_summary(&summary, timeline);
    buf_add(&page, "# Timeline of ");
    add_literal(&page, json_text(json_object_get(timeline, "device"), "name"));
    buf_add(&page, "\n\n");
    for (size_t i = 0; i < summary.count; i++) {
        buf_printf(&page, "- **%s:** ", summary.lines[i].label);
        add_literal(&page, summary.lines[i].text);
        buf_add(&page, "\n");
    }
    add_gaps(&page, json_object_get(timeline, "not_known"));
    for (const struct timeline_section *section = sections; section < sections + COUNT(sections);
         section++)
        add_table(&page, section, timeline);
    return buf_take(&page);
}
