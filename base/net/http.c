#include "base/net/http.h"

#include "base/buf.h"
#include "base/clock.h"
#include "base/crypto/pkcs11.h"
#include "base/net/url.h"
#include "base/program.h"

#include <curl/curl.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#define CONNECT_TIMEOUT (5 * SECOND)

struct http {
    struct loop *loop;
    struct http_tls tls;
    CURLM *multi;
    struct timer timer;
};

struct http_call {
    struct http *http;
    CURL *easy;
    struct curl_slist *headers;
    struct buf body;
    bool sent;
    bool too_large;
    bool at_most_once;
    const char *wanted_header;
    uint16_t port; /* of the URL */
    bool dialled;
    bool dialled_other_port;
    char failure[CURL_ERROR_SIZE];
    bool (*data)(void *context, const char *bytes, size_t length);
    void (*done)(void *context, const struct http_reply *reply);
    void *context;
};

static int status_of(const struct http_call *call)
{
    long status = 0;
    curl_easy_getinfo(call->easy, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

/* libcurl's message for this would quote the setting, including any password. */
static bool proxy_is_malformed(const struct http_call *call)
{
    return strstr(call->failure, "Unsupported proxy") != NULL;
}

static void describe_failure(const struct http_call *call, CURLcode result, struct error *err)
{
    enum error_code code = ERROR_UNREACHABLE;
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        code = ERROR_PORTAL_UNTRUSTED;
    else if (result == CURLE_SSL_CERTPROBLEM || result == CURLE_SSL_CACERT_BADFILE)
        code = ERROR_IDENTITY_UNUSABLE;

    long system_error = 0;
    curl_easy_getinfo(call->easy, CURLINFO_OS_ERRNO, &system_error);
    long refusal = 0;
    curl_easy_getinfo(call->easy, CURLINFO_HTTP_CONNECTCODE, &refusal);
    if (proxy_is_malformed(call))
        error_set(err, code, "its address is not valid");
    else if (call->too_large)
        error_set(err, code, "its reply is larger than %d MiB", HTTP_REPLY_MAX_BYTES >> 20);
    else if (refusal > 299)
        error_set(err, code, "the proxy answered with HTTP %ld", refusal);
    else if (result == CURLE_COULDNT_CONNECT && system_error)
        error_set(err, code, "%s", strerror((int)system_error));
    else if (result == CURLE_OPERATION_TIMEDOUT)
        error_set(err, code, "no answer in time");
    else if (result == CURLE_GOT_NOTHING || result == CURLE_PARTIAL_FILE ||
             result == CURLE_ABORTED_BY_CALLBACK)
        error_set(err, code, "the connection was closed");
    else
        error_set(err, code, "%s", *call->failure ? call->failure : curl_easy_strerror(result));
}

/* Only libcurl knows what it made of the environment's proxy settings, and it does not say. */
static bool went_by_proxy(const struct http_call *call, CURLcode result)
{
    long answer = 0;
    curl_easy_getinfo(call->easy, CURLINFO_HTTP_CONNECTCODE, &answer);
    return answer || call->dialled_other_port || result == CURLE_COULDNT_RESOLVE_PROXY ||
           result == CURLE_PROXY || proxy_is_malformed(call);
}

static enum http_stage stage_of(const struct http_call *call, CURLcode result)
{
    long answer = 0;
    curl_off_t connected = 0;
    curl_easy_getinfo(call->easy, CURLINFO_HTTP_CONNECTCODE, &answer);
    curl_easy_getinfo(call->easy, CURLINFO_CONNECT_TIME_T, &connected);
    if (call->sent)
        return HTTP_STAGE_EXCHANGE;
    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CONNECT_ERROR ||
        answer == 200)
        return HTTP_STAGE_TLS;
    if (went_by_proxy(call, result))
        return HTTP_STAGE_PROXY;
    if (!call->dialled)
        return HTTP_STAGE_LOOKUP;
    return connected && result != CURLE_COULDNT_CONNECT ? HTTP_STAGE_TLS : HTTP_STAGE_CONNECTION;
}

static char *pick_header(const struct http_call *call)
{
    struct curl_header *header = NULL;
    const bool found =
        call->wanted_header && curl_easy_header(call->easy, call->wanted_header, 0, CURLH_HEADER,
                                                -1, &header) == CURLHE_OK;
    return found ? xstrdup(header->value) : NULL;
}

static void finish(struct http_call *call, CURLcode result)
{
    AUTO_FREE char *body = buf_take(&call->body);
    AUTO_FREE char *header = pick_header(call);
    struct http_reply reply = {.body = body,
                               .header = header,
                               .sent = call->sent,
                               .by_proxy = went_by_proxy(call, result)};
    if (result == CURLE_OK) {
        reply.status = status_of(call);
    } else {
        reply.failed_at = stage_of(call, result);
        describe_failure(call, result, &reply.error);
    }
    void (*done)(void *, const struct http_reply *) = call->done;
    void *context = call->context;
    http_cancel(call);
    done(context, &reply);
    error_clear(&reply.error);
}

static void advance(struct http *http, curl_socket_t socket, int events)
{
    int unused = 0;
    curl_multi_socket_action(http->multi, socket, events, &unused);
    for (const CURLMsg *message; (message = curl_multi_info_read(http->multi, &unused));) {
        void *call = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &call);
        finish(call, message->data.result);
    }
}

static void on_socket_ready(void *context, int fd, short events)
{
    advance(context, fd,
            (events & (POLLIN | POLLHUP | POLLERR) ? CURL_CSELECT_IN : 0) |
                (events & POLLOUT ? CURL_CSELECT_OUT : 0));
}

static void on_timer(void *context)
{
    advance(context, CURL_SOCKET_TIMEOUT, 0);
}

static int watch_socket(UNUSED CURL *easy, curl_socket_t socket, int wanted, void *context,
                        UNUSED void *socket_context)
{
    struct http *http = context;
    const int events =
        (wanted & CURL_POLL_IN ? POLLIN : 0) | (wanted & CURL_POLL_OUT ? POLLOUT : 0);
    if (wanted == CURL_POLL_REMOVE)
        loop_unwatch(http->loop, socket);
    else
        loop_watch(http->loop, socket, (short)events, on_socket_ready, http);
    return 0;
}

static int set_timer(UNUSED CURLM *multi, long after, void *context)
{
    struct http *http = context;
    if (after < 0)
        timer_stop(&http->timer);
    else
        timer_start(http->loop, &http->timer, after);
    return 0;
}

struct http *http_new(struct loop *loop, const struct http_tls *tls)
{
    struct http *http = xcalloc(1, sizeof *http);
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        fatal("cannot start libcurl");
    *http = (struct http){.loop = loop,
                          .tls = *tls,
                          .multi = curl_multi_init(),
                          .timer = {.fire = on_timer, .context = http}};
    if (!http->multi)
        fatal("out of memory");
    curl_multi_setopt(http->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(http->multi, CURLMOPT_SOCKETDATA, http);
    curl_multi_setopt(http->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(http->multi, CURLMOPT_TIMERDATA, http);
    curl_multi_setopt(http->multi, CURLMOPT_MAXCONNECTS, 8L);
    return http;
}

void http_free(struct http *http)
{
    if (!http)
        return;
    curl_multi_cleanup(http->multi);
    timer_stop(&http->timer);
    curl_global_cleanup();
    free(http);
}

void http_use_certificate(struct http *http, const char *cert)
{
    http->tls.cert = cert;
}

void http_use_authorities(struct http *http, const char *authorities)
{
    http->tls.authorities = authorities;
}

static curl_socket_t on_dialling(void *context, UNUSED curlsocktype purpose,
                                 struct curl_sockaddr *address)
{
    struct http_call *call = context;
    const void *bytes = &address->addr;
    const in_port_t port = address->family == AF_INET6
                               ? ((const struct sockaddr_in6 *)bytes)->sin6_port
                               : ((const struct sockaddr_in *)bytes)->sin_port;
    call->dialled = true;
    call->dialled_other_port = ntohs(port) != call->port;
    return socket(address->family, address->socktype, address->protocol);
}

static size_t on_body(char *bytes, UNUSED size_t one, size_t length, void *context)
{
    struct http_call *call = context;
    if (call->data && status_of(call) == 200)
        return call->data(call->context, bytes, length) ? length : 0;
    call->too_large = call->body.length + length > HTTP_REPLY_MAX_BYTES;
    if (call->too_large)
        return 0;
    buf_add_bytes(&call->body, bytes, length);
    return length;
}

/* libcurl may send on a kept connection, find it dead, and send again on another, even a POST. If
 * it cannot open one, its error reads as if nothing had been sent, so that is recorded here. */
static int on_sending(void *context, UNUSED char *remote, UNUSED char *local,
                      UNUSED int remote_port, UNUSED int local_port)
{
    struct http_call *call = context;
    if (call->sent && call->at_most_once)
        return CURL_PREREQFUNC_ABORT;
    call->sent = true;
    return CURL_PREREQFUNC_OK;
}

static void set_pem(CURL *easy, CURLoption option, const char *pem)
{
    struct curl_blob blob = {(char *)pem, strlen(pem),
                             option == CURLOPT_SSLKEY_BLOB ? CURL_BLOB_NOCOPY : CURL_BLOB_COPY};
    if (curl_easy_setopt(easy, option, &blob) != CURLE_OK)
        fatal("this libcurl cannot take certificates from memory; use one built with OpenSSL");
}

static void set_tls(CURL *easy, const struct http_tls *tls)
{
    curl_easy_setopt(easy, CURLOPT_SSLVERSION,
                     (long)(tls->third_party ? CURL_SSLVERSION_TLSv1_2 : CURL_SSLVERSION_TLSv1_3));
    if (!tls->third_party)
        curl_easy_setopt(easy, CURLOPT_SSL_EC_CURVES, "X25519:P-256");
    curl_easy_setopt(easy, CURLOPT_SSL_SESSIONID_CACHE, 0L);
    if (tls->authorities) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
        set_pem(easy, CURLOPT_CAINFO_BLOB, tls->authorities);
    } else if (!tls->third_party) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    }
    if (tls->cert)
        set_pem(easy, CURLOPT_SSLCERT_BLOB, tls->cert);
    if (pkcs11_is_uri(tls->key)) {
        curl_easy_setopt(easy, CURLOPT_SSLENGINE, PKCS11_ENGINE);
        curl_easy_setopt(easy, CURLOPT_SSLKEYTYPE, "ENG");
        curl_easy_setopt(easy, CURLOPT_SSLKEY, tls->key);
    } else if (tls->key) {
        set_pem(easy, CURLOPT_SSLKEY_BLOB, tls->key);
    }
}

struct http_call *http_send(struct http *http, const struct http_request *request)
{
    CURL *easy = curl_easy_init();
    if (!easy)
        fatal("out of memory");
    struct http_call *call = xcalloc(1, sizeof *call);
    *call = (struct http_call){.http = http,
                               .easy = easy,
                               .headers = curl_slist_append(NULL, "Expect:"),
                               .at_most_once = request->at_most_once,
                               .wanted_header = request->wanted_header,
                               .port = url_port(request->url),
                               .data = request->data,
                               .done = request->done,
                               .context = request->context};
    for (const char *const *header = request->headers; header && *header; header++)
        call->headers = curl_slist_append(call->headers, *header);

    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "sandbox-admin/" VERSION);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, call->headers);
    if (request->method == HTTP_PUT)
        curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, "PUT");
    if (request->method != HTTP_GET)
        curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, request->body);
    if (request->direct || url_is_loopback(request->url))
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    set_tls(easy, &http->tls);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* never wait for a slow name lookup to end */
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)request->timeout);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, call->failure);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, call);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_sending);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, call);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, on_dialling);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, call);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, call);
    if (curl_multi_add_handle(http->multi, easy) != CURLM_OK)
        fatal("cannot start a request");
    return call;
}

void http_cancel(struct http_call *call)
{
    if (!call)
        return;
    curl_multi_remove_handle(call->http->multi, call->easy);
    curl_easy_cleanup(call->easy);
    curl_slist_free_all(call->headers);
    buf_free(&call->body);
    free(call);
}
