/* A cell's record on disk. A crash of the machine ends the processes too, so none is synced. */
#pragma once

#include "agent/process/group.h"

/* What tells this boot of the machine from others, or NULL. The caller frees it. */
char *record_boot(struct error *err);

bool record_write(const struct cell *cell, struct error *err);

/* Fills in a blank cell that has its id. It stays blank if its processes cannot be running. */
bool record_read(struct cell *cell, struct error *err);

void record_remove(const struct cell *cell);
