#include "tui/command/describe.h"

#include "api/model/holder.h"
#include "base/clock.h"
#include "base/text.h"
#include "tui/command/screen.h"

#include <ctype.h>
#include <string.h>

enum tone tone_of_status(const char *status)
{
    static const enum tone tones[] = {[STATUS_ACTIVE] = TONE_GOOD,
                                      [STATUS_PENDING] = TONE_QUIET,
                                      [STATUS_EXPIRED] = TONE_QUIET,
                                      [STATUS_HELD] = TONE_WARN,
                                      [STATUS_REVOKED] = TONE_BAD};
    return tones[holder_status_named(status)];
}

char *time_in_brief(int64_t time, int64_t now)
{
    const struct time_text full = clock_local(time);
    if (strncmp(full.text, clock_local(now).text, strlen("2026-03-01")) == 0)
        return xstrdup(clock_local_time(time).text);
    return xstrndup(full.text + strlen("2026-"), strlen("03-01 14:02"));
}

void describe_time(struct sheet *sheet, const char *label, int64_t time, int64_t now)
{
    if (time)
        sheet_fact(sheet, label, TONE_PLAIN, "%s (%s)", clock_relative(time, now).text,
                   clock_local(time).text);
}

/* "previous_address" as "Previous address". */
static char *label_of_key(const char *key)
{
    char *label = xstrdup(key);
    label[0] = (char)toupper((unsigned char)label[0]);
    for (char *c = strchr(label, '_'); c; c = strchr(c, '_'))
        *c = ' ';
    return label;
}

static void describe_fields(struct sheet *sheet, const struct resource *resource, const json_t *row,
                            int64_t now)
{
    for (size_t i = 0; i < resource->field_count; i++) {
        const struct field *field = &resource->fields[i];
        json_t *value = json_object_get(row, field->name);
        const char *key = NULL;
        json_t *member = NULL;
        json_object_foreach (value, key, member) {
            AUTO_FREE char *label = label_of_key(key);
            AUTO_FREE char *text = json_display(member);
            sheet_fact(sheet, label, TONE_PLAIN, "%s", text);
        }
        AUTO_FREE char *text = json_is_object(value) ? NULL : json_display(value);
        if (field->kind == FIELD_TIME)
            describe_time(sheet, field->label, json_time(row, field->name), now);
        else if (text)
            sheet_fact(sheet, field->label, TONE_PLAIN, "%s", text);
    }
}

void describe_certificate(struct sheet *sheet, const json_t *row, int64_t now)
{
    const int64_t expires = json_time(row, "cert_expires");
    sheet_fact(sheet, "Certificate", TONE_PLAIN, "%s %s (%s)", expires > now ? "ends" : "ended",
               clock_relative(expires, now).text, clock_local(expires).text);
}

char *join_fields(const json_t *row, const char *separator, const char *const *fields)
{
    struct buf text = {0};
    for (; *fields; fields++)
        if (*json_text(row, *fields))
            buf_join(&text, separator, json_text(row, *fields));
    return buf_take(&text);
}

void describe_row(struct sheet *sheet, const struct resource *resource, const json_t *row,
                  int64_t now)
{
    for (const struct screen *const *screen = screens; *screen; screen++) {
        if ((*screen)->resource == resource && (*screen)->describe) {
            (*screen)->describe(sheet, row, now);
            return;
        }
    }
    describe_fields(sheet, resource, row, now);
}
