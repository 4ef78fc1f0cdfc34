/* The VM state machine. Staff and owners set a VM's wanted state, and its agent reports the actual
 * one. These functions hold the rules for both, and do not touch the store. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum vm_order {
    VM_START,
    VM_STOP_BY_STAFF,
    VM_STOP_BY_OWNER,
    VM_STOP_WHEN_IDLE,
    VM_REVOKE,
};

struct vm_wanted {
    bool is_revoked;
    bool is_running;
    bool stopped_by_staff;
    bool stopped_by_security; /* or by an admin; then only those two roles can start it */
};

/* Applies the order to *wanted. False if there is nothing to do. */
bool vm_apply_order(struct vm_wanted *wanted, enum vm_order order, bool by_security);

/* The VM's `stop` after that order: "staff", "owner", "idle", or "" after a start. */
const char *vm_stop_name(enum vm_order order);

/* The VM's `who_can_start`: "owner", "helpdesk", "security", or "" if nobody needs to or can. */
const char *vm_who_can_start(const char *state, const char *stop, bool stopped_by_security);

/* The lease to keep on record after a sync, where 0 is endless. The record can only grow until the
 * agent confirms that it holds the granted lease, since it may still hold a longer one. */
int64_t vm_lease_on_record(int64_t recorded, int64_t granted, bool is_confirmed);

/* What the store knows of a VM. The texts are those of its columns. */
struct vm_facts {
    bool in_contact;
    const char *wanted;
    const char *actual;     /* as its agent last reported it */
    bool report_is_current; /* the agent had the current wanted state when it reported */
    const char
        *machine_aim; /* the state that the portal is bringing its Compute Engine machine to */
    int64_t machine_reached; /* when the machine got there; 0 if it has not */
    const char *machine_error;

    /* Only vm_difference reads the rest. */
    const char *state;
    const char *detail;
    const char *machine_status;
    int64_t last_seen;
    int64_t now;
};

/* True if Compute Engine could not start or stop the machine, and the agent has not done it either.
 */
bool vm_fails_at_google(const struct vm_facts *vm);

/* The state to show: "running", "stopped", "failed" or "unknown". */
const char *vm_actual(const struct vm_facts *vm);

/* Why the VM is not in its wanted state, or "" if it is. The result may be one of its texts. */
const char *vm_difference(const struct vm_facts *vm);
