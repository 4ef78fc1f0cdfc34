#include "portal/server/stream.h"

#include "portal/dispatch/router.h"
#include "portal/metrics/requests.h"

#include <event2/buffer.h>
#include <stdlib.h>

/* A client with this much unread gets no more until it has caught up. */
enum {
    MOST_UNREAD_BYTES = 256 << 10
};

struct stream {
    struct service *service;
    struct evhttp_request *request; /* NULL once the client has gone */
    struct call call;               /* the pool's while `running` */
    struct error error;
    struct job job;
    bool open; /* the reply has begun */
    bool running;
    bool wanted;
    bool heartbeat_wanted;
    struct stream *next;
};

static void stream_free(struct stream *stream)
{
    struct stream **link = &stream->service->streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    call_free(&stream->call);
    error_clear(&stream->error);
    free(stream);
}

static void run_if_wanted(struct stream *stream)
{
    if (stream->running || !stream->wanted || stream->service->stopping ||
        connection_backlog(connection_of(stream->request)) > MOST_UNREAD_BYTES)
        return;
    stream->call.stream.heartbeat_due = stream->heartbeat_wanted;
    stream->wanted = stream->heartbeat_wanted = false;
    stream->running = true;
    pool_submit(stream->service->pool, reading_lane(&stream->call), &stream->job);
}

/* When the client leaves, evhttp detaches the request and waits for it to be ended. When the
 * server stops, the request is still attached and evhttp frees it. */
static void on_closed(UNUSED struct evhttp_connection *connection, void *context)
{
    struct stream *stream = context;
    if (!evhttp_request_get_connection(stream->request))
        evhttp_send_reply_end(stream->request);
    stream->request = NULL;
    if (!stream->running)
        stream_free(stream);
}

static void on_drained(UNUSED struct evhttp_connection *connection, void *context)
{
    struct stream *stream = context;
    connection_extend(connection_of(stream->request));
    run_if_wanted(stream);
}

static void send_text(struct stream *stream, const char *text, size_t length)
{
    struct evbuffer *chunk = evbuffer_new();
    if (!chunk || evbuffer_add(chunk, text, length) != 0)
        fatal("out of memory");
    evhttp_send_reply_chunk_with_cb(stream->request, chunk, on_drained, stream);
    evbuffer_free(chunk);
}

static void end_with_error(struct stream *stream)
{
    AUTO_FREE char *problem = wire_problem(&stream->error);
    AUTO_BUF struct buf message = {0};
    buf_printf(&message, "event: error\ndata: %s\n\n", problem);
    send_text(stream, message.data, message.length);
    evhttp_connection_set_closecb(evhttp_request_get_connection(stream->request), NULL, NULL);
    evhttp_send_reply_end(stream->request);
}

/* False if there is to be no stream; the request has then been answered. */
static bool begin_reply(struct stream *stream)
{
    struct connection *connection = connection_of(stream->request);
    wire_note_caller(stream->request, &stream->call, &stream->error);
    if (stream->error.code != ERROR_NONE || !connection) {
        if (stream->error.code == ERROR_NONE)
            error_set(&stream->error, ERROR_CANCELLED, "the client has gone");
        exchange_fail(stream->service, stream->request, &stream->call, &stream->error);
        return false;
    }
    wire_set_headers(stream->request, "text/event-stream");
    evhttp_send_reply_start(stream->request, 200, NULL);
    evhttp_connection_set_closecb(evhttp_request_get_connection(stream->request), on_closed,
                                  stream);
    connection_pause(connection, true);
    requests_count(&stream->call, 200);
    stream->open = true;
    return true;
}

static void after_run(void *context, const struct error *lost)
{
    struct stream *stream = context;
    stream->running = false;
    if (lost)
        error_copy(&stream->error, lost);
    if (!stream->request || (!stream->open && !begin_reply(stream))) {
        stream_free(stream);
        return;
    }
    if (stream->error.code != ERROR_NONE) {
        end_with_error(stream);
        stream_free(stream);
        return;
    }
    struct stream_state *state = &stream->call.stream;
    if (state->text.length)
        send_text(stream, state->text.data, state->text.length);
    buf_free(&state->text);
    stream->wanted |= state->behind;
    run_if_wanted(stream);
}

static bool run(void *context, struct store *store)
{
    struct stream *stream = context;
    stream->call.store = store;
    return route_run(&stream->call, &stream->error);
}

void stream_start(struct service *service, struct evhttp_request *request, struct call *call)
{
    struct stream *stream = xcalloc(1, sizeof *stream);
    *stream = (struct stream){service,         request,
                              *call,           .job = {run, after_run, .context = stream},
                              .running = true, .next = service->streams};
    *call = (struct call){0};
    service->streams = stream;
    connection_pause(connection_of(request), false);
    pool_submit(service->pool, reading_lane(&stream->call), &stream->job);
}

void streams_wake(struct service *service, bool heartbeat)
{
    for (struct stream *stream = service->streams; stream; stream = stream->next) {
        stream->wanted = true;
        stream->heartbeat_wanted |= heartbeat;
        run_if_wanted(stream);
    }
}
