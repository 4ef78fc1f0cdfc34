#include "portal/server/wire.h"

#include "api/model/trust.h"
#include "base/clock.h"
#include "base/net/page.h"
#include "base/text.h"
#include "portal/dispatch/router.h"
#include "portal/metrics/requests.h"
#include "portal/server/tls.h"

#include <event2/buffer.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A NUL would cut the text short unseen, so it is made invalid instead. */
static char *decode(const char *encoded, bool plus_is_space)
{
    size_t length = 0;
    AUTO_FREE char *decoded = evhttp_uridecode(encoded, plus_is_space, &length);
    if (!decoded)
        fatal("out of memory");
    for (size_t i = 0; i < length; i++)
        if (decoded[i] == '\0')
            decoded[i] = '\xff';
    return text_repair(decoded);
}

static bool read_query(struct call *call, const char *query, struct error *err)
{
    AUTO_STRLIST struct strlist pairs = {0};
    strlist_split(&pairs, query ? query : "", "&");
    call->query = json_object();
    for (size_t i = 0; i < pairs.count; i++) {
        char *equals = strchr(pairs.items[i], '=');
        if (equals)
            *equals = '\0';
        AUTO_FREE char *name = decode(pairs.items[i], true);
        AUTO_FREE char *value = decode(equals ? equals + 1 : "", true);
        if (json_object_get(call->query, name)) {
            error_set(err, ERROR_USAGE, "the parameter \"%s\" is given twice", name);
            return advise(err, "Give it once.");
        }
        json_set_text(call->query, name, value);
    }
    return true;
}

static bool read_body(struct call *call, struct evbuffer *body, struct error *err)
{
    const size_t length = evbuffer_get_length(body);
    call->raw_body = xcalloc(length + 1, 1);
    evbuffer_remove(body, call->raw_body, length);
    if (strlen(call->raw_body) == length)
        return true;
    error_set(err, ERROR_USAGE, "the body holds a NUL byte");
    return advise(err, "Send one JSON object, in UTF-8.");
}

static char *header(struct evhttp_request *request, const char *name)
{
    const char *value = evhttp_find_header(evhttp_request_get_input_headers(request), name);
    return value && *value ? text_repair(value) : NULL;
}

static char *address_of(struct evhttp_request *request)
{
    char *address = NULL;
    ev_uint16_t port = 0;
    evhttp_connection_get_peer(evhttp_request_get_connection(request), &address, &port);
    const bool mapped = text_starts_with(address, "::ffff:") && strchr(address, '.');
    return xstrdup(mapped ? address + strlen("::ffff:") : address);
}

bool wire_read(struct call *call, struct evhttp_request *request, struct error *err)
{
    stopwatch_start(&call->stopwatch);
    const struct connection *connection = connection_of(request);
    if (!connection)
        return fail(err, ERROR_NO_CERTIFICATE, "the portal speaks only TLS");
    const enum evhttp_cmd_type command = evhttp_request_get_command(request);
    if (command != EVHTTP_REQ_GET && command != EVHTTP_REQ_POST) {
        error_set(err, ERROR_METHOD, "the portal does not take this method");
        return advise(err, "Use GET or POST.");
    }
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(request);
    const char *path = evhttp_uri_get_path(uri);
    AUTO_FREE char *key = NULL;
    call->route = route_find(call->portal->router, command == EVHTTP_REQ_GET ? GET : POST,
                             path ? path : "", &key, err);
    if (!call->route)
        return false;

    call->path_key = key ? decode(key, false) : NULL;
    call->peer = tls_peer(connection_ssl(connection));
    call->address = address_of(request);
    call->idempotency_key = header(request, "Idempotency-Key");
    call->last_event_id = header(request, "Last-Event-ID");
    return read_query(call, evhttp_uri_get_query(uri), err) &&
           read_body(call, evhttp_request_get_input_buffer(request), err);
}

void wire_note_caller(struct evhttp_request *request, const struct call *call,
                      const struct error *err)
{
    struct connection *connection = connection_of(request);
    if (!connection || call->route->audience == FOR_ANYONE)
        return;
    const bool refused = error_exit_code(err->code) == EXIT_REFUSED && err->code != ERROR_ROLE;
    if (refused || call->holder.kind == HOLDER_NONE)
        connection_rank(connection, RANK_UNAUTHENTICATED, call->address);
    else
        connection_rank(connection, call->holder.kind == HOLDER_ADMIN ? RANK_STAFF : RANK_MACHINE,
                        call->holder.id);
}

void wire_set_headers(struct evhttp_request *request, const char *content_type)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", content_type);
    evhttp_add_header(headers, "Cache-Control", "no-store");
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
}

void wire_send(struct evhttp_request *request, int status, const char *content_type,
               const char *body)
{
    struct connection *connection = connection_of(request);
    if (connection)
        connection_extend(connection);
    wire_set_headers(request, content_type);
    struct evbuffer *output = evhttp_request_get_output_buffer(request);
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD) {
        const size_t length = strlen(body);
        evbuffer_expand(output, length + 1);
        evbuffer_add(output, body, length);
        evbuffer_add(output, "\n", 1);
    }
    evhttp_send_reply(request, status, NULL, NULL);
    if (connection)
        connection_join_output(connection);
}

char *wire_problem(const struct error *err)
{
    AUTO_FREE char *detail = error_sentence(err);
    AUTO_FREE char *type = xasprintf("urn:sandbox-portal:problem:%s", error_code_name(err->code));
    AUTO_JSON json_t *problem = json_object();
    json_set_text(problem, "type", type);
    json_object_set_new(problem, "status", json_integer(error_http_status(err->code)));
    json_set_text(problem, "code", error_code_name(err->code));
    json_set_text(problem, "title", err->cause);
    json_set_text(problem, "detail", detail);
    json_set_text(problem, "next", err->next);
    return json_encode(problem);
}

void wire_send_problem(struct evhttp_request *request, const struct error *err)
{
    AUTO_FREE char *problem = wire_problem(err);
    wire_send(request, error_http_status(err->code), "application/problem+json", problem);
}

void wire_set_retry(struct evhttp_request *request, int64_t wait)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    AUTO_FREE char *seconds = xasprintf("%" PRId64, (wait + SECOND - 1) / SECOND);
    if (!evhttp_find_header(headers, "Retry-After"))
        evhttp_add_header(headers, "Retry-After", seconds);
}

static void answer_browser(struct evhttp_request *request, const struct call *call,
                           const struct error *err)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    for (size_t i = 0; page_headers[i][0]; i++)
        evhttp_add_header(headers, page_headers[i][0], page_headers[i][1]);
    if (err->code == ERROR_NONE) {
        evhttp_add_header(headers, "Location", json_text(call->reply, "location"));
        wire_send(request, 303, PAGE_CONTENT_TYPE, "");
        return;
    }
    AUTO_FREE char *html =
        page_of_error(err, json_text(call->notes, "reference"), json_text(call->notes, "step"));
    wire_send(request, error_http_status(err->code), PAGE_CONTENT_TYPE, html);
}

void wire_answer(struct evhttp_request *request, const struct call *call, const char *reply,
                 const struct error *err)
{
    const bool redirects = call->route && call->route->for_browser && err->code == ERROR_NONE;
    requests_count(call, redirects ? 303 : error_http_status(err->code));
    if (err->code == ERROR_RATE_LIMITED)
        wire_set_retry(request, MINUTE);
    if (call->notice)
        evhttp_add_header(evhttp_request_get_output_headers(request), TRUST_HEADER, call->notice);
    if (call->route && call->route->for_browser)
        answer_browser(request, call, err);
    else if (err->code == ERROR_NONE)
        wire_send(request, 200, "application/json", reply);
    else
        wire_send_problem(request, err);
}
