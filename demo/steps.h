/* Carrying out a step of the history, by the store functions that the portal's handlers use. */
#pragma once

#include "demo/history.h"
#include "portal/db/store.h"
#include "portal/portal.h"

struct stage {
    const struct portal *portal;
    const struct organisation *organisation;
    struct store *store; /* in a transaction */
    struct dice dice;
    bool *has_moved; /* for each device, and false at first */
};

bool step_play(struct stage *stage, const struct step *step, struct error *err);
