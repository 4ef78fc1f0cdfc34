/* Starting programs inside a sandbox. */
#pragma once

#include "agent/sandbox/sandbox.h"

/* Opens the folders, makes a shared container, and finds out now, and not at the first login,
 * whether sshd can run here. Each call goes as far as it can without waiting. */
enum progress sandbox_make_enterable(struct sandbox *sandbox, struct error *err);

/* Gives up whatever of that is under way, so that the next call begins again. */
void sandbox_cancel_startup(struct sandbox *sandbox);

/* True if its shared container has ended, or was never made. */
bool sandbox_lacks_infra(const struct sandbox *sandbox);

/* Starts an sshd that talks on one socket and logs to the other. */
struct process_group *sandbox_start_sshd(struct sandbox *sandbox, const char *session, int talk,
                                         int log, struct error *err);

/* As group_record_init, and then as sandbox_attend. */
bool sandbox_secure(struct sandbox *sandbox, struct process_group *group, struct error *err);

/* Gives a process group that has a network of its own a proxy socket to the proxy. */
bool sandbox_attend(struct sandbox *sandbox, struct process_group *group, struct error *err);

/* True for the process group that holds a shared container open, and is no session's. */
bool group_is_infra(const struct process_group *group);
