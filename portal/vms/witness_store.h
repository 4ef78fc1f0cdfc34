/* VMs as witnesses. Each VM keeps a statement of all that the portal forbids there, tied to the
 * audit log's latest event. A store that lacks that event has lost part of its past, to a restore
 * or to a rollback of its disk, and applies the statement again. Signing is the caller's job. */
#pragma once

#include "base/json.h"
#include "portal/dispatch/holders.h"

/* The statement for that VM as of now. The caller owns it. */
json_t *store_witness_statement(struct store *store, const struct holder *vm, struct error *err);

/* Sets *is_lost if the statement is this VM's, comes from a past that the store lacks, and has not
 * been applied yet. It only reads, and need not trust the statement. */
bool store_statement_is_lost(struct store *store, const struct holder *vm, const json_t *statement,
                             bool *is_lost, struct error *err);

/* Takes away again whatever a lost statement forbids, and raises the alert. It grants nothing. */
bool store_apply_statement(struct store *store, const json_t *statement, int64_t lease,
                           struct error *err);

/* For a VM that remembers being revoked, which the store does not. */
bool store_revoke_vm_again(struct store *store, const struct holder *vm, int64_t lease,
                           struct error *err);
