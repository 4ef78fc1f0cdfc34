/* Posts each alert in the audit log to a chat service, in order and at least once. */
#include "portal/webhook/webhook.h"

#include "api/model/email.h"
#include "api/model/event.h"
#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "base/net/http.h"
#include "base/net/url.h"
#include "base/text.h"
#include "portal/audit/store.h"
#include "portal/jobs/scheduler.h"
#include "portal/metrics/tally.h"
#include "portal/spend/budget_store.h"
#include "portal/webhook/chat_text.h"
#include "portal/webhook/webhook_store.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <string.h>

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

/* Whether events of this type are alerts. */
static bool webhook_posts(enum event_type type)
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

/* The body of the post. Only the fields listed above leave the portal. `alert` is the spend alert
 * behind the event, or NULL if there is none or amounts must not be sent. */
static json_t *webhook_message(const struct settings *settings, const char *epoch,
                               const json_t *event, const json_t *alert)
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

#define POST_TIMEOUT (5 * SECOND)
#define LONGEST_RETRY_DELAY (5 * MINUTE)

enum {
    MOST_REJECTIONS = 5, /* of one message, before the rest get their turn */
    EVENTS_PER_SAVE = 10000,
};

bool webhook_check_url(const char *url, struct error *err)
{
    if (url_is_protected(url))
        return true;
    error_set(err, ERROR_USAGE, "the webhook's address is not an https URL");
    return advise(err, "Copy it from the chat service. Plain http is for loopback only.");
}

bool webhook_load_url(struct settings *settings, const char *folder, struct error *err)
{
    const char *path = settings->webhook_url_file;
    if (!*path)
        return true;
    if (strstr(path, "://")) {
        error_set(err, ERROR_FAILED, "webhook_url_file holds an address");
        error_set_next(err, "Save the address in a file, and name that.");
        return config_blame(err, settings->path, "webhook_url_file");
    }
    AUTO_WIPE char *url = file_read_from(folder, path, err);
    if (!url)
        return config_blame(err, settings->path, "webhook_url_file");
    url[strcspn(url, " \r\n")] = '\0';
    string_set(&settings->webhook_url, url);
    if (webhook_check_url(url, err))
        return true;
    err->code = ERROR_FAILED;
    return config_blame(err, settings->path, "webhook_url_file");
}

static bool may_be_alert(const char *name)
{
    return webhook_posts(event_type_named(name));
}

/* Anyone on the network can get themselves refused, and every certificate expires. */
static bool is_routine_refusal(const json_t *event)
{
    const char *reason = json_text(json_object_get(event, "detail"), "reason");
    return text_equal(json_text(event, "outcome"), "refused") && !text_equal(reason, "revoked") &&
           !text_equal(reason, "held");
}

static bool save_place(struct job_state *job, struct error *err)
{
    const int64_t seq = json_number(job->notes, "seq");
    json_object_set_new(job->notes, "saved", json_integer(seq));
    job->delay = 0;
    return store_set_outbox_place(job->store, seq, err);
}

static void on_reply(void *status, const struct http_reply *reply)
{
    *(int *)status = reply->status;
    if (!reply->status)
        log_line("warning: the webhook cannot be reached: %s", reply->error.cause);
    else if (reply->status / 100 != 2)
        log_line("warning: the webhook answered HTTP %d", reply->status);
}

static int post(const char *url, const json_t *message)
{
    int status = -1;
    AUTO_FREE char *body = json_encode(message);
    struct loop *loop = loop_new();
    struct http *http = http_new(loop, &(struct http_tls){.third_party = true});
    http_send(http, &(struct http_request){HTTP_POST, url, body,
                                           (const char *[]){"Content-Type: application/json", NULL},
                                           POST_TIMEOUT, .done = on_reply, .context = &status});
    while (status < 0)
        loop_turn(loop);
    http_free(http);
    loop_free(loop);
    return status;
}

static bool deliver(struct job_state *job, UNUSED struct error *err)
{
    const json_t *message = json_object_get(job->notes, "message");
    const int64_t seq = json_number(job->notes, "message_seq");
    const int status = post(job->portal->settings.webhook_url, message);
    const int64_t tries = json_number(job->notes, "tries") + 1;
    const bool rejected = status == 400 || status == 413 || status == 422;
    const bool over = status / 100 == 2 || (rejected && tries >= MOST_REJECTIONS);
    json_object_set_new(job->notes, "tries", json_integer(over ? 0 : tries));
    if (!over) {
        job->delay = LESSER((SECOND / 2) << LESSER(tries - 1, 10), LONGEST_RETRY_DELAY);
        return true;
    }
    if (rejected)
        log_line("error: the webhook will not take event %" PRId64 ", so it is left out", seq);
    json_object_set_new(job->notes, "seq", json_integer(seq));
    return job_then(job, LANE_WRITE, save_place);
}

static bool find_alert(struct job_state *job, struct error *err)
{
    int64_t seq = json_number(job->notes, "seq");
    AUTO_JSON json_t *event = NULL;
    AUTO_JSON json_t *alert = NULL;
    if (!store_next_event_of(job->store, may_be_alert, &seq, &event, err))
        return false;
    tally_webhook(is_routine_refusal(event) ? 0 : json_time(event, "time"));
    if (!event || is_routine_refusal(event)) {
        json_object_set_new(job->notes, "seq", json_integer(seq));
        job->delay = event ? 0 : job->delay;
        return seq - json_number(job->notes, "saved") < EVENTS_PER_SAVE ||
               job_then(job, LANE_WRITE, save_place);
    }
    if (job->portal->settings.webhook_amounts && !store_notice_of(job->store, seq, &alert, err))
        return false;
    json_object_set_new(job->notes, "message_seq", json_integer(seq));
    json_object_set_new(
        job->notes, "message",
        webhook_message(&job->portal->settings, store_epoch(job->store), event, alert));
    return job_then(job, LANE_OUTSIDE, deliver);
}

/* A new webhook starts at the end of the log, and one that was turned off forgets its place. */
static bool take_place(struct job_state *job, struct error *err)
{
    int64_t seq = 0;
    if (*job->portal->settings.webhook_url && (!store_outbox_place(job->store, &seq, err) ||
                                               (!seq && !store_last_seq(job->store, &seq, err))))
        return false;
    json_object_set_new(job->notes, "seq", json_integer(seq));
    return save_place(job, err);
}

static bool begin_round(struct job_state *job, struct error *err)
{
    if (!json_object_get(job->notes, "seq"))
        return job_then(job, LANE_WRITE, take_place);
    if (*job->portal->settings.webhook_url)
        return find_alert(job, err);
    job->delay = DAY;
    return true;
}

const struct periodic_job webhook_job = {begin_round, LANE_SEARCH, .interval = SECOND / 2};
