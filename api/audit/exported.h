/* Checking a JSON Lines export with nothing but the authority's certificate. */
#pragma once

#include "api/audit/walk.h"

/* The member of an export's first line that holds the checkpoint for all its lines. */
#define EXPORT_CHECKPOINT "checkpoint"

/* Is shown each event, without its `hash`, until the first fault. A later fault, or a checkpoint
 * that does not fit, discredits all that it was shown. */
struct onlooker {
    void (*see)(void *context, json_t *event, const char *hash);
    void *context;
};

/* Walks the file, or standard input for "-", and returns its checkpoint, which the caller owns.
 * Fails only if there is nothing to check against: faults are left in the walk. With no
 * `authorities` it checks the chain alone, and returns an empty object. */
json_t *exported_check(struct walk *walk, const char *path, const char *authorities,
                       struct onlooker onlooker, struct error *err);
