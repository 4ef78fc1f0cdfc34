/* What monitoring asks of the store. */
#pragma once

#include "portal/db/store.h"

/* Fails if the store's file has been removed or replaced, which no read or write would notice. */
bool store_check_in_place(struct store *store, struct error *err);

/* Changes one row, so that the commit has to reach the disk. It checks the file's place too. */
bool store_try_writing(struct store *store, struct error *err);

/* Reads that row, and the latest event. */
bool store_try_reading(struct store *store, struct error *err);

struct vitals {
    int64_t last_admin_expires; /* 0 with no admin */
    int64_t provisioning;
};

bool store_vitals(struct store *store, struct vitals *vitals, struct error *err);
