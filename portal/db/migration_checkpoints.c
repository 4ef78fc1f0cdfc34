/* The signed checkpoints of the audit log, by the event that each ends at. */
#include "portal/db/migrations.h"

#include <stddef.h>

const char *const migration_checkpoints[] = {
    "CREATE TABLE checkpoints (seq INTEGER PRIMARY KEY, body TEXT NOT NULL) STRICT",
    NULL,
};
