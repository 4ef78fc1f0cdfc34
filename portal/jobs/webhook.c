/* Posts each alert in the audit log to a chat service, in order and at least once. */
#include "portal/jobs/webhook.h"

#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "base/net/http.h"
#include "base/net/url.h"
#include "base/text.h"
#include "portal/audit/store.h"
#include "portal/jobs/job.h"
#include "portal/jobs/webhook_message.h"
#include "portal/jobs/webhook_store.h"
#include "portal/metrics/tally.h"
#include "portal/spend/budget_store.h"

#include <inttypes.h>
#include <string.h>

#define PATIENCE (5 * SECOND)
#define LONGEST_REST (5 * MINUTE)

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
    json_object_set_new(
        chore->notes, "message",
        webhook_message(&chore->portal->settings, store_epoch(chore->store), event, alert));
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
