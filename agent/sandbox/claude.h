/* Claude Code's managed settings, which outrank any of the user's and which they cannot change. */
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
    bool known; /* a first reading has ended, or is late */
    char *text; /* NULL if there is no file, or it cannot be read */
};

/* Starts to read the file again, so that a key that is replaced or withdrawn needs no restart.
 * Returns `known`. */
bool claude_credentials_refresh(struct claude_credentials *credentials, const char *path);
void claude_credentials_forget(struct claude_credentials *credentials);

/* `claude` is the portal's: {project, location, fence}. Without a location it fails, since Claude
 * Code would take a US one. What only keeps Claude Code from working is added to `notes`. */
bool claude_configure(const struct agent_settings *settings, const json_t *claude,
                      const char *credentials, uint16_t proxy_port, json_t *notes,
                      struct error *err);
