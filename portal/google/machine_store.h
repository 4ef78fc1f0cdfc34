/* The Compute Engine machines behind VMs: the status that Google last reported for each, and the
 * portal's progress in starting or stopping it. */
#pragma once

#include "portal/dispatch/holders.h"

/* The latest VM that is the machine or, failing that, the person's VM in service that has that name
 * or host and no machine. Either of those two may be "". Not finding one is no failure. */
bool store_find_vm_of_machine(struct store *store, const char *machine, const char *email,
                              const char *name, const char *host, struct holder *vm,
                              struct error *err);
/* Links the VM with the machine, and unlinks any earlier VM from it. */
bool store_link_machine(struct store *store, const struct actor *by, const struct holder *vm,
                        const char *machine, struct error *err);
/* From now on the portal keeps the VM's machine in the wanted state. A VM that has not joined gets
 * the address. */
bool store_take_up_machine(struct store *store, const struct holder *vm, const char *address,
                           struct error *err);
/* A failed provisioning run may have left the machine running, so a wanted stop is made now. */
bool store_abandon_machine(struct store *store, const char *machine, struct error *err);
/* For a VM that has not joined: replaces its token. */
bool store_set_join_token(struct store *store, const struct holder *vm, const char *token,
                          int64_t expires, struct error *err);

/* It owns its texts. */
struct machine {
    char *vm_id; /* NULL if there is none */
    char *path;
    char *wanted;
    char *aim; /* the wish that is being carried out */
    char *status;
    char *operation;
    char *error;
    int64_t aimed, reached, checked, failures, due;
};

#define AUTO_MACHINE AUTO(machine_free)

/* The machine to check next. One whose wanted state has just changed comes first. Call machine_free
 * whatever the result. */
bool store_next_machine(struct store *store, struct machine *machine, struct error *err);
void machine_free(struct machine *machine);
/* Saves everything except `wanted`. The first error of a start or stop is recorded as an event. */
bool store_save_machine(struct store *store, const struct machine *machine, struct error *err);
/* Nothing runs on a machine that is off, so this confirms a stop as the agent would. If the VM was
 * wanted running, it now counts as stopped by staff, so that the portal does not start it again. */
bool store_note_machine_off(struct store *store, const struct machine *machine, struct error *err);
