/* Open event streams. A stream is one call that is run again and again. It is authorized each time,
 * so it ends as soon as its holder is revoked, expires or loses the role. */
#pragma once

#include "portal/server/exchange.h"

/* Takes over the call. */
void stream_start(struct service *service, struct evhttp_request *request, struct call *call);

/* Has every stream look for new events. */
void streams_wake(struct service *service, bool heartbeat);
