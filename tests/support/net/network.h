/* A network of the test program's own, with no way out, no DNS and nftables rules of its own. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Both are on its loopback interface, but neither is a loopback address. */
#define PUBLIC_ADDRESS "198.51.100.7"
#define PRIVATE_ADDRESS "10.77.0.7"

/* Call it first in main. What the program then mounts, only it and its children see. */
void mounts_make_private(void);

/* Call it first in main. `hosts` is all that names resolve by, in the form of /etc/hosts. */
void network_make_private(const char *hosts);
bool network_is_private(void);

/* A server on every address of that network, for as long as the program runs. It sends back what
 * it is sent. */
void network_serve_echo(uint16_t port);
