/* What passes between the agent and its proxy, over two sockets that keep messages apart. */
#pragma once

#include "agent/portal/lease.h"
#include "base/net/url.h"

#include <unistd.h>

enum {
    /* Down comes the JSON of the rules, a struct lease_message, or one byte with a proxy socket. Up
     * goes a struct visit. */
    WIRE_CONTROL = STDIN_FILENO,

    /* Up goes an array of struct model_call. Down comes a bool: true once they are on disk. */
    WIRE_USAGE = STDOUT_FILENO,

    WIRE_LEASE = 'L', /* no JSON text begins with it */

    WIRE_MOST_RULE_BYTES = 128 * 1024,
    WIRE_MOST_CALLS = 512,
};

struct lease_message {
    char kind; /* WIRE_LEASE */
    struct lease lease;
};

/* With no host, it says only that bytes are still passing. */
struct egress_event {
    struct endpoint target;
    char refusal[100]; /* "" if it was reached */
};
