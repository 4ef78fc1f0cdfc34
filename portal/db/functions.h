/* The functions that the store's SQL may call beside SQLite's own. */
#pragma once

#include "portal/db/store.h"

void functions_add(struct store *store);
