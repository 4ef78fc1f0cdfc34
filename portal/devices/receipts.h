/* What each VM did about a revoke or hold. Only the VM's own report makes a line `confirmed`. */
#pragma once

#include "portal/dispatch/holders.h"

/* SQL: what to add to a receipt's times to convert them to today's clock. A reboot hides how much
 * time has passed, so a wait that was not seen to end before it is counted again from the boot. */
#define RECEIPT_SHIFT                                                                              \
    "iif(boot = boot(), clock_jump(boot, booted), iif(deadline, booted() - receipts.started, 0))"
#define RECEIPT_IS_OVERDUE "now() >= deadline + " RECEIPT_SHIFT

/* Raises the device's cut counter, which tells the agents to end all that it ever started, and
 * opens a line for each VM that it could have reached. `lease` is the one that the portal grants.
 * Any process but the serving portal must pass 0, which promises no time: see db/lease_fence.h. */
bool store_order_cut(struct store *store, const struct holder *device, int64_t lease,
                     struct error *err);

/* Adds a line for a VM that was missing from the store to the receipts of its owner's laptops that
 * are held, or were revoked after `added`. */
bool store_add_vm_to_receipts(struct store *store, const struct holder *vm, int64_t added,
                              struct error *err);

/* Writes down which waits have run out, so that this is still known after a reboot. */
bool store_note_overdue_cuts(struct store *store, struct error *err);

/* For when the VM has reported that nothing is left of its sandbox. With `is_final`, it will send
 * no report of single cuts either, so the lines that wait for it become `stopped`. */
bool store_note_sandbox_ended(struct store *store, const struct holder *vm, bool is_final,
                              struct error *err);

struct cut_report {
    int64_t cuts;
    int64_t sessions;
    int64_t processes;
    int64_t others; /* sessions of other laptops that still have programs; -1 if not said */
};

bool store_confirm_cut(struct store *store, const struct holder *vm, const struct holder *device,
                       const struct cut_report *report, struct error *err);

/* Sets *awaits if the VM has yet to confirm a cut, the end of a session or any other order, or if
 * `lease` is longer than the one on record for it. */
bool store_awaits_confirmation(struct store *store, const struct holder *vm, int64_t lease,
                               bool *awaits, struct error *err);

/* Gives a row of devices_resource the `receipt` of its latest cut, as a list of receipts_resource
 * rows, and the gaps in that as `not_known`. */
bool store_add_receipt(struct store *store, json_t *device, struct error *err);
