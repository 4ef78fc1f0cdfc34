/* Laptops in words. */
#include "base/clock.h"
#include "base/text.h"
#include "tui/command/describe.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    NAME_COLUMNS = 24
};

void describe_device_briefly(struct sheet *sheet, const json_t *row, int64_t now)
{
    AUTO_FREE char *owner = join_fields(row, ", ", FIELDS("user_name", "user"));
    AUTO_FREE char *model = join_fields(row, ", ", FIELDS("model", "os"));
    AUTO_BUF struct buf status = {0};
    buf_add(&status, json_text(row, "status"));
    if (json_time(row, "blocked_at"))
        buf_printf(&status, " %s by %s", clock_relative(json_time(row, "blocked_at"), now).text,
                   json_text(row, "blocked_by"));
    if (*json_text(row, "reason"))
        buf_printf(&status, ": %s", json_text(row, "reason"));

    sheet_fact(sheet, "Laptop", TONE_STRONG, "%s", json_text(row, "name"));
    sheet_fact(sheet, "Owner", TONE_STRONG, "%s", owner);
    sheet_fact(sheet, "Model", TONE_PLAIN, "%s", model);
    sheet_fact(sheet, "Serial", TONE_PLAIN, "%s", json_text(row, "serial"));
    sheet_fact(sheet, "Status", tone_of_status(json_text(row, "status")), "%s", buf_text(&status));
    if (json_time(row, "last_seen"))
        sheet_fact(sheet, "Last seen", TONE_PLAIN, "%s from %s",
                   clock_relative(json_time(row, "last_seen"), now).text,
                   json_text(row, "last_address"));
}

void describe_attempt(struct sheet *sheet, const json_t *device)
{
    if (json_time(device, "refused_at"))
        sheet_fact(sheet, "Tried again", TONE_BAD, "%s from %s, and was refused",
                   json_text(device, "refused_at"), json_text(device, "refused_address"));
}

void describe_device(struct sheet *sheet, const json_t *row, int64_t now)
{
    describe_device_briefly(sheet, row, now);
    describe_attempt(sheet, row);
    if (json_time(row, "cert_expires"))
        describe_certificate(sheet, row, now);
    describe_time(sheet, "Enrolled", json_time(row, "enrolled"), now);
    if (json_time(row, "signed_in") > json_time(row, "enrolled"))
        describe_time(sheet, "Signed in", json_time(row, "signed_in"), now);
    const int64_t skew = json_number(row, "clock_skew") * SECOND;
    if (llabs(skew) >= HARMLESS_SKEW)
        sheet_fact(sheet, "Clock", TONE_WARN, "%s %s the portal's",
                   clock_span_words(llabs(skew)).text, skew > 0 ? "ahead of" : "behind");
    sheet_fact(sheet, "Older record", TONE_PLAIN, "%s", json_text(row, "replaces"));
    sheet_fact(sheet, "Newer record", TONE_PLAIN, "%s", json_text(row, "replaced_by"));
    sheet_fact(sheet, "Id", TONE_PLAIN, "%s", json_text(row, "id"));
}

void describe_device_in_a_line(struct sheet *sheet, const json_t *row, int64_t now)
{
    AUTO_FREE char *name = text_fit(json_text(row, "name"), NAME_COLUMNS);
    AUTO_FREE char *facts = join_fields(row, "  ", FIELDS("status", "model", "serial"));
    if (json_time(row, "last_seen"))
        sheet_fact(sheet, name, TONE_PLAIN, "%s  seen %s ago", facts,
                   clock_span_short(now - json_time(row, "last_seen")).text);
    else
        sheet_fact(sheet, name, TONE_PLAIN, "%s", facts);
    sheet_clip_last(sheet);
}

void describe_device_to_tell_apart(struct sheet *sheet, const json_t *row, int64_t now)
{
    AUTO_FREE char *name = text_fit(json_text(row, "name"), NAME_COLUMNS);
    AUTO_FREE char *facts = join_fields(row, ", ", FIELDS("status", "model", "serial"));
    const int64_t open = json_number(row, "sessions");
    sheet_fact(sheet, name, TONE_PLAIN, "%s; seen %s from %s; %" PRId64 " open session%s", facts,
               clock_relative(json_time(row, "last_seen"), now).text,
               json_text(row, "last_address"), open, text_plural(open));
}

void describe_device_with_owner(struct sheet *sheet, const json_t *row, UNUSED int64_t now)
{
    AUTO_FREE char *name = text_fit(json_text(row, "name"), NAME_COLUMNS);
    AUTO_FREE char *facts = join_fields(row, "  ", FIELDS("user", "status"));
    const int64_t open = json_number(row, "sessions");
    if (open)
        sheet_fact(sheet, name, TONE_WARN, "%s  %" PRId64 " open session%s", facts, open,
                   text_plural(open));
    else
        sheet_fact(sheet, name, TONE_PLAIN, "%s  %s", facts, json_text(row, "serial"));
    sheet_clip_last(sheet);
}
