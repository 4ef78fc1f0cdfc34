/* Reading the rows that `audit verify` compares with the audit log. */
#pragma once

#include "api/model/audited.h"
#include "base/json.h"
#include "portal/db/store.h"

/* {"rows": [...], "next": a row id or null, "seq": the latest event}, all from one snapshot. It has
 * the rows whose row id is at least `from`, in that order, so new rows always come last. The
 * caller owns the result. */
json_t *store_audited_rows(struct store *store, enum audited_kind kind, int64_t from,
                           struct error *err);
