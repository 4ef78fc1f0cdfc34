#pragma once

#include "api/identity.h"

struct console_options {
    const char *screen; /* optional */
    bool read_only;
    const char *history_path; /* optional */
    const char *demo_hint;    /* set for a demo, which is labelled as one */
};

/* Signs in, and runs the full-screen console until the person quits. */
bool console_run(const struct identity *identity, const struct console_options *options,
                 struct error *err);
