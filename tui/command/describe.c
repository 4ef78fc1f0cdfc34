#include "tui/command/describe.h"

#include "api/model/event.h"
#include "api/model/holder.h"
#include "base/clock.h"
#include "base/text.h"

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

enum tone tone_of_event(const json_t *event)
{
    static const enum tone tones[] = {[EVENT_ROUTINE] = TONE_PLAIN,
                                      [EVENT_GRANTS] = TONE_GOOD,
                                      [EVENT_WARNS] = TONE_WARN,
                                      [EVENT_ALARMS] = TONE_BAD};
    return tones[event_kind(event_type_named(json_text(event, "type")))->weight];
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

void describe_event_in_a_line(struct sheet *sheet, const json_t *row, int64_t now)
{
    static const char *const telling[] = {"host", "level", "hosts", "path", "reason"};
    AUTO_FREE char *time = time_in_brief(json_time(row, "time"), now);
    AUTO_FREE char *who = join_fields(row, "  ", FIELDS("actor", "address"));
    AUTO_BUF struct buf what = {0};
    for (size_t i = 0; i < COUNT(telling); i++) {
        AUTO_FREE char *text =
            json_display(json_object_get(json_object_get(row, "detail"), telling[i]));
        if (*text)
            buf_join(&what, "  ", text);
    }
    sheet_fact(sheet, time, tone_of_event(row), "%-18s  %s  %s", json_text(row, "type"), who,
               buf_text(&what));
    sheet_clip_last(sheet);
}

void describe_row(struct sheet *sheet, const struct resource *resource, const json_t *row,
                  int64_t now)
{
    static const struct {
        const struct resource *resource;
        describe_fn *describe;
    } own_words[] = {{&devices_resource, describe_device},
                     {&users_resource, describe_user},
                     {&vms_resource, describe_vm},
                     {&sessions_resource, describe_session}};
    for (size_t i = 0; i < COUNT(own_words); i++) {
        if (own_words[i].resource == resource) {
            own_words[i].describe(sheet, row, now);
            return;
        }
    }
    describe_fields(sheet, resource, row, now);
}
