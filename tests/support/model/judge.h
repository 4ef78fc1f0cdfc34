/* Takes steps in the model and in the real world together, and fails the test unless, during and
 * after each step:
 *
 * 1. no blocked laptop gets a byte;
 * 2. nothing is called confirmed or stopped while one of its processes lives;
 * 3. no file is lost.
 *
 * What should be true comes from the model. What is true comes from the laptops' output, /proc and
 * the VMs' folders. The portal's replies are only claims, which are held against those. */
#pragma once

#include "tests/support/model/world.h"

struct judge {
    struct world world;
    struct model model;

    /* Nothing that a VM prints after this time may reach the laptop. 0 if it is not barred. */
    int64_t locked_by[MODEL_MOST_LAPTOPS][MODEL_VMS];

    /* A portal cannot know that its disk was rolled back until a VM tells it. Until then, what it
     * says of that VM is as old as the snapshot, and is not held against it. */
    bool rolled_back[MODEL_VMS];

    /* How much each check has had to judge. */
    size_t refusals, confirmations;
};

/* Close the judge even if opening fails. */
void judge_open(struct judge *judge);
void judge_step(struct judge *judge, struct step step);
void judge_close(struct judge *judge);
