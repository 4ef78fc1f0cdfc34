#pragma once

#include "api/auth/identity.h"
#include "base/options.h"

struct console_options {
    const char *screen; /* optional */
    bool read_only;
    bool ascii;
    bool no_mouse;
    const char *history_path;      /* optional */
    const char *demo_hint;         /* set for a demo, which is labelled as one */
    const char *hint_after_revoke; /* replaces that hint once something has been revoked */
};

/* Those that the command line sets. */
struct console_options console_options_from(const struct arguments *arguments);

/* Signs in, and runs the full-screen console until the person quits. */
bool console_run(const struct identity *identity, const struct console_options *options,
                 struct error *err);
