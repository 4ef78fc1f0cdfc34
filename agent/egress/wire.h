/* The messages between the agent and its egress proxy, over two SOCK_SEQPACKET sockets. */
#pragma once

#include "agent/portal/lease.h"
#include "base/net/url.h"

#include <unistd.h>

enum {
    /* The agent sends the rules as JSON, a struct lease_message, or one byte with a listening
     * socket attached. The proxy sends a struct egress_event. */
    WIRE_CONTROL = STDIN_FILENO,

    /* The proxy sends an array of struct model_call. The agent answers with a bool, which is true
     * once they are on disk. */
    WIRE_USAGE = STDOUT_FILENO,

    WIRE_LEASE = 'L', /* no JSON text begins with it */

    WIRE_MOST_RULE_BYTES = 128 * 1024,
    WIRE_MOST_CALLS = 512,
};

struct lease_message {
    char kind; /* WIRE_LEASE */
    struct lease lease;
};

/* An event with no host says only that traffic is still passing. */
struct egress_event {
    struct endpoint target;
    char refusal[100]; /* "" if it was reached */
};
