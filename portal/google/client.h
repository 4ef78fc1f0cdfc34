/* Calling Google's REST APIs from one thread, which waits for each reply. portal/google/faults.h
 * says what the errors mean; once the portal is stopping, every one is ERROR_CANCELLED. */
#pragma once

#include "base/json.h"
#include "base/net/http.h"
#include "portal/google/google.h"
#include "portal/google/pace.h"

struct client {
    struct google *google;
    const struct google_settings *settings;
    struct loop *loop;
    struct http *http;
    int64_t deadline; /* optional, on the steady clock: for all its calls together */
    bool stopped;
};

struct request {
    enum google_api api;
    const char *permission; /* to name if Google refuses without naming one */
    json_t *body;           /* optional: makes it a POST. The reference is taken. */
    bool bodiless;          /* a POST all the same */
    bool put;
    bool once;           /* the caller must look again before another try */
    struct quota *quota; /* optional: what each try counts against */
};

struct client *client_new(struct google *google);
void client_free(struct client *client);

/* Signs in if need be, and tries a few times while the fault may pass, so the request must be safe
 * to repeat. The caller owns the result, which is an object. */
json_t *client_call(struct client *client, struct request request, struct error *err,
                    const char *path, ...) PRINTF(4, 5);
/* The same for a caller that needs no more than success. */
#define client_do(...) client_drop(client_call(__VA_ARGS__))
bool client_drop(json_t *reply);

/* Waits, unless the portal stops. */
bool client_pause(struct client *client, int64_t span, struct error *err);

/* One try as it is given, for token.c. Returns the status, or 0 with the error set. *body, which
 * the caller owns, is NULL unless the reply is JSON. */
int client_exchange(struct client *client, struct http_request request, json_t **body,
                    struct error *err);
