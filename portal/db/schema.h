/* The store's format, as the migrations that build it. Its version is SQLite's user_version. */
#pragma once

#include "portal/db/store.h"

#define APPLICATION_ID 0x53425850 /* "SBXP" */

/* The newest that this program knows. */
int64_t schema_format(void);

/* Refuses, without writing to it, a file that is no portal store or is from a newer portal. */
bool schema_check(struct store *store, struct error *err);

/* Applies each migration that the store lacks, in a transaction of its own. */
bool schema_migrate(struct store *store, struct error *err);
