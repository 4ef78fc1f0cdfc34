#include "api/client.h"

#include "api/model/trust.h"
#include "base/clock.h"
#include "base/crypto/pki.h"
#include "base/crypto/secret.h"
#include "base/net/url.h"

#include <stdlib.h>
#include <string.h>

#define USUAL_TIMEOUT (10 * SECOND)
#define CHANGE_TIMEOUT (5 * SECOND)
#define RETRY_INTERVAL (SECOND / 4)

struct api_call {
    struct api *api;
    struct api_request request; /* without its path and body */
    char *url;
    char *body;
    char *key_header;
    struct http_call *http;
    struct timer retry;
    int64_t doubted_since; /* 0 until a try that may have reached the portal goes unanswered */
};

struct api *api_new(struct loop *loop, const struct identity *identity)
{
    struct api *api = xcalloc(1, sizeof *api);
    const struct http_tls tls = {identity->authorities, identity->cert, .key = identity->key};
    *api = (struct api){loop, identity, .http = http_new(loop, &tls)};
    return api;
}

void api_free(struct api *api)
{
    if (!api)
        return;
    http_free(api->http);
    free(api->renewed_cert);
    free(api->learned_authorities);
    free(api->notice);
    free(api);
}

const char *api_certificate(const struct api *api)
{
    return api->renewed_cert ? api->renewed_cert : api->identity->cert;
}

void api_use_certificate(struct api *api, const char *cert)
{
    string_set(&api->renewed_cert, cert);
    http_use_certificate(api->http, api->renewed_cert);
    api->renewals++;
    AUTO_CERT X509 *parsed = cert_from_pem(cert);
    if (api->renewed)
        api->renewed(api->renewed_context, cert_not_after(parsed));
}

const char *api_authorities(const struct api *api)
{
    return api->learned_authorities ? api->learned_authorities : api->identity->authorities;
}

void api_use_authorities(struct api *api, const char *authorities)
{
    string_set(&api->learned_authorities, authorities);
    http_use_authorities(api->http, api->learned_authorities);
}

void api_take_notice(struct api *api, const char *notice)
{
    if (!notice || !*notice)
        return;
    string_set(&api->notice, notice);
    if (api->noticed)
        api->noticed(api->noticed_context);
}

int64_t api_now(const struct api *api)
{
    return clock_now() + api->clock_offset;
}

void api_add_parameter(struct buf *path, const char *name, const char *value)
{
    if (!value || !*value)
        return;
    AUTO_FREE char *escaped = url_escape(value);
    buf_printf(path, "%c%s=%s", strchr(buf_text(path), '?') ? '&' : '?', name, escaped);
}

char *api_path(const char *collection, const char *key, const char *rest)
{
    AUTO_FREE char *escaped = url_escape(key);
    return xasprintf("/v1/%s/%s%s", collection, escaped, rest);
}

void api_read_problem(const json_t *problem, int status, struct error *err)
{
    const enum error_code code = error_code_from(json_text(problem, "code"), status);
    const char *cause = json_text(problem, *json_text(problem, "title") ? "title" : "detail");
    if (*cause) {
        error_set(err, code, "%s", cause);
        if (*json_text(problem, "next"))
            error_set_next(err, "%s", json_text(problem, "next"));
    } else if (status == 413) {
        error_set(err, code, "the request is too large for the portal");
        error_set_next(err, "Send less at a time.");
    } else {
        error_set(err, code, "the answer (HTTP %d) is not one that a portal gives", status);
        error_set_next(err, "Check the portal's address, and that nothing in between ends TLS.");
    }
}

/* With no `code`, these statuses come from a web server's router and not from a portal's handler.
 */
static bool lacks_route(int status, const json_t *problem)
{
    return (status == 404 || status == 405 || status == 501) && !*json_text(problem, "code");
}

void api_explain(const struct api *api, const char *url, const struct http_reply *reply,
                 struct error *err)
{
    if (reply->status) {
        AUTO_JSON json_t *problem = json_loads(reply->body, 0, NULL);
        api_read_problem(problem, reply->status, err);
        if (lacks_route(reply->status, problem)) {
            const char *path = url + strlen(api->identity->portal);
            error_set(err, ERROR_NOT_SERVED, "this portal does not serve %.*s",
                      (int)strcspn(path, "?"), path);
            error_set_next(err, "See docs/console.md, or check the portal's address.");
        }
        return;
    }
    error_copy(err, &reply->error);
    if (err->code == ERROR_PORTAL_UNTRUSTED) {
        error_prefix(err, "the certificate of the portal at %s is not trusted",
                     api->identity->portal);
        error_set_next(err,
                       "Nothing was sent. Check that the authority that you trust (--ca) is this "
                       "portal's present one, and that the name is among its `hosts` setting.");
    } else if (err->code == ERROR_UNREACHABLE && reply->failed_at == HTTP_STAGE_PROXY) {
        error_prefix(err, "cannot reach the portal at %s through the proxy", api->identity->portal);
        error_set_next(err, "Check https_proxy, or add the portal's name to no_proxy.");
    } else if (err->code == ERROR_UNREACHABLE) {
        error_prefix(err, "cannot reach the portal at %s", api->identity->portal);
        error_set_next(err, "Check the address and your network, and that the portal is running.");
    }
}

void api_cancel(struct api_call *call)
{
    if (!call)
        return;
    call->api->calls_ended++;
    http_cancel(call->http);
    timer_stop(&call->retry);
    free(call->url);
    string_wipe(&call->body);
    free(call->key_header);
    free(call);
}

static void end_call(struct api_call *call, json_t *body, const struct error *err)
{
    const struct api_request request = call->request;
    api_cancel(call);
    request.done(request.context, body, err);
}

/* True if another try has been arranged. Otherwise the error says that the outcome is unknown. */
static bool handle_doubt(struct api_call *call, bool unanswered, struct error *err)
{
    const bool first = call->doubted_since == 0;
    if (first)
        call->doubted_since = clock_steady();
    if (unanswered && call->request.effect == API_CHANGES_ONCE &&
        clock_steady() - call->doubted_since < call->request.retry_timeout) {
        timer_start(call->api->loop, &call->retry, first ? 0 : RETRY_INTERVAL);
        if (first && call->request.in_doubt)
            call->request.in_doubt(call->request.context, err);
        return true;
    }
    err->code = ERROR_OUTCOME_UNKNOWN;
    error_prefix(err, "outcome unknown, because the reply was lost");
    error_set_next(err, "It may or may not have been done. Look, or run it again, when the portal "
                        "answers.");
    return false;
}

static void on_reply(void *context, const struct http_reply *reply)
{
    struct api_call *call = context;
    call->http = NULL;
    api_take_notice(call->api, reply->header);
    if (call->request.notice && reply->header)
        string_set(call->request.notice, reply->header);
    AUTO_JSON json_t *body = reply->status == 200 ? json_loads(reply->body, 0, NULL) : NULL;
    if (json_is_object(body)) {
        end_call(call, body, NULL);
        return;
    }
    AUTO_ERROR struct error err = {0};
    api_explain(call->api, call->url, reply, &err);

    /* Once a reply has been lost, not even a refusal settles it: the first try may have passed. */
    const bool lost = reply->sent && (reply->status == 0 || reply->status == 200);
    if (call->request.effect != API_READS && (lost || call->doubted_since) &&
        handle_doubt(call, err.code == ERROR_UNREACHABLE, &err))
        return;
    end_call(call, NULL, &err);
}

static void try_call(void *context)
{
    struct api_call *call = context;
    const char *const headers[] = {"Content-Type: application/json", call->key_header, NULL};
    const int64_t usual = call->key_header ? CHANGE_TIMEOUT : USUAL_TIMEOUT;
    call->http = http_send(
        call->api->http,
        &(struct http_request){call->body ? HTTP_POST : HTTP_GET, call->url, call->body,
                               .headers = call->body ? headers : NULL,
                               .timeout = call->request.timeout ? call->request.timeout : usual,
                               .at_most_once = call->request.effect != API_READS,
                               .wanted_header = TRUST_HEADER, .done = on_reply, .context = call});
}

struct api_call *api_send(struct api *api, const struct api_request *request)
{
    AUTO_FREE char *key = request->effect == API_CHANGES_ONCE ? secret_token() : NULL;
    struct api_call *call = xcalloc(1, sizeof *call);
    *call = (struct api_call){
        .api = api,
        .request = *request,
        .url = xasprintf("%s%s", api->identity->portal, request->path),
        .body = request->body ? json_encode(request->body) : NULL,
        .key_header = key ? xasprintf("Idempotency-Key: %s", key) : NULL,
        .retry = {.fire = try_call, .context = call},
    };
    call->request.path = NULL;
    call->request.body = NULL;
    api->calls_begun++;
    try_call(call);
    return call;
}

struct waiting {
    bool over;
    json_t *body;
    struct error *err;
};

static void end_wait(void *context, json_t *body, const struct error *err)
{
    struct waiting *waiting = context;
    waiting->over = true;
    waiting->body = json_incref(body);
    if (err)
        error_copy(waiting->err, err);
}

json_t *api_wait(struct api *api, struct api_request request, struct error *err)
{
    struct waiting waiting = {.err = err};
    request.in_doubt = NULL;
    request.done = end_wait;
    request.context = &waiting;
    api_send(api, &request);
    while (!waiting.over)
        loop_turn(api->loop);
    return waiting.body;
}

json_t *api_call_once(const struct identity *identity, struct api_request request,
                      struct error *err)
{
    struct loop *loop = loop_new();
    struct api *api = api_new(loop, identity);
    json_t *reply = api_wait(api, request, err);
    api_free(api);
    loop_free(loop);
    return reply;
}
