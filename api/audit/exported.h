/* Checking a JSON Lines export with nothing but the authority's certificate. */
#pragma once

#include "api/audit/walk.h"

/* The member of an export's first line that holds the checkpoint for all its lines. */
#define EXPORT_CHECKPOINT "checkpoint"

/* Receives each event, without its `hash`, until the first fault. A later fault, or a checkpoint
 * that does not fit, invalidates all that it received. */
struct observer {
    void (*see)(void *context, json_t *event, const char *hash);
    void *context;
};

/* Walks the file, or standard input for "-", and returns its checkpoint, which the caller owns.
 * Fails only if there is nothing to check against: faults are left in the walk. With no
 * `authorities` it checks the chain alone, and returns an empty object. */
json_t *exported_check(struct walk *walk, const char *path, const char *authorities,
                       struct observer observer, struct error *err);

/* Exports or archives, oldest first, that carry one chain on from a known event. They may overlap.
 */

struct series {
    int64_t seq; /* the last event so far; set it and `hash`, or `unanchored`, to begin */
    char *hash;
    bool unanchored;          /* it starts wherever the first file does */
    int64_t last;             /* optional: later events are left alone */
    struct observer observer; /* receives each new event once */
    bool signer_unknown;      /* set if that is why it failed */
};

/* Fails if the file was altered, leaves a gap or holds another history. What the observer received
 * from it must then not be used. With no `authorities` the file need not be signed. */
bool series_follow(struct series *series, const char *path, const char *authorities,
                   struct error *err);

void series_free(struct series *series);
