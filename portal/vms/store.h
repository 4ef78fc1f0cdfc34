/* Sandbox VMs. What staff want of one and what its agent says of it are kept apart. Each change
 * that an agent must hear of raises the VM's version and notifies its id as a topic. */
#pragma once

#include "api/model/event.h"
#include "base/strlist.h"
#include "portal/dispatch/change.h"
#include "portal/dispatch/holders.h"

/* SQL: the VM's agent is in contact. It syncs at least every 10 s, and the stored time of that is
 * at most 15 s behind. */
#define VM_IS_HEARD "vms.state = 'active' AND vms.last_seen > now() - 25000"

/* SQL: its agent has confirmed the stop that is still wanted. */
#define VM_IS_STOPPED                                                                              \
    "wanted = 'stopped' AND actual = 'stopped' AND actual_version >= wanted_version"

struct new_vm {
    const char *id;
    const char *name;
    const char *user;
    const char *address;
    const char *token;
    int64_t token_expires;
    const char *egress; /* the organisation's level */
    bool ephemeral;
};

/* ERROR_CONFLICT if a VM that is not revoked has the name. */
bool store_add_vm(struct store *store, const struct actor *by, const struct new_vm *vm,
                  struct error *err);

/* The VM that waits to join with that token. Not finding one is no failure. */
bool store_find_joining_vm(struct store *store, const char *token, struct holder *vm,
                           struct error *err);

struct joined_vm {
    const char *kind;
    const char *account;
    const char *key_hash;
    int64_t cert_expires;
};

/* Spends the token. */
bool store_join_vm(struct store *store, const struct actor *by, const struct holder *vm,
                   const struct joined_vm *joined, struct error *err);

/* Fails unless the key is the one that the VM joined with. */
bool store_renew_vm(struct store *store, const struct actor *by, const struct holder *vm,
                    const char *key_hash, int64_t cert_expires, struct error *err);

/* The row's `stop` tells the three kinds of stop apart. That of staff outranks the other two. If it
 * was made by someone with the role security or admin, only those roles can lift it. */
store_change_fn store_start_vm, store_revoke_vm;
store_change_fn store_stop_vm, store_stop_own_vm, store_stop_idle_vm;

/* Puts a VM that was added at that time, in a period that the store has lost, on record as revoked.
 * Its key is not known, so it cannot return to service, but receipts can name it. */
bool store_add_lost_vm(struct store *store, const struct change *change, struct new_vm vm,
                       int64_t added, struct error *err);

/* For a VM that is out of service: whether programs may still run there, and its report that none
 * does. `spooled` counts the reports that it could not deliver with that. */
bool store_awaits_final_report(struct store *store, const struct holder *vm, bool *awaits,
                               struct error *err);
bool store_note_final_report(struct store *store, const struct holder *vm, int64_t spooled,
                             struct error *err);

/* Takes the reference to the detail, which must be an object. */
bool store_record_vm(struct store *store, const struct actor *by, enum event_type type,
                     const struct holder *vm, json_t *detail, struct error *err);

/* Has the agents of one VM, or of all of a person's, fetch their state again. */
bool store_alert_vm(struct store *store, const char *id, struct error *err);
bool store_alert_vms_of(struct store *store, const char *email, struct error *err);

/* What an agent says of itself on each sync. */
struct vm_contact {
    int64_t version;
    int64_t lease; /* the longest that it may hold once it is answered; 0 is endless */
    const char *actual;
    const char *detail;
    bool
        holds_lease; /* the agent confirms that it holds this lease, so any earlier one has ended */
};

bool store_note_vm_contact(struct store *store, const struct holder *vm,
                           const struct vm_contact *contact, struct error *err);

/* Notes how many reports the agent has yet to send. */
bool store_note_spooled(struct store *store, const struct holder *vm, int64_t spooled,
                        struct error *err);

/* The agent's whole state, but for what comes from the settings: {epoch, version, id, name, user,
 * wanted, life, devices, end_sessions, acked, policy}. That policy is only the VM's own part. */
json_t *store_vm_state(struct store *store, const struct holder *vm, struct error *err);

/* The part of that state which shows whether the agent has anything to fetch. */
struct vm_outline {
    int64_t version;
    int64_t idle_seconds; /* -1 if the VM has no limit of its own */
};

bool store_vm_outline(struct store *store, const struct holder *vm, struct vm_outline *outline,
                      struct error *err);

/* Sets *is_new unless the report with that number has been taken before, and counts it as taken. */
bool store_take_report(struct store *store, const struct holder *vm, int64_t seq, bool *is_new,
                       struct error *err);

/* Adds the ids of the person's VMs that are not revoked. */
bool store_vms_of(struct store *store, const char *email, struct strlist *ids, struct error *err);
