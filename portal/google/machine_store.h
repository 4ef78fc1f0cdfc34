/* The Compute Engine machines behind VMs: what Google last said of each, and how far the portal
 * has come in making it what is wanted. */
#pragma once

#include "portal/dispatch/holders.h"

/* The latest VM that is the machine or, failing that, the person's VM in service that has that name
 * or host and no machine. Either of those two may be "". Not finding one is no failure. */
bool store_find_vm_of_machine(struct store *store, const char *machine, const char *email,
                              const char *name, const char *host, struct holder *vm,
                              struct error *err);
/* Says which machine the VM is, in place of any earlier VM that was it. */
bool store_link_machine(struct store *store, const struct actor *by, const struct holder *vm,
                        const char *machine, struct error *err);
/* From now on its machine is kept as wanted. A VM that has not joined gets the address. */
bool store_take_up_machine(struct store *store, const struct holder *vm, const char *address,
                           struct error *err);
/* For a run that has failed: a stop that is wanted is made now, since it may have left the machine
 * running. */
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

/* The one to look at next: a new wish before all else. Call machine_free whatever the result. */
bool store_next_machine(struct store *store, struct machine *machine, struct error *err);
void machine_free(struct machine *machine);
/* Writes down all but what is wanted. A first error on the way to its aim is an event. */
bool store_save_machine(struct store *store, const struct machine *machine, struct error *err);
/* Nothing runs on a machine that is off, so that confirms a stop as its agent would. If the VM was
 * wanted running, it is now stopped as if by staff: the portal does not undo what they did. */
bool store_note_machine_off(struct store *store, const struct machine *machine, struct error *err);
