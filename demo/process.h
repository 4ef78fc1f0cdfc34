/* Running the project's other programs from the demo, and stopping the demo itself. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#define ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Its output is added to the log, or to standard error if that is NULL. `input` must be short. The
 * child leads a process group, and gets SIGTERM when the calling thread ends. */
pid_t spawn(const char *log, const char *input, const char *const *argv);

/* Each reaps a child that has ended. The last two wait for that, and spawn_end ignores a pid of 0.
 */
bool spawn_has_ended(pid_t child);
bool spawn_succeeds(pid_t child);
void spawn_end(pid_t child);

/* 127.0.0.1:PORT, for a port that was free a moment ago. The caller frees it. */
char *free_loopback_address(void);

/* The ways to stop the demo. Each comes down to SIGINT or SIGTERM, which a started server takes
 * for itself; before and after that they are only noted. */

void stop_on_signals(void);

/* Stops also when standard input ends, as a pipe does however the process at its other end died. */
void stop_on_end_of_input(void);

bool stop_requested(void);
