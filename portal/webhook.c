/* Posts each alert in the audit log to a chat service, in order and at least once. */
#include "portal/webhook.h"

#include "base/file.h"
#include "base/http.h"
#include "base/json.h"
#include "base/log.h"
#include "base/text.h"
#include "base/url.h"
#include "portal/chore.h"
#include "portal/metrics/tally.h"
#include "portal/store/budgets.h"
#include "portal/store/events.h"
#include "portal/store/outbox.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define PATIENCE (5 * SECOND)
#define LONGEST_REST (5 * MINUTE)

enum {
    MOST_REJECTIONS = 5, /* of one message, before the rest get their turn */
    EVENTS_PER_SAVE = 10000,
};

/* These are posted as well as every alarm. */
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
    {EVENT_ADMIN_ADDED, "was given a staff certificate"},
    {EVENT_SESSION_OUTFLOW, "took an unusual amount of data out"},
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

static const char *phrase_for(enum event_type type)
{
    for (size_t i = 0; i < COUNT(phrases); i++)
        if (phrases[i].type == type)
            return phrases[i].words;
    return NULL;
}

static bool may_be_alert(const char *name)
{
    const enum event_type type = event_type_named(name);
    return phrase_for(type) || event_kind(type)->weight == EVENT_ALARMS;
}

/* Anyone on the network can get themselves refused, and every certificate expires. */
static bool is_routine_refusal(const json_t *event)
{
    const char *reason = json_text(json_object_get(event, "detail"), "reason");
    return text_equal(json_text(event, "outcome"), "refused") && !text_equal(reason, "revoked") &&
           !text_equal(reason, "held");
}

/* A laptop chooses its own name, and must not get to mention a channel or show a link by it. */
static char *for_chat(const char *text)
{
    AUTO_FREE char *safe = text_safe(text);
    struct buf inert = {0};
    for (const char *c = safe; *c; c++) {
        const bool mentions = *c == '@' && (c == safe || !isalnum((unsigned char)c[-1]));
        const char *entity = *c == '<'   ? "‹"
                             : *c == '>' ? "›"
                             : *c == '[' ? "("
                             : *c == ']' ? ")"
                             : mentions  ? "(at)"
                                         : NULL;
        if (entity)
            buf_add(&inert, entity);
        else
            buf_add_char(&inert, *c);
    }
    return buf_take(&inert);
}

static json_t *compose(const struct chore *chore, json_t *event, json_t *alert)
{
    const char *portal = chore->portal->settings.name;
    const char *phrase = phrase_for(event_type_named(json_text(event, "type")));
    const json_t *detail = json_object_get(event, "detail");
    AUTO_FREE char *details = json_display(detail);
    AUTO_BUF struct buf text = {0};
    buf_printf(&text, "%s%s", portal, *portal ? ": " : "");
    if (*json_text(alert, "text"))
        buf_add(&text, json_text(alert, "text"));
    else if (phrase)
        buf_printf(&text, "%s %s", json_text(event, "target"), phrase);
    else
        buf_printf(&text, "%s %s", json_text(event, "type"), json_text(event, "target"));
    if (!text_equal(json_text(event, "actor"), "portal"))
        buf_printf(&text, ", by %s", json_text(event, "actor"));
    if (*details && !alert)
        buf_printf(&text, " (%s)", details);

    AUTO_FREE char *words = for_chat(buf_text(&text));
    if (chore->portal->settings.webhook_text_only)
        return json_pack("{ss}", "text", words);
    AUTO_FREE char *id =
        xasprintf("%s-%" PRId64, store_epoch(chore->store), json_number(event, "seq"));
    return json_pack("{sssssOsO*}", "text", words, "id", id, "event", event, "alert", alert);
}

static bool save_place(struct chore *chore, struct error *err)
{
    const int64_t seq = json_number(chore->notes, "seq");
    json_object_set_new(chore->notes, "saved", json_integer(seq));
    chore->rest = 0;
    return store_set_outbox_place(chore->store, seq, err);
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
                                           PATIENCE, .done = on_reply, .context = &status});
    while (status < 0)
        loop_turn(loop);
    http_free(http);
    loop_free(loop);
    return status;
}

static bool deliver(struct chore *chore, UNUSED struct error *err)
{
    const json_t *message = json_object_get(chore->notes, "message");
    const int64_t seq = json_number(chore->notes, "message_seq");
    const int status = post(chore->portal->settings.webhook_url, message);
    const int64_t tries = json_number(chore->notes, "tries") + 1;
    const bool rejected = status == 400 || status == 413 || status == 422;
    const bool over = status / 100 == 2 || (rejected && tries >= MOST_REJECTIONS);
    json_object_set_new(chore->notes, "tries", json_integer(over ? 0 : tries));
    if (!over) {
        chore->rest = LESSER((SECOND / 2) << LESSER(tries - 1, 10), LONGEST_REST);
        return true;
    }
    if (rejected)
        log_line("error: the webhook will not take event %" PRId64 ", so it is left out", seq);
    json_object_set_new(chore->notes, "seq", json_integer(seq));
    return chore_then(chore, LANE_WRITE, save_place);
}

static bool find_alert(struct chore *chore, struct error *err)
{
    int64_t seq = json_number(chore->notes, "seq");
    AUTO_JSON json_t *event = NULL;
    AUTO_JSON json_t *alert = NULL;
    if (!store_next_event_of(chore->store, may_be_alert, &seq, &event, err))
        return false;
    tally_webhook(is_routine_refusal(event) ? 0 : json_time(event, "time"));
    if (!event || is_routine_refusal(event)) {
        json_object_set_new(chore->notes, "seq", json_integer(seq));
        chore->rest = event ? 0 : chore->rest;
        return seq - json_number(chore->notes, "saved") < EVENTS_PER_SAVE ||
               chore_then(chore, LANE_WRITE, save_place);
    }
    if (chore->portal->settings.webhook_amounts && !store_notice_of(chore->store, seq, &alert, err))
        return false;
    json_object_set_new(chore->notes, "message_seq", json_integer(seq));
    json_object_set_new(chore->notes, "message", compose(chore, event, alert));
    return chore_then(chore, LANE_OUTSIDE, deliver);
}

/* A new webhook starts at the end of the log, and one that was turned off forgets its place. */
static bool take_place(struct chore *chore, struct error *err)
{
    int64_t seq = 0;
    if (*chore->portal->settings.webhook_url &&
        (!store_outbox_place(chore->store, &seq, err) ||
         (!seq && !store_last_seq(chore->store, &seq, err))))
        return false;
    json_object_set_new(chore->notes, "seq", json_integer(seq));
    return save_place(chore, err);
}

static bool begin_round(struct chore *chore, struct error *err)
{
    if (!json_object_get(chore->notes, "seq"))
        return chore_then(chore, LANE_WRITE, take_place);
    if (*chore->portal->settings.webhook_url)
        return find_alert(chore, err);
    chore->rest = DAY;
    return true;
}

const struct chore_kind webhook_chore = {begin_round, LANE_SEARCH, .interval = SECOND / 2};
