/* The part of the demo that is real programs: a few people each have a sandbox under
 * sandbox-agent, and a laptop that keeps an ssh session open to it through sandbox-connect. */
#pragma once

#include "demo/organisation.h"
#include "portal/portal.h"

struct sandboxes;

struct sandbox_plan {
    const char *folder;
    const char *url;
    const char *sshd; /* NULL leaves the agents to find one */
    const struct portal *portal;
    const struct organisation *organisation;

    /* Runs once, on the sandboxes' thread, when the sessions are open or will not be. */
    void (*settled)(const void *context, const struct error *why_not);
    const void *context;
};

/* Writes the laptops' folders, under FOLDER/laptops/, and starts the rest in a thread, since the
 * portal has to be serving for it. All that the plan points to must outlive the result. */
struct sandboxes *sandboxes_start(const struct sandbox_plan *plan, struct error *err);

/* Ends and reaps every process that it started. Close the portal first, or this may wait for a
 * reply. */
void sandboxes_stop(struct sandboxes *sandboxes);
