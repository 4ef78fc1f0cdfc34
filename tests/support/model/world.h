/* The real side of the model test: a portal, three agents and their laptops, on which a plan's
 * steps are taken. */
#pragma once

#include "tests/support/laptop.h"
#include "tests/support/model/model.h"

#define WORLD_LEASE (2 * SECOND)
#define WORLD_TICK (SECOND / 10) /* how often a session prints the time */

/* An ssh whose command prints the sandbox's clock, for as long as it is connected. */
struct world_session {
    size_t laptop, vm;
    struct process ssh;
    int64_t began;
    struct world_session *next;
};

struct world {
    struct site *site;
    struct vm *vms[MODEL_VMS];
    struct laptop laptops[MODEL_MOST_LAPTOPS];
    size_t laptop_count;

    /* SSH keys with certificates, as a thief would keep them, or NULL. They need no portal. */
    const char *keys[MODEL_MOST_LAPTOPS][MODEL_VMS];
    const char *account;
    struct world_session *sessions;
    const char *backup, *export, *snapshot;
    int64_t lease_ends[MODEL_VMS]; /* at the latest, for a VM that is out of contact */
    int64_t nudges;
};

/* Makes what model_new describes. Each laptop has a session and a detached process on each VM of
 * its owner. Close the world even if this fails. */
void world_open(struct world *world);
void world_close(struct world *world);

/* Takes the step, given the model from before it. Returns once the step is acknowledged. */
void world_take_step(struct world *world, const struct model *model, struct step step);

/* Starts a session with the laptop's kept key, which the VM may well refuse. */
void world_try_key(struct world *world, size_t laptop, size_t vm);

/* Waits until each new session has been refused, has printed, or is paused with its VM's lease. */
void world_await_logins(struct world *world, const struct model *model);

/* Makes a harmless change to the VM, so that its report of that change proves fresh contact. */
void world_nudge(struct world *world, size_t vm);

/* When the sandbox printed the latest line that has reached the laptop, or 0. */
int64_t world_latest_tick(struct world_session *session);

/* From /proc: the ID of one living process that each laptop has started on each VM, or 0. */
struct census {
    pid_t processes[MODEL_MOST_LAPTOPS][MODEL_VMS];
};
struct census world_census(const struct world *world);

/* True if the file with that number is whole in the home, or in a home that was set aside. */
bool world_has_file_in_home(const struct world *world, size_t vm, size_t file);
bool world_has_file_set_aside(const struct world *world, size_t vm, size_t file);
