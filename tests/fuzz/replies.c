/* What a portal sends to a client: the event stream, replies, and problems. This file stands in for
 * base/net/http.c, so nothing touches the network. */
#include "tests/fuzz/fuzz.h"

#include "api/tail.h"
#include "base/json.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static struct http_request pending;

struct http *http_new(UNUSED struct loop *loop, UNUSED const struct http_tls *tls)
{
    return NULL;
}

void http_free(UNUSED struct http *http)
{
}

void http_use_certificate(UNUSED struct http *http, UNUSED const char *cert)
{
}

void http_use_authorities(UNUSED struct http *http, UNUSED const char *authorities)
{
}

struct http_call *http_send(UNUSED struct http *http, const struct http_request *request)
{
    pending = *request;
    return NULL;
}

void http_cancel(UNUSED struct http_call *call)
{
}

/* One turn that waits for nothing. */
static void hurry(struct loop *loop)
{
    struct timer now = {0};
    timer_start(loop, &now, 0);
    loop_turn(loop);
}

static void note_event(void *events, json_t *event)
{
    json_array_append(events, event);
}

static void note_change(void *events, const char *resource)
{
    json_array_append_new(events, json_from_text(resource));
}

static json_t *events_in(struct api *api, struct piece stream, size_t step)
{
    json_t *events = json_array();
    struct tail *tail = tail_start(
        api,
        &(struct tail_request){.event = note_event, .changed = note_change, .context = events});
    hurry(api->loop);
    bool open = true;
    for (size_t at = 0; open && at < stream.length; at += step) {
        pending.data(pending.context, stream.bytes + at, LESSER(step, stream.length - at));
        hurry(api->loop);
        open = tail_link(tail)->error.code == ERROR_NONE;
    }
    tail_stop(tail);
    return events;
}

static void on_reply(UNUSED void *context, json_t *body, const struct error *err)
{
    REQUIRE(body ? json_is_object(body) && !err : err->code != ERROR_NONE && *err->cause);
    free(json_display(body));
}

void fuzz(struct piece input)
{
    static char portal[] = "https://portal.test";
    const struct identity identity = {.portal = portal};
    struct loop *loop = loop_new();
    struct api *api = api_new(loop, &identity);

    /* However the network cuts a stream, its events are the same. */
    AUTO_JSON json_t *whole = events_in(api, input, SIZE_MAX / 2);
    AUTO_JSON json_t *cut = events_in(api, input, 1 + input.length / 16);
    REQUIRE(json_equal(whole, cut));

    static const int statuses[] = {200, 403, 413};
    for (size_t i = 0; i < COUNT(statuses); i++) {
        api_send(api, &(struct api_request){"/v1/whoami", .done = on_reply});
        pending.done(pending.context, &(struct http_reply){statuses[i], .body = input.bytes});
    }
    api_free(api);
    loop_free(loop);
}
