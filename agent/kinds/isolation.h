/* Pieces of the bubblewrap command line that decides what a sandbox sees.
 *
 * A sandbox's /etc is a folder of symbolic links. A few lead to the sandbox's own files, and the
 * rest to the host's /etc, which is mounted at `host_etc`. Mounting single files over the host's
 * would not work: each needs a file to cover, and is unmounted when the host replaces that file. */
#pragma once

#include "agent/sandbox/sandbox.h"

/* Creates that folder of links in the agent's folder, or brings it up to date. */
bool isolation_prepare_etc(const struct agent_settings *settings, const char *host_etc,
                           struct error *err);

/* Starts the command line with bwrap itself. */
void isolation_begin(struct strlist *argv, const struct sandbox *sandbox);

/* Shows the host's path at the same place. `how` is a bwrap option such as --ro-bind. A symbolic
 * link stays a link. */
void isolation_show(struct strlist *argv, const char *how, const char *path);

/* Shows the host's folder/name at `place`. */
void isolation_bind(struct strlist *argv, const char *how, const char *folder, const char *name,
                    const char *place);

/* The host's `folder` is shown at `place`. This hides the agent's folder if it lies in there. */
void isolation_hide_agent_folder(struct strlist *argv, const struct agent_settings *settings,
                                 const char *folder, const char *place);

void isolation_add_etc(struct strlist *argv, const struct agent_settings *settings,
                       const char *host_etc);

/* Adds sshd's programs and files, the tmux folder, and the home if the agent provides it. */
void isolation_add_session_files(struct strlist *argv, const struct sandbox *sandbox);
