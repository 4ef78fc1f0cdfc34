#include "tui/describe.h"

#include "api/model/event.h"
#include "api/model/holder.h"
#include "base/clock.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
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

static void describe_time(struct sheet *sheet, const char *label, int64_t time, int64_t now)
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

/* The values of those fields that the row has, joined. */
static char *join_fields(const json_t *row, const char *separator, const char *const *fields)
{
    struct buf text = {0};
    for (; *fields; fields++)
        if (*json_text(row, *fields))
            buf_join(&text, separator, json_text(row, *fields));
    return buf_take(&text);
}

#define FIELDS(...) ((const char *const[]){__VA_ARGS__, NULL})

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

static void describe_device(struct sheet *sheet, const json_t *row, int64_t now)
{
    describe_device_briefly(sheet, row, now);
    describe_attempt(sheet, row);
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

static void describe_in_a_line(struct sheet *sheet, const json_t *row, const char *const *fields,
                               int64_t now)
{
    AUTO_FREE char *name = text_fit(json_text(row, "name"), 24);
    AUTO_FREE char *facts = join_fields(row, "  ", fields);
    sheet_fact(sheet, name, TONE_PLAIN, "%s  seen %s ago", facts,
               clock_span_short(now - json_time(row, "last_seen")).text);
    sheet_clip_last(sheet);
}

void describe_device_in_a_line(struct sheet *sheet, const json_t *row, int64_t now)
{
    describe_in_a_line(sheet, row, FIELDS("status", "model", "serial"), now);
}

void describe_device_with_owner(struct sheet *sheet, const json_t *row, int64_t now)
{
    describe_in_a_line(sheet, row, FIELDS("user", "serial", "status"), now);
}

void describe_event_in_a_line(struct sheet *sheet, const json_t *row, int64_t now)
{
    AUTO_FREE char *time = time_in_brief(json_time(row, "time"), now);
    AUTO_FREE char *who = join_fields(row, "  ", FIELDS("actor", "address"));
    sheet_fact(sheet, time, tone_of_event(row), "%-18s  %s  %s", json_text(row, "type"), who,
               json_text(json_object_get(row, "detail"), "reason"));
    sheet_clip_last(sheet);
}

enum tone tone_of_vm(const json_t *vm)
{
    const char *actual = json_text(vm, "actual");
    if (!text_equal(json_text(vm, "status"), "active"))
        return TONE_QUIET;
    if (!text_equal(actual, json_text(vm, "wanted")))
        return text_equal(actual, "failed") ? TONE_BAD : TONE_WARN;
    return text_equal(actual, "running") ? TONE_GOOD : TONE_PLAIN;
}

static char *state_of_vm(const json_t *vm)
{
    const char *detail = json_text(vm, "detail");
    if (text_equal(json_text(vm, "status"), "pending"))
        return xstrdup("its agent has not joined");
    if (text_equal(json_text(vm, "actual"), "unknown"))
        return xstrdup("unknown: its agent is not in contact");
    return xasprintf("%s%s%s", json_text(vm, "actual"), *detail ? ": " : "", detail);
}

void describe_vm(struct sheet *sheet, const json_t *row, int64_t now)
{
    AUTO_FREE char *state = state_of_vm(row);
    AUTO_FREE char *kind = join_fields(row, ", as ", FIELDS("kind", "account"));
    const char *status = json_text(row, "status");
    sheet_fact(sheet, "VM", TONE_STRONG, "%s", json_text(row, "name"));
    sheet_fact(sheet, "Owner", TONE_STRONG, "%s", json_text(row, "user"));
    sheet_fact(sheet, "Address", TONE_PLAIN, "%s", json_text(row, "address"));
    sheet_fact(sheet, "Kind", TONE_PLAIN, "%s", kind);
    sheet_fact(sheet, "Status", tone_of_status(status), "%s", status);
    sheet_fact(sheet, "Wanted", TONE_PLAIN, "%s", json_text(row, "wanted"));
    sheet_fact(sheet, "Actual", tone_of_vm(row), "%s", state);
    sheet_fact(sheet, "Sessions", TONE_PLAIN, "%" PRId64 " open", json_number(row, "sessions"));
    describe_time(sheet, "Last heard", json_time(row, "last_seen"), now);
    sheet_fact(sheet, "Id", TONE_PLAIN, "%s", json_text(row, "id"));
}

void describe_vm_in_a_line(struct sheet *sheet, const json_t *row, UNUSED int64_t now)
{
    AUTO_FREE char *state = state_of_vm(row);
    sheet_fact(sheet, json_text(row, "name"), tone_of_vm(row), "wanted %s, actual %s",
               json_text(row, "wanted"), state);
    sheet_clip_last(sheet);
}

enum tone tone_of_session(const json_t *session)
{
    const char *status = json_text(session, "status");
    return text_equal(status, "open")     ? TONE_GOOD
           : text_equal(status, "closed") ? TONE_QUIET
                                          : TONE_WARN;
}

void describe_session(struct sheet *sheet, const json_t *row, int64_t now)
{
    AUTO_FREE char *in = text_bytes(json_number(row, "bytes_in"));
    AUTO_FREE char *out = text_bytes(json_number(row, "bytes_out"));
    AUTO_FREE char *status = join_fields(row, ": ", FIELDS("status", "end_reason"));
    sheet_fact(sheet, "Person", TONE_STRONG, "%s", json_text(row, "user"));
    sheet_fact(sheet, "Laptop", TONE_STRONG, "%s (%s)", json_text(row, "device_name"),
               json_text(row, "device"));
    sheet_fact(sheet, "From", TONE_PLAIN, "%s", json_text(row, "address"));
    sheet_fact(sheet, "VM", TONE_PLAIN, "%s", json_text(row, "vm"));
    sheet_fact(sheet, "Status", tone_of_session(row), "%s", status);
    describe_time(sheet, "Started", json_time(row, "started"), now);
    describe_time(sheet, "Ended", json_time(row, "ended"), now);
    sheet_fact(sheet, "Traffic", TONE_PLAIN, "%s to the VM, %s to the laptop", in, out);
    sheet_fact(sheet, "Certificate", TONE_PLAIN, "%s", json_text(row, "certificate"));
    sheet_fact(sheet, "Id", TONE_PLAIN, "%s", json_text(row, "id"));
}

void describe_session_in_a_line(struct sheet *sheet, const json_t *row, int64_t now)
{
    AUTO_FREE char *time = time_in_brief(json_time(row, "started"), now);
    AUTO_FREE char *out = text_bytes(json_number(row, "bytes_out"));
    sheet_fact(sheet, time, tone_of_session(row), "%-7s  %s → %s  from %s  %s out",
               json_text(row, "status"), json_text(row, "device_name"), json_text(row, "vm"),
               json_text(row, "address"), out);
    sheet_clip_last(sheet);
}

void describe_row(struct sheet *sheet, const struct resource *resource, const json_t *row,
                  int64_t now)
{
    static const struct {
        const struct resource *resource;
        describe_fn *describe;
    } own_words[] = {{&devices_resource, describe_device},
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
