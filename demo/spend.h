/* What the organisation spends on models. */
#pragma once

#include "demo/behaviours.h"
#include "portal/db/store.h"

/* Each person's own Google Cloud project. The caller frees it. */
char *project_of(const struct person *person);

/* Imports three months of bills, and adds the estimates since then and some budgets. The store is
 * in a transaction. */
bool spend_seed(struct store *store, const struct organisation *organisation, struct error *err);

/* A behaviour: a few people make model calls. */
void spend_some(struct world *world);
