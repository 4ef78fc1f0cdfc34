/* The steps of provisioning. Each first looks at what is there, so any can be taken again. */
#pragma once

#include "api/model/machine.h"
#include "portal/google/provision_store.h"
#include "portal/google/workers.h"

#define STEP_VM "vm"
#define STEP_JOIN "join"

#define VM_ACCOUNT_ID "sandbox-vm"
#define VM_ROLE_ID "sandboxModelCaller"
#define VM_PERMISSION "aiplatform.endpoints.predict"
#define VERTEX_SERVICE "aiplatform.googleapis.com"

/* One turn at a step. */
struct turn {
    const struct worker_context *worker;
    struct client *client;
    const struct google_settings *settings;
    struct provision *run;
    struct machine_name machine;
    bool done; /* unless the step sets this, it is taken again once any operation is over */
};

typedef bool step_fn(struct turn *turn, struct error *err);

struct step {
    const char *name; /* part of the API */
    const char *title;
    char *(*describe)(const struct google_settings *settings, const struct provision *run);
    step_fn *take;
};

extern const struct step steps[];
extern const size_t step_count;

/* A name from another release means the first. */
const struct step *step_named(const char *name);
void step_enter(struct provision *run, const struct step *step, int64_t now);
/* Each returns true. The second leaves a remark, if it is needed, for whoever reads the steps. */
bool turn_done(struct turn *turn);
bool turn_done_noting(struct turn *turn, bool needed, const char *format, ...) PRINTF(3, 4);

/* step_project.c */
step_fn take_project, take_billing, take_services, take_network;
/* step_access.c */
step_fn take_logs, take_account;
/* The address of the account that the project's VM runs as. The caller frees it. */
char *vm_account_of(const char *project);
/* step_machine.c */
step_fn take_vm, take_script, take_join;
