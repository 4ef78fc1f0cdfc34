/* One run of the demo: make a portal, seed it, and serve it until told to stop. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct demo {
    const char *folder;
    const char *listen;
    int64_t devices;
    int64_t people; /* 0 for the usual share */
    int64_t events;
    bool temporary;
    bool seed_only;
    bool fetches_sshd;
};

/* Being stopped is no failure, even before it is ready. */
bool demo_run(const struct demo *demo, struct error *err);
