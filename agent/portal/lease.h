/* How long the agent may go on trusting what the portal last said. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zero-initialised means that there is none. */
struct lease {
    bool granted;
    int64_t from;   /* when the latest answered request was sent */
    int64_t length; /* 0 never runs out */
};

/* Milliseconds that go on counting while the machine is suspended. */
int64_t lease_clock(void);

void lease_grant(struct lease *lease, int64_t sent, int64_t length);

/* True if the lease will still hold after that many milliseconds. */
bool lease_lasts(const struct lease *lease, int64_t span);
bool lease_holds(const struct lease *lease);
