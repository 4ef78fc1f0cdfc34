/* Format 14: what a receipt cannot vouch for, and how many reports each VM has yet to send. */
#include "portal/store/migrations.h"

#include <stddef.h>

const char *const migration_14[] = {
    "ALTER TABLE receipts ADD COLUMN gaps TEXT NOT NULL DEFAULT '[]'",
    "ALTER TABLE vms ADD COLUMN spooled INTEGER NOT NULL DEFAULT 0",
    NULL,
};
