/* Starts and controls the egress proxy, a child process that serve.h describes, and opens the
 * loopback sockets on which a sandbox reaches it. */
#pragma once

#include "agent/egress/events.h"
#include "agent/egress/usage.h"
#include "agent/portal/lease.h"
#include "agent/process/init.h"
#include "base/error.h"

/* The caller sets the first five. */
struct egress_proxy {
    struct loop *loop;
    struct usage *usage;
    struct egress_events *events;
    void (*lost)(void *context); /* the process has exited unexpectedly */
    void *context;

    struct lease lease; /* the latest that was set */

    pid_t pid; /* 0 unless it runs; the members below are then not set */
    int control, calls;
    struct timer control_throttle, calls_throttle;
    json_t *rules;        /* the latest that were sent */
    int64_t last_traffic; /* on the steady clock */
};

/* It allows nothing until it has rules and a lease. */
bool egress_proxy_start(struct egress_proxy *proxy, struct error *err);

/* Ends every connection that it has. */
void egress_proxy_stop(struct egress_proxy *proxy);

/* Stops the proxy if the rules cannot be sent. */
bool egress_proxy_set_rules(struct egress_proxy *proxy, json_t *rules, struct error *err);

/* Set the rules that came with the lease first. Stops the proxy if the lease cannot be sent. */
bool egress_proxy_set_lease(struct egress_proxy *proxy, const struct lease *lease,
                            struct error *err);

/* Sends the proxy a copy of a listening socket, on which it then accepts clients. */
bool egress_proxy_add_socket(struct egress_proxy *proxy, int proxy_socket, struct error *err);

/* Listens in the network namespace of that init. Returns the socket, or -1. */
int egress_proxy_listen_in_container(const struct init *init, uint16_t port, struct error *err);

/* Listens in the agent's own network namespace. It reuses the previous port if that is free, since
 * running programs still have that port in their environment. */
int egress_proxy_listen_on_host(const char *agent_folder, uint16_t *port, struct error *err);

/* The port that egress_proxy_listen_on_host last took, or 0. */
uint16_t egress_proxy_recorded_port(const char *agent_folder);
