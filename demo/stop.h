/* The ways to stop the demo. Each comes down to SIGINT or SIGTERM, which a started server takes
 * for itself; before and after that they are only noted. */
#pragma once

#include <stdbool.h>

void stop_on_signals(void);

/* Stops also when standard input ends, as a pipe does however the process at its other end died. */
void stop_on_end_of_input(void);

bool stop_requested(void);
