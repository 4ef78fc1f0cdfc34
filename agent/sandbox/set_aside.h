/* The ephemeral homes that were set aside. The portal is told which there are, and it alone says
 * when one is to be deleted. */
#pragma once

#include "agent/portal/desired_state.h"
#include "agent/portal/spool.h"
#include "agent/process/subprocess.h"
#include "agent/settings.h"

/* The caller sets the first three. */
struct set_aside {
    struct loop *loop;
    const struct agent_settings *settings;
    struct spool *spool;

    struct subprocess remover;
    json_t *listed; /* the ids in the latest desired state */
};

/* Deletes the homes that the portal has discarded, and notes which homes it knows of. */
void set_aside_apply(struct set_aside *set_aside, const struct desired_state *desired);

/* Reports the homes, unless the portal's list is already the same. */
void set_aside_report(struct set_aside *set_aside);
void set_aside_close(struct set_aside *set_aside);
