/* The agent's hold on its outlet, the process that serve.h describes. */
#pragma once

#include "agent/egress/events.h"
#include "agent/egress/usage.h"
#include "agent/portal/lease.h"
#include "agent/process/init.h"
#include "base/error.h"

/* The caller sets the first five. */
struct outlet {
    struct loop *loop;
    struct usage *usage;
    struct visits *visits;
    void (*lost)(void *context); /* it has ended by itself, and its doors are unattended */
    void *context;

    struct lease lease; /* the latest that was set */

    pid_t pid; /* 0 unless it runs, and the rest is then not set */
    int control, calls;
    struct timer control_rest, calls_rest;
    json_t *rules;        /* as it was last told */
    int64_t last_traffic; /* on the steady clock */
};

/* It allows nothing until it has rules and a lease. */
bool outlet_start(struct outlet *outlet, struct error *err);

/* Ends every connection that it has. */
void outlet_stop(struct outlet *outlet);

/* If it cannot be told, it is stopped. */
bool outlet_set_rules(struct outlet *outlet, json_t *rules, struct error *err);

/* Set the rules that came with the lease first. If it cannot be told, it is stopped. */
bool outlet_set_lease(struct outlet *outlet, const struct lease *lease, struct error *err);

/* Has it serve that door too, of which it gets a copy. */
bool outlet_attend(struct outlet *outlet, int door, struct error *err);

enum {
    CONTAINER_DOOR_PORT = 3128
};

/* In the network namespace of that process. Returns the socket, or -1. */
int door_open_in(const struct init *init, struct error *err);

/* In the agent's own, for a vm. It takes the port that it had before if that is free, since
 * running programs still have it in their environment. */
int door_open_here(const char *agent_folder, uint16_t *port, struct error *err);

/* The port that door_open_here last took, or 0. */
uint16_t door_recorded_port(const char *agent_folder);

/* Also for the outlet, which has a copy. */
void door_shut(int *door);
