#include "agent/egress/telemetry.h"

#include "agent/egress/otlp.h"
#include "agent/egress/wire.h"
#include "base/clock.h"
#include "base/text.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>

/* One batch at a time, which bounds memory, and pairs each message with the agent's answer. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static bool hand_over(const struct model_calls *calls)
{
    bool stored = true;
    for (size_t at = 0; stored && at < calls->count; at += WIRE_MOST_CALLS) {
        const size_t size = LESSER(calls->count - at, WIRE_MOST_CALLS) * sizeof *calls->items;
        if (send(WIRE_USAGE, calls->items + at, size, MSG_NOSIGNAL) < 0 ||
            recv(WIRE_USAGE, &stored, sizeof stored, 0) != sizeof stored)
            return false;
    }
    return stored;
}

static enum http_status take_logs(struct request *request)
{
    AUTO_BUF struct buf body = {0};
    const enum http_status status = request_read_body(request, TELEMETRY_MAX_BYTES, &body);
    if (status != STATUS_OK)
        return status;

    /* A prompt may contain a NUL, which must not make the whole batch unreadable. */
    AUTO_JSON json_t *logs =
        json_loadb(buf_text(&body), body.length, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    if (!json_is_object(logs))
        return STATUS_BAD_REQUEST;
    struct model_calls calls = {0};
    otlp_read_calls(logs, clock_now(), &calls);
    const bool stored = hand_over(&calls);
    free(calls.items);
    return stored ? STATUS_OK : STATUS_TRY_LATER;
}

static const char *explain(enum http_status status)
{
    switch (status) {
    case STATUS_OK:
        return NULL;
    case STATUS_TOO_LARGE:
        return "The batch is larger than 8 MiB";
    case STATUS_TRY_LATER:
        return "The agent cannot store more usage now";
    default:
        return "The body is not OTLP in JSON: set OTEL_EXPORTER_OTLP_PROTOCOL=http/json";
    }
}

bool telemetry_serve(struct request *request)
{
    if (!text_equal(request->method, "POST"))
        return false;

    /* Metrics and traces describe the same calls as the logs, so they are dropped. */
    if (text_equal(request->target, "/v1/metrics") || text_equal(request->target, "/v1/traces")) {
        request_answer(request, STATUS_OK, NULL);
        return true;
    }
    if (!text_equal(request->target, "/v1/logs"))
        return false;
    pthread_mutex_lock(&turn);
    const enum http_status status = take_logs(request);
    pthread_mutex_unlock(&turn);
    request_answer(request, status, explain(status));
    return true;
}
