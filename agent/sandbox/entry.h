/* Starting programs inside a sandbox. */
#pragma once

#include "agent/sandbox/sandbox.h"

/* Opens the folders, makes a shared container, and finds out now, and not at the first login,
 * whether sshd can run here. Each call goes as far as it can without waiting. */
enum progress sandbox_make_enterable(struct sandbox *sandbox, struct error *err);

/* Gives up whatever of that is under way, so that the next call begins again. */
void sandbox_cancel_startup(struct sandbox *sandbox);

/* True if its shared container has ended, or was never made. */
bool sandbox_lacks_keeper(const struct sandbox *sandbox);

/* Starts an sshd that talks on one socket and logs to the other. */
struct cell *sandbox_start_sshd(struct sandbox *sandbox, const char *session, int talk, int log,
                                struct error *err);

/* As cell_secure, and then as sandbox_attend. */
bool sandbox_secure(struct sandbox *sandbox, struct cell *cell, struct error *err);

/* Gives a cell that has a network of its own a door to the outlet. */
bool sandbox_attend(struct sandbox *sandbox, struct cell *cell, struct error *err);

/* True for the cell that holds a shared container open, and is no session's. */
bool sandbox_is_keeper(const struct cell *cell);
