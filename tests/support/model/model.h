/* What the model test expects of a portal, three VMs and their owners' laptops after any sequence
 * of steps. It is a plain state machine that runs no program and shares no code with the product.
 *
 * Where the product may rightly go either way, such as with a release that a rollback has lost, the
 * model expects neither. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    MODEL_FIRST_LAPTOPS = 4, /* the last of these is the second owner's */
    MODEL_MOST_LAPTOPS = 12,
    MODEL_MOST_FILES = 64
};

/* The first two VMs have the same owner. */
enum {
    MODEL_LASTING_VM,
    MODEL_EPHEMERAL_VM,
    MODEL_NEIGHBOUR_VM,
    MODEL_VMS
};

enum step_kind {
    STEP_CONNECT,      /* opens a session that prints the time until it is cut */
    STEP_DETACH,       /* leaves a process that outlives its session */
    STEP_WRITE,        /* writes a new file in the home */
    STEP_ENROLL,       /* gives the VM's owner a new laptop */
    STEP_ENROLL_AGAIN, /* gives a laptop a second record, with the same serial */
    STEP_HOLD,
    STEP_RELEASE,
    STEP_REVOKE,
    STEP_OWNER_STOP,
    STEP_OWNER_START,
    STEP_STAFF_STOP,
    STEP_STAFF_START,
    STEP_REVOKE_VM,
    STEP_KILL_AGENT,
    STEP_STOP_AGENT,
    STEP_START_AGENT,
    STEP_KILL_PORTAL,
    STEP_STOP_PORTAL,
    STEP_START_PORTAL,
    STEP_PARTITION,
    STEP_HEAL,
    STEP_BACKUP,
    STEP_EXPORT,
    STEP_RESTORE_REPLAY, /* restores the latest backup, and replays the latest export */
    STEP_RESTORE_ACCEPT, /* restores the latest backup, and accepts the risk */
    STEP_SNAPSHOT,       /* copies the portal's folder, as a snapshot of its disk would */
    STEP_ROLLBACK,       /* serves that copy, and tells the portal nothing */
    STEP_KINDS
};

struct step {
    enum step_kind kind;
    size_t laptop;
    size_t vm;
    bool hurried; /* the next step does not wait for the VMs to hear of this one */
};

/* From the mildest to the most severe. */
enum verdict {
    VERDICT_ALLOWED,
    VERDICT_HELD,
    VERDICT_REVOKED
};

/* A hold, release or revocation. Every `at` in the model is the number of a step, or 0 for none. */
struct decision {
    enum verdict verdict;
    size_t at;
};

enum power {
    POWER_RUNNING,
    POWER_STOPPED_BY_OWNER,
    POWER_STOPPED_BY_STAFF,
    POWER_IN_DOUBT /* after a restore or rollback, until staff stop or start it */
};

/* What a backup, an export or a snapshot preserves. */
struct model_store {
    bool exists;
    size_t history; /* changes with each restore or rollback */
    bool enrolled[MODEL_MOST_LAPTOPS];
    struct decision decisions[MODEL_MOST_LAPTOPS];
    struct model_vm_record {
        enum power power;
        bool revoked;
        size_t power_at, owner_stop_at, staff_stop_at;
        size_t block_at; /* the latest block of any laptop of its owner's */
    } vms[MODEL_VMS];
};

struct model_laptop {
    bool neighbours; /* it belongs to the second owner */
    size_t machine;  /* the first record with its serial */
    size_t decided_at;
    bool ever_revoked;
    bool in_doubt; /* the portal may hold a block that the model does not demand */
};

struct model_vm {
    bool agent_runs;
    bool partitioned;
    bool behind; /* it has had no contact since a restore or rollback */
    bool sandbox_runs;
    size_t run_began_at;
    bool run_in_question; /* a laptop of its owner's was blocked during this run */
    struct decision heard[MODEL_MOST_LAPTOPS];
    struct model_vm_record orders; /* the latest that it has heard */
    size_t orders_at;              /* its latest contact */
    bool may_have_heard_stop;      /* a hurried one, since those orders */
};

enum file_place {
    FILE_IN_HOME,
    FILE_IN_HOME_OR_SET_ASIDE,
    FILE_MAY_BE_WIPED
};

struct model_file {
    size_t vm;
    enum file_place place;
    bool is_evidence; /* no later stop may wipe it */
};

struct model {
    size_t steps;
    bool portal_runs;
    struct model_store store, backup, export, snapshot;
    struct model_laptop laptops[MODEL_MOST_LAPTOPS];
    size_t laptop_count;
    struct model_vm vms[MODEL_VMS];
    struct model_file files[MODEL_MOST_FILES];
    size_t file_count;
};

/* Everything runs, and no laptop is blocked. */
struct model model_new(void);

/* True if the step can be taken now, with an outcome that the model can tell. */
bool model_allows(const struct model *model, struct step step);

/* The state at the moment when the step has been taken, before any VM has heard of it. */
void model_apply(struct model *model, struct step step);

/* The state once the portal and each VM in contact have told each other what they know. */
void model_settle(struct model *model);

/* model_apply, and then model_settle unless the step is hurried. */
void model_advance(struct model *model, struct step step);

/* True if the laptop and the VM have the same owner. */
bool model_pairs(const struct model *model, size_t laptop, size_t vm);
bool model_in_contact(const struct model *model, size_t vm);

/* True if the portal wants the VM's sandbox to run. */
bool model_wants_running(const struct model *model, size_t vm);

/* True if the portal must accept the laptop. */
bool model_trusts(const struct model *model, size_t laptop);

/* Whether the VM must let the laptop in, and whether it must keep it out. Both can be false. */
bool model_admits(const struct model *model, size_t laptop, size_t vm);
bool model_bars(const struct model *model, size_t laptop, size_t vm);
