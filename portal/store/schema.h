/* The store's format, as the migrations that build it. Its version is SQLite's user_version. */
#pragma once

#include "portal/store/store.h"

/* Refuses, without writing to it, a file that is no portal store or is from a newer portal. */
bool schema_check(struct store *store, struct error *err);

/* Applies each migration that the store lacks, in a transaction of its own. */
bool schema_migrate(struct store *store, struct error *err);
