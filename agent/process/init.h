/* The first process of a PID namespace. Killing it kills all the others, and it ends last. */
#pragma once

#include "base/strlist.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Id and start time together name one process for as long as the machine is up. */
struct init {
    pid_t pid;
    int64_t started;
    int fd; /* a pidfd, readable once it has ended; or -1 */
};

/* Finds the init that bwrap named in its --info-fd file. bwrap must not have been reaped. */
bool init_find(struct init *init, int info, pid_t bwrap);

/* Sets `fd` from the id and start time, or to -1 if the process has ended. False if that cannot be
 * determined. */
bool init_reopen(struct init *init);

bool init_is_alive(const struct init *init);

/* Adds the folder in /proc of each other process of that init's namespace. */
void init_list(pid_t init, struct strlist *folders);

/* Adds the fields of the `stat` in such a folder, from the one after the program's name. */
void process_read_status(const char *folder, struct strlist *fields);

/* How many other processes its namespace holds. */
int64_t init_count(const struct init *init);
bool init_kill(const struct init *init);
