/* Calling the portal: a request, a callback, and a way to cancel. Nothing here blocks. */
#pragma once

#include "api/auth/identity.h"
#include "base/buf.h"
#include "base/json.h"
#include "base/net/http.h"

struct api {
    struct loop *loop;
    const struct identity *identity;
    struct http *http;
    int64_t clock_offset; /* the portal's clock less ours, once a stream has told it */
    char *renewed_cert;   /* shown in place of the identity's; NULL until there is one */
    int renewals;
    uint64_t calls_begun, calls_ended;

    /* Optional: told when the certificate that has been put to use ends. */
    void (*renewed)(void *context, int64_t expires);
    void *renewed_context;

    char *learned_authorities; /* trusted in place of the identity's; NULL until there are some */
    char *notice;              /* the latest of api/model/trust.h; NULL until there is one */
    void (*noticed)(void *context); /* optional: told of each */
    void *noticed_context;
};

struct api_call;

enum api_effect {
    API_READS,
    API_CHANGES,      /* if the reply is lost, the error is ERROR_OUTCOME_UNKNOWN */
    API_CHANGES_ONCE, /* if the reply is lost, it is asked for again under one Idempotency-Key */
};

/* Exactly one of `body` and `err` is set. Neither outlives the callback, unless it takes a
 * reference to the body. */
typedef void api_done_fn(void *context, json_t *body, const struct error *err);

struct api_request {
    const char *path;   /* with its query */
    const json_t *body; /* makes it a POST */
    enum api_effect effect;
    int64_t timeout; /* for one try; 0 for the usual */

    /* For API_CHANGES_ONCE: how long to retry, and a callback for when retries begin. */
    int64_t retry_timeout;
    void (*in_doubt)(void *context, const struct error *why);

    char **notice; /* optional: set to the reply's, if it has one */

    api_done_fn *done;
    void *context;
};

/* The identity must outlive the client, and every call must have ended before api_free. */
struct api *api_new(struct loop *loop, const struct identity *identity);
void api_free(struct api *api);

/* `done` runs once, from the loop, unless the call is cancelled first; the call is gone by then. */
struct api_call *api_send(struct api *api, const struct api_request *request);
void api_cancel(struct api_call *call);

/* For a program with nothing else to do meanwhile: runs the loop until the reply has come, and
 * returns its body, which the caller owns. The request's callbacks are not used. */
json_t *api_wait(struct api *api, struct api_request request, struct error *err);

/* The same on a loop and a connection of its own. */
json_t *api_call_once(const struct identity *identity, struct api_request request,
                      struct error *err);

/* The certificate that calls now show, and a way to replace it with another for the same key. */
const char *api_certificate(const struct api *api);
void api_use_certificate(struct api *api, const char *cert);

/* The same for the authorities that calls trust. */
const char *api_authorities(const struct api *api);
void api_use_authorities(struct api *api, const char *authorities);

/* Takes a notice that the portal has sent. NULL or "" is none. */
void api_take_notice(struct api *api, const char *notice);

/* The time by the portal's clock. */
int64_t api_now(const struct api *api);

/* Adds ?name=value or &name=value, escaped. NULL or "" adds nothing. */
void api_add_parameter(struct buf *path, const char *name, const char *value);

/* "/v1/<collection>/<key><rest>" with the key escaped. The caller frees it. */
char *api_path(const char *collection, const char *key, const char *rest);

/* The error that a reply other than 200 stands for. */
void api_explain(const struct api *api, const char *url, const struct http_reply *reply,
                 struct error *err);
void api_read_problem(const json_t *problem, int status, struct error *err);
