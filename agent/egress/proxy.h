/* The agent's hold on its proxy, the process that serve.h describes. */
#pragma once

#include "agent/egress/events.h"
#include "agent/egress/usage.h"
#include "agent/portal/lease.h"
#include "agent/process/init.h"
#include "base/error.h"

/* The caller sets the first five. */
struct proxy {
    struct loop *loop;
    struct usage *usage;
    struct egress_events *events;
    void (*lost)(void *context); /* it has ended by itself, and its proxy sockets are unattended */
    void *context;

    struct lease lease; /* the latest that was set */

    pid_t pid; /* 0 unless it runs, and the rest is then not set */
    int control, calls;
    struct timer control_throttle, calls_throttle;
    json_t *rules;        /* as it was last told */
    int64_t last_traffic; /* on the steady clock */
};

/* It allows nothing until it has rules and a lease. */
bool proxy_start(struct proxy *proxy, struct error *err);

/* Ends every connection that it has. */
void proxy_stop(struct proxy *proxy);

/* If it cannot be told, it is stopped. */
bool proxy_set_rules(struct proxy *proxy, json_t *rules, struct error *err);

/* Set the rules that came with the lease first. If it cannot be told, it is stopped. */
bool proxy_set_lease(struct proxy *proxy, const struct lease *lease, struct error *err);

/* Has it serve that proxy socket too, of which it gets a copy. */
bool proxy_add_socket(struct proxy *proxy, int proxy_socket, struct error *err);

/* In the network namespace of that process. Returns the socket, or -1. */
int proxy_listen_in_container(const struct init *init, uint16_t port, struct error *err);

/* In the agent's own, for a vm. It takes the port that it had before if that is free, since
 * running programs still have it in their environment. */
int proxy_listen_on_host(const char *agent_folder, uint16_t *port, struct error *err);

/* The port that proxy_listen_on_host last took, or 0. */
uint16_t proxy_recorded_port(const char *agent_folder);
