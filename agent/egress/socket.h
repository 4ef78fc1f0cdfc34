/* A door is a socket that listens on a sandbox's own loopback address, and leads to the outlet. */
#pragma once

#include "agent/process/init.h"
#include "base/error.h"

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
