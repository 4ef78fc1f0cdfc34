/* Claude Code's managed settings, which override the user's and which the user cannot change. */
#pragma once

#include "agent/process/offload.h"
#include "agent/settings.h"
#include "base/json.h"

/* The file that google_credentials names, which is read on a thread. The caller sets the first
 * three. */
struct claude_credentials {
    struct loop *loop;
    void (*changed)(void *context);
    void *context;

    struct offload reading;
    bool known; /* the first read has ended or timed out */
    char *text; /* NULL if there is no file, or it cannot be read */
};

/* Starts to read the file again, so that a key that is replaced or withdrawn needs no restart.
 * Returns `known`. */
bool claude_credentials_refresh(struct claude_credentials *credentials, const char *path);
void claude_credentials_forget(struct claude_credentials *credentials);

/* `claude` is the portal's {project, location, fence}. It fails without a location, since Claude
 * Code would then use one in the US. Problems that affect only Claude Code are added to `notes`. */
bool claude_configure(const struct agent_settings *settings, const json_t *claude,
                      const char *credentials, uint16_t proxy_port, json_t *notes,
                      struct error *err);
