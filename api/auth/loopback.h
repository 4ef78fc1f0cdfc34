/* The port on 127.0.0.1 to which the browser brings the one-time code. Anything on the machine, and
 * any web page, can connect to it, so no connection can block it or end the enrollment. */
#pragma once

#include "base/error.h"
#include "base/loop.h"

struct loopback;

/* Takes a free port. Connections are served while the loop runs. */
struct loopback *loopback_open(struct loop *loop, struct error *err);
void loopback_close(struct loopback *loopback);

uint16_t loopback_port(const struct loopback *loopback);

/* From now on a request that brings this state is the browser. Others get a 404. */
void loopback_expect(struct loopback *loopback, const char *state);

/* The code that the browser first brought; NULL until it has come. */
const char *loopback_code(const struct loopback *loopback);

/* True if the browser is waiting for a page. */
bool loopback_has_browser(const struct loopback *loopback);

/* Gives the page to each of its requests that waits. */
void loopback_show(struct loopback *loopback, const char *html);
