#include "portal/jobs/webhook_message.h"

#include "api/model/email.h"
#include "base/text.h"
#include "portal/jobs/chat_text.h"

#include <arpa/inet.h>
#include <inttypes.h>

/* Every alarm is posted, and so is each other type that is listed here. */
static const struct {
    enum event_type type;
    const char *words;
} phrases[] = {
    {EVENT_BUDGET_WARNING, "has used 80% of the month's budget"},
    {EVENT_BUDGET_SPENT, "has spent the month's budget"},
    {EVENT_BUDGET_BLOCKED, "is blocked from model calls"},
    {EVENT_SPEND_SPIKE, "had a day far above their usual spend"},
    {EVENT_RESIDENCY_FLAGGED, "used a model outside the allowed locations"},
    {EVENT_DEVICE_HELD, "was put on hold"},
    {EVENT_DEVICE_REVOKED, "was revoked"},
    {EVENT_VM_REVOKED, "was revoked"},
    {EVENT_USER_SUSPENDED, "was suspended"},
    {EVENT_USER_OFFBOARDED, "was offboarded"},
    {EVENT_ADMIN_ADDED, "was given a staff certificate"},
    {EVENT_ADMIN_REVOKED, "had a staff certificate revoked"},
    {EVENT_SESSION_OUTFLOW, "took an unusual amount of data out"},
};

enum field_form {
    FORM_FIXED,   /* the portal made it, from nothing that anyone typed */
    FORM_TEXT,    /* it goes through chat_text */
    FORM_PERSON,  /* the same, unless it is a valid email address, which programs need whole */
    FORM_ADDRESS, /* it is left out unless it is an IP address */
    FORM_REFUSAL, /* the portal's word for why it refused; any other reason was typed by staff */
};

struct posted_field {
    const char *name; /* NULL ends a list */
    enum field_form form;
    bool in_text; /* for a detail: the message's text names it too */
};

/* docs/monitoring.md lists the same fields. */
static const struct posted_field event_fields[] = {
    {"seq", .form = FORM_FIXED},       {"time", .form = FORM_FIXED},
    {"type", .form = FORM_FIXED},      {"actor", .form = FORM_PERSON},
    {"target", .form = FORM_PERSON},   {"outcome", .form = FORM_FIXED},
    {"user", .form = FORM_PERSON},     {"device", .form = FORM_FIXED},
    {"address", .form = FORM_ADDRESS}, {0},
};

static const struct posted_field detail_fields[] = {
    {"month", FORM_TEXT, true},        {"day", FORM_TEXT, true},
    {"locations", FORM_TEXT, true},    {"by", FORM_TEXT, true},
    {"roles", FORM_FIXED, true},       {"compromised", FORM_FIXED, true},
    {"reason", FORM_REFUSAL, true},    {"repeats", FORM_FIXED, true},
    {"bytes_out", FORM_FIXED, true},   {"seconds", FORM_FIXED, true},
    {"id", .form = FORM_TEXT},         {"vm", .form = FORM_TEXT},
    {"session", .form = FORM_TEXT},    {"last_try", .form = FORM_FIXED},
    {"authority", .form = FORM_FIXED}, {0},
};

static const struct posted_field alert_fields[] = {
    {"type", .form = FORM_FIXED},    {"user", .form = FORM_PERSON},
    {"team", .form = FORM_TEXT},     {"month", .form = FORM_FIXED},
    {"currency", .form = FORM_TEXT}, {"amount", .form = FORM_FIXED},
    {"budget", .form = FORM_FIXED},  {"budget_as_set", .form = FORM_FIXED},
    {"blocks", .form = FORM_FIXED},  {"day", .form = FORM_FIXED},
    {"usual", .form = FORM_FIXED},   {"locations", .form = FORM_TEXT},
    {"text", .form = FORM_TEXT},     {0},
};

static const char *phrase_for(enum event_type type)
{
    for (size_t i = 0; i < COUNT(phrases); i++)
        if (phrases[i].type == type)
            return phrases[i].words;
    return NULL;
}

bool webhook_posts(enum event_type type)
{
    return phrase_for(type) || event_kind(type)->weight == EVENT_ALARMS;
}

static bool is_email(const char *text)
{
    AUTO_ERROR struct error why_not = {0};
    AUTO_FREE char *email = email_normalise(text, &why_not);
    return email && text_equal(email, text);
}

static bool is_ip_address(const char *text)
{
    struct in6_addr address;
    return inet_pton(AF_INET, text, &address) == 1 || inet_pton(AF_INET6, text, &address) == 1;
}

/* The field's value in `object`, or NULL if it has none that may be posted. */
static json_t *allowed_value(const json_t *event, const json_t *object,
                             const struct posted_field *field)
{
    if ((field->form == FORM_REFUSAL && !text_equal(json_text(event, "outcome"), "refused")) ||
        (field->form == FORM_ADDRESS && !is_ip_address(json_text(object, field->name))))
        return NULL;
    return json_object_get(object, field->name);
}

static json_t *listed_fields(const json_t *event, const json_t *object,
                             const struct posted_field *fields)
{
    json_t *posted = json_object();
    for (const struct posted_field *field = fields; field->name; field++) {
        json_t *value = allowed_value(event, object, field);
        if (!value)
            continue;
        if (field->form == FORM_FIXED || field->form == FORM_ADDRESS || json_is_null(value) ||
            (field->form == FORM_PERSON && is_email(json_text(object, field->name)))) {
            json_object_set(posted, field->name, value);
            continue;
        }
        AUTO_FREE char *text = json_display(value);
        AUTO_FREE char *shown = chat_text(text);
        json_set_text(posted, field->name, shown);
    }
    return posted;
}

static void add_details(struct buf *text, const json_t *event)
{
    AUTO_JSON json_t *named = json_object();
    for (const struct posted_field *field = detail_fields; field->name; field++) {
        json_t *value = allowed_value(event, json_object_get(event, "detail"), field);
        if (value && field->in_text)
            json_object_set(named, field->name, value);
    }
    AUTO_FREE char *details = json_display(named);
    if (*details)
        buf_printf(text, " (%s)", details);
}

/* "portal.disk_full" as "portal disk full: ". */
static void add_type(struct buf *text, const char *type)
{
    for (const char *c = type; *c; c++)
        buf_add_char(text, (char)(*c == '.' || *c == '_' ? ' ' : *c));
    buf_add(text, ": ");
}

static char *message_text(const char *portal, const json_t *event, const json_t *alert)
{
    const char *phrase = phrase_for(event_type_named(json_text(event, "type")));
    AUTO_BUF struct buf text = {0};
    buf_printf(&text, "%s%s", portal, *portal ? ": " : "");
    if (*json_text(alert, "text")) {
        buf_add(&text, json_text(alert, "text"));
    } else if (phrase) {
        buf_printf(&text, "%s %s", json_text(event, "target"), phrase);
    } else {
        add_type(&text, json_text(event, "type"));
        buf_add(&text, json_text(event, "target"));
    }
    if (!text_equal(json_text(event, "actor"), "portal"))
        buf_printf(&text, ", by %s", json_text(event, "actor"));
    if (!alert)
        add_details(&text, event);
    return chat_text(buf_text(&text));
}

json_t *webhook_message(const struct settings *settings, const char *epoch, const json_t *event,
                        const json_t *alert)
{
    AUTO_FREE char *text = message_text(settings->name, event, alert);
    if (settings->webhook_text_only)
        return json_pack("{ss}", "text", text);
    AUTO_FREE char *id = xasprintf("%s-%" PRId64, epoch, json_number(event, "seq"));
    json_t *posted = listed_fields(event, event, event_fields);
    AUTO_JSON json_t *detail =
        listed_fields(event, json_object_get(event, "detail"), detail_fields);
    if (json_object_size(detail))
        json_object_set(posted, "detail", detail);
    return json_pack("{sssssoso*}", "text", text, "id", id, "event", posted, "alert",
                     alert ? listed_fields(event, alert, alert_fields) : NULL);
}
