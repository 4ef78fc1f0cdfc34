/* What each VM did about a revoke or hold. Only the VM's own report makes a line `confirmed`. */
#pragma once

#include "portal/store/holders.h"

/* Raises the device's cut counter, which tells the agents to end all that it ever started, and
 * opens a line for each VM that it could have reached. */
bool store_order_cut(struct store *store, const struct holder *device, int64_t lease,
                     struct error *err);

struct cut_report {
    int64_t cuts;
    int64_t sessions;
    int64_t processes;
};

bool store_confirm_cut(struct store *store, const struct holder *vm, const struct holder *device,
                       const struct cut_report *report, struct error *err);

/* Sets *awaits if the VM has yet to confirm a cut, the end of a session or any other order. */
bool store_awaits_word_of(struct store *store, const struct holder *vm, bool *awaits,
                          struct error *err);

/* The lines of the device's latest cut, as a list of receipts_resource rows. */
json_t *store_receipt(struct store *store, const char *device_id, struct error *err);
