#include "api/tail.h"

#include "api/model/event.h"
#include "base/clock.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* The portal sends a heartbeat every second. */
#define STALLED_AFTER (5 * SECOND / 2)
#define GIVE_UP_AFTER (10 * SECOND)
#define FIRST_RETRY (SECOND / 10)
#define LONGEST_RETRY SECOND

struct tail {
    struct api *api;
    struct tail_request request; /* without its texts */
    char *url;
    char *last_id;
    struct http_call *call;
    int renewals; /* of the certificate, when that call was made */
    struct link link;
    struct buf unread;
    struct timer reader;
    struct timer silence;
    struct timer retry;
    int64_t retry_after;
    bool warned_of_silence;
};

struct message {
    const char *type;
    const char *id;
    const char *data;
};

static void set_state(struct tail *tail, enum link_state state)
{
    if (tail->link.state == state || tail->link.state == LINK_ENDED)
        return;
    tail->link.state = state;
    if (tail->request.link_changed)
        tail->request.link_changed(tail->request.context, &tail->link);
}

static void hang_up(struct tail *tail)
{
    http_cancel(tail->call);
    tail->call = NULL;
    timer_stop(&tail->reader);
    timer_stop(&tail->silence);
    timer_stop(&tail->retry);
}

static void handle_failure(struct tail *tail)
{
    const enum error_code code = tail->link.error.code;
    const bool renewed =
        (code == ERROR_CERTIFICATE_EXPIRED || code == ERROR_CERTIFICATE_UNTRUSTED) &&
        tail->renewals != tail->api->renewals;
    const bool passing = code == ERROR_UNREACHABLE || code == ERROR_FAILED || renewed;
    hang_up(tail);
    if (passing) {
        timer_start(tail->api->loop, &tail->retry, tail->retry_after);
        tail->retry_after = LESSER(2 * tail->retry_after, LONGEST_RETRY);
    }
    set_state(tail, passing ? LINK_RECONNECTING : LINK_ENDED);
}

static void announce(const struct tail *tail, json_t *event)
{
    const struct tail_request *request = &tail->request;
    if (request->event)
        request->event(request->context, event);
    if (!request->changed)
        return;
    request->changed(request->context, events_resource.name);
    const struct event_kind *kind = event_kind(event_type_named(json_text(event, "type")));
    for (const struct resource *const *changed = kind->changes; *changed; changed++)
        request->changed(request->context, (*changed)->name);
}

/* False once the portal has ended the stream. */
static bool handle_message(struct tail *tail, const struct message *message)
{
    AUTO_JSON json_t *data = message->data ? json_loads(message->data, 0, NULL) : NULL;
    if (!data)
        return true;
    if (text_equal(message->type, "error")) {
        api_read_problem(data, (int)json_number(data, "status"), &tail->link.error);
        return false;
    }
    if (message->id)
        string_set(&tail->last_id, message->id);
    tail->link.last_heard = clock_now();
    tail->retry_after = FIRST_RETRY;
    set_state(tail, LINK_LIVE);

    if (!message->type) {
        announce(tail, data);
    } else if (text_equal(message->type, "change") && tail->request.changed) {
        tail->request.changed(tail->request.context, json_text(data, "resource"));
    } else if (text_equal(message->type, "heartbeat") && json_time(data, "time")) {
        /* A small difference is more likely the network's delay than a wrong clock. */
        const int64_t offset = json_time(data, "time") - clock_now();
        tail->api->clock_offset = llabs(offset) > 5 * SECOND ? offset : 0;
        api_take_notice(tail->api, json_text(data, "authorities"));
    }
    return true;
}

static struct message parse_message(char *text)
{
    struct message message = {0};
    char *rest = NULL;
    for (const char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (text_starts_with(line, "event: "))
            message.type = line + strlen("event: ");
        else if (text_starts_with(line, "id: "))
            message.id = line + strlen("id: ");
        else if (text_starts_with(line, "data: "))
            message.data = line + strlen("data: ");
    }
    return message;
}

/* Only whole messages count, so one cut short by a failure is sent again after it. */
static bool read_messages(struct tail *tail)
{
    bool open = true;
    char *start = tail->unread.data;
    for (char *end; open && start && (end = strstr(start, "\n\n")); start = end + 2) {
        *end = '\0';
        const struct message message = parse_message(start);
        open = handle_message(tail, &message);
    }
    if (start)
        buf_drop_front(&tail->unread, (size_t)(start - tail->unread.data));
    return open;
}

static void on_readable(void *context)
{
    if (!read_messages(context))
        handle_failure(context);
}

/* Drop CR and zero bytes, which JSON never holds unescaped. Lines may end in CRLF, and a zero would
 * hide all that follows. */
static void add_text(struct buf *unread, const char *bytes, size_t length)
{
    size_t kept = unread->length;
    buf_add_bytes(unread, bytes, length);
    for (size_t i = 0; i < length; i++)
        if (bytes[i] != '\r' && bytes[i] != '\0')
            unread->data[kept++] = bytes[i];
    buf_truncate(unread, kept);
}

static bool on_data(void *context, const char *bytes, size_t length)
{
    struct tail *tail = context;
    add_text(&tail->unread, bytes, length);
    timer_start(tail->api->loop, &tail->reader, 0);
    timer_start(tail->api->loop, &tail->silence, STALLED_AFTER);
    tail->warned_of_silence = false;
    return tail->unread.length < TAIL_MOST_UNREAD_BYTES;
}

static void explain_loss(struct tail *tail, const char *cause)
{
    struct http_reply lost = {0};
    error_set(&lost.error, ERROR_UNREACHABLE, "%s", cause);
    api_explain(tail->api, tail->url, &lost, &tail->link.error);
    error_clear(&lost.error);
}

static void on_closed(void *context, const struct http_reply *reply)
{
    struct tail *tail = context;
    tail->call = NULL;
    if (read_messages(tail)) {
        if (tail->unread.length >= TAIL_MOST_UNREAD_BYTES)
            explain_loss(tail, "it sent an event that is too large");
        else if (reply->status == 200)
            explain_loss(tail, "the connection was closed");
        else
            api_explain(tail->api, tail->url, reply, &tail->link.error);
    }
    handle_failure(tail);
}

static void on_silence(void *context)
{
    struct tail *tail = context;
    if (tail->warned_of_silence) {
        explain_loss(tail, "no answer in time");
        handle_failure(tail);
        return;
    }
    tail->warned_of_silence = true;
    timer_start(tail->api->loop, &tail->silence, GIVE_UP_AFTER - STALLED_AFTER);
    if (tail->link.state != LINK_RECONNECTING)
        set_state(tail, LINK_STALLED);
}

static void dial(void *context)
{
    struct tail *tail = context;
    AUTO_FREE char *resume = tail->last_id ? xasprintf("Last-Event-ID: %s", tail->last_id) : NULL;
    const char *const headers[] = {"Accept: text/event-stream", resume, NULL};
    buf_free(&tail->unread);
    tail->warned_of_silence = false;
    tail->renewals = tail->api->renewals;
    timer_start(tail->api->loop, &tail->silence, STALLED_AFTER);
    tail->call =
        http_send(tail->api->http,
                  &(struct http_request){HTTP_GET, tail->url, .headers = headers, .data = on_data,
                                         .done = on_closed, .context = tail});
}

struct tail *tail_start(struct api *api, const struct tail_request *request)
{
    struct buf url = {0};
    AUTO_FREE char *backlog = request->backlog ? xasprintf("%d", request->backlog) : NULL;
    buf_printf(&url, "%s/v1/events/stream", api->identity->portal);
    api_add_parameter(&url, "q", request->filter);
    api_add_parameter(&url, "after", request->after);
    api_add_parameter(&url, "backlog", backlog);
    api_add_parameter(&url, "changes", request->changes_only ? "only" : NULL);

    struct tail *tail = xcalloc(1, sizeof *tail);
    *tail = (struct tail){
        .api = api,
        .request = *request,
        .url = buf_take(&url),
        .link = {.last_heard = clock_now()},
        .reader = {.fire = on_readable, .context = tail},
        .silence = {.fire = on_silence, .context = tail},
        .retry = {.fire = dial, .context = tail},
        .retry_after = FIRST_RETRY,
    };
    tail->request.filter = tail->request.after = NULL;
    timer_start(api->loop, &tail->retry, request->delay);
    return tail;
}

void tail_stop(struct tail *tail)
{
    if (!tail)
        return;
    hang_up(tail);
    buf_free(&tail->unread);
    error_clear(&tail->link.error);
    free(tail->url);
    free(tail->last_id);
    free(tail);
}

const struct link *tail_link(const struct tail *tail)
{
    return &tail->link;
}
