/* Between evhttp's requests and the handlers' calls. */
#pragma once

#include "portal/dispatch/call.h"
#include "portal/server/connection.h"

/* Fills in the call's route and input. Call call_free whatever the result. */
bool wire_read(struct call *call, struct evhttp_request *request, struct error *err);

/* Counts the request's connection as its holder's if the call was authorized, and as
 * unauthenticated if not. */
void wire_note_caller(struct evhttp_request *request, const struct call *call,
                      const struct error *err);

/* Both end the request, whether or not its client is still there. */
void wire_send(struct evhttp_request *request, int status, const char *content_type,
               const char *body);
void wire_send_problem(struct evhttp_request *request, const struct error *err);

/* Ends the request with the call's encoded reply or its error: for a browser, as a redirect or a
 * page. */
void wire_answer(struct evhttp_request *request, const struct call *call, const char *reply,
                 const struct error *err);

/* The error as an RFC 9457 problem, encoded. The caller frees it. */
char *wire_problem(const struct error *err);

void wire_set_headers(struct evhttp_request *request, const char *content_type);

/* Tells the client to wait that many milliseconds, unless it has already been told. */
void wire_set_retry(struct evhttp_request *request, int64_t wait);
