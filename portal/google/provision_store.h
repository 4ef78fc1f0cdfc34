/* Giving a person a project and a VM. All of a run is kept here, so any portal can go on with it.
 */
#pragma once

#include "api/model/event.h"
#include "portal/db/store.h"

/* The topic that is notified when a run is requested. */
#define PROVISION_TOPIC "provision"

enum provision_state {
    PROVISION_NONE,
    PROVISION_RUNNING,
    PROVISION_DONE,
    PROVISION_FAILED,
};

/* Indexed by state. */
extern const char *const provision_state_names[];

/* It owns its texts, of which none is NULL once it has been found. */
struct provision {
    enum provision_state state;
    char *user;
    char *step;
    char *project;
    char *machine;
    char *actor;
    char *operation;
    char *error; /* of the latest try at the step, with the next */
    char *fix;
    json_t *notes;
    int64_t adopts_project, adopts_machine;
    int64_t started, step_began;
    int64_t due; /* once it is over, when that was */
    int64_t failures;
    int64_t restart_due; /* the machine has yet to run a new start-up script */
};

#define AUTO_PROVISION AUTO(provision_free)

/* Not finding one is no failure. Call provision_free whatever the result. */
bool store_find_provision(struct store *store, const char *email, struct provision *provision,
                          struct error *err);
/* The running one that is due first. */
bool store_next_provision(struct store *store, struct provision *provision, struct error *err);
void provision_free(struct provision *provision);

bool store_save_provision(struct store *store, const struct provision *provision,
                          struct error *err);
/* The same with its event, for a run that has started, finished or failed. */
bool store_announce_provision(struct store *store, const struct actor *by,
                              const struct provision *provision, const char *reason,
                              struct error *err);

/* Adds the others who have the project, or are being given it. */
bool store_others_with_project(struct store *store, const char *project, const char *email,
                               struct strlist *others, struct error *err);
/* Whether a VM in service has that name, or someone else's run is about to take it. */
bool store_vm_name_is_taken(struct store *store, const char *name, const char *email, bool *taken,
                            struct error *err);
