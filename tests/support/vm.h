/* A real sandbox-agent, with a real sshd behind it, joined to a site. */
#pragma once

#include "tests/support/net/relay.h"
#include "tests/support/seed.h"

#define VM_OWNER "maria@example.com"
#define VM_NAME "vm-maria"

/* A test whose *state is a running VM of VM_OWNER's; the second form adds lines to portal.conf. */
#define VM_TEST(test) VM_TEST_WITH(test, "")
#define VM_TEST_WITH(test, settings)                                                               \
    cmocka_unit_test_prestate_setup_teardown(test, vm_setup, vm_teardown, (void *)(settings))

/* Runs a table of such tests in each way that this user can make that kind of sandbox; NULL is
 * both kinds, and the name of a mode is that one alone. */
#define VM_RUN_IN_MODES(tests, kind) vm_run_in_modes(tests, COUNT(tests), kind)

struct vm_mode {
    const char *name;
    const char *kind;
    bool rootless;
    const char *cgroups; /* for agent.conf, if not the default */
};

struct vm {
    struct site *site;
    const struct vm_mode *mode;
    const char *name;
    const char *id;
    const char *token;
    const char *base;   /* a private folder of the agent's user */
    const char *folder; /* the agent's, in that */
    const char *program;
    uint16_t port;
    int reservation;
    struct relay *relay; /* if the agent reaches the portal through one */
    struct process agent;
    const char *const *environment; /* optional, for its next start */
    bool lasting;                   /* the agent is started without --ephemeral */
    struct vm *next;
};

int vm_setup(void **state);

/* Frees the site and all its VMs, and fails if any has left a process or a cgroup. */
int vm_teardown(void **state);
int vm_run_in_modes(const struct CMUnitTest *tests, size_t count, const char *kind);

/* A running VM on a site that is set up already. */
struct vm *vm_run_on(struct site *site, const char *name, const char *owner);
void vm_free(struct vm *vm);

/* Another VM on the same site: added at the portal, but not joined. */
struct vm *vm_add(struct vm *first, const char *name, const char *owner);
struct vm *vm_add_ephemeral(struct vm *first, const char *name, const char *owner);

/* The account that each vm of root's joins with from now on, in place of nobody. */
void vm_use_account(const char *name);

/* Runs `sandbox-agent join` as the VM's user; hold the result in an AUTO_PROCESS variable. */
struct process vm_try_join(struct vm *vm, const char *token);
void vm_join(struct vm *vm);

/* Replaces agent.conf's line for that key. */
void vm_configure(struct vm *vm, const char *key, const char *value);

void vm_launch(struct vm *vm); /* until it listens */
void vm_start(struct vm *vm);  /* and until it and the portal both say that the sandbox runs */
void vm_stop(struct vm *vm);   /* SIGTERM, and a clean exit */
void vm_kill(struct vm *vm);   /* SIGKILL */

/* Restarts the agent so that it leaves the sandbox running when it ends. */
void vm_make_lasting(struct vm *vm);

/* Restarts the agent behind a relay, which can then drop all between it and the portal. */
void vm_use_relay(struct vm *vm);
void vm_partition(struct vm *vm);
void vm_reconnect(struct vm *vm);

/* Its row at the portal, a field of that, and a member of `in_force` as text. */
const json_t *vm_row(struct vm *vm);
const char *vm_field(struct vm *vm, const char *field);
const char *vm_in_force(struct vm *vm, const char *what);

/* Waits until its agent has taken up every change so far. */
void vm_await_policy(struct vm *vm);
void vm_wait_until(struct vm *vm, const char *actual);

/* Waits until exactly that many sessions match the filter. */
void vm_await_sessions(struct vm *vm, const char *filter, int64_t count);

/* Starts, stops or revokes it. */
void vm_change(struct vm *vm, const char *verb);

/* A path in the agent's folder. */
const char *vm_path(struct vm *vm, const char *name);
