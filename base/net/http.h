/* HTTPS requests on a loop, over libcurl. Connections are kept open and reused. */
#pragma once

#include "base/error.h"
#include "base/loop.h"

struct http;
struct http_call;

enum {
    HTTP_REPLY_MAX_BYTES = 32 << 20
};

enum http_method {
    HTTP_GET,
    HTTP_POST,
    HTTP_PUT,
};

/* PEM text, which must outlive the client. */
struct http_tls {
    const char *authorities; /* the only ones trusted; NULL checks nothing at all */
    const char *cert;        /* may be NULL, and then so is the key */
    const char *key; /* or the pkcs11: URI of a key that base/crypto/pkcs11.h has unlocked */

    /* For a server that is no portal: it may speak TLS 1.2, and NULL authorities mean the
     * system's. */
    bool third_party;
};

/* The stage at which a call failed, if it got no reply. */
enum http_stage {
    HTTP_STAGE_NONE,
    HTTP_STAGE_PROXY,
    HTTP_STAGE_LOOKUP,
    HTTP_STAGE_CONNECTION,
    HTTP_STAGE_TLS,
    HTTP_STAGE_EXCHANGE,
};

struct http_reply {
    int status; /* 0 if no whole reply came; `error` then says why */
    const char *body;
    bool sent; /* the server may have received the request */
    struct error error;
    enum http_stage failed_at;
    bool by_proxy;      /* known only for a call that opened its connection */
    const char *header; /* the value of the request's `wanted_header`; NULL if there is none */
};

struct http_request {
    enum http_method method;
    const char *url;
    const char *body;           /* for POST and PUT */
    const char *const *headers; /* ended by NULL */
    int64_t timeout;            /* 0 for none */
    bool at_most_once;          /* fail rather than send again when a kept connection dies */
    bool direct;                /* bypass any proxy */
    const char *wanted_header;  /* optional, and static: the name of one to pick from the reply */

    /* If set, takes the body of a successful reply piece by piece; false ends the call. It must
     * not start or cancel calls. */
    bool (*data)(void *context, const char *bytes, size_t length);

    /* Runs once, from the loop, unless the call is cancelled. The call is gone by then. */
    void (*done)(void *context, const struct http_reply *reply);
    void *context;
};

struct http *http_new(struct loop *loop, const struct http_tls *tls);

/* Every call must have finished or been cancelled. Not from a callback of this client. */
void http_free(struct http *http);

/* Presents this certificate, for the same key, from the next call on. Unlike the first, it need
 * only last until it is replaced in turn. */
void http_use_certificate(struct http *http, const char *cert);

/* The same for the authorities that are trusted. */
void http_use_authorities(struct http *http, const char *authorities);

/* Copies what it needs from the request. */
struct http_call *http_send(struct http *http, const struct http_request *request);
void http_cancel(struct http_call *call);
