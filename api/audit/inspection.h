/* Checking a portal's whole log: the chain, the portal's checkpoints, and what was seen before. */
#pragma once

#include "api/audit/baseline.h"
#include "api/audit/comparison.h"
#include "api/audit/walk.h"

struct inspection {
    struct walk walk;
    char *authorities; /* the signers, as PEM */
    struct signers signers;
    json_t *last_kept;
    struct baseline before;
    struct baseline after; /* its checkpoint is where the inspection ends */
    struct witness portal;
    struct witness client;
    int64_t signed_count; /* kept checkpoints with a good signature */
    int64_t signed_since; /* the time of the first */
    int64_t unknown_count;
    json_t *anchor;            /* NULL unless old events are archived */
    json_t *archiving;         /* the latest event that records that */
    int64_t archives_from;     /* the first event that was checked in an archive, or 0 */
    json_t *restoring;         /* the latest event that records a restore */
    bool has_rows;             /* the portal serves GET /v1/audit/rows */
    struct expected *expected; /* set by the caller: it is given each sound event */
};

/* Takes the reply of GET /v1/audit/checkpoint. Load `before` next, if there is a baseline. Call
 * inspection_free whatever the result. */
bool inspection_begin(struct inspection *inspection, const char *authorities, const json_t *reply,
                      struct error *err);

/* Call this next, with the paths of the available archives, oldest first. Fails unless they lead,
 * with no gap, to where the portal's log starts. */
bool inspection_start(struct inspection *inspection, const struct strlist *archives,
                      struct error *err);

/* Takes the links of GET /v1/audit/chain. False once no more are wanted. */
bool inspection_take(struct inspection *inspection, const json_t *links);

void inspection_end(struct inspection *inspection);
void inspection_free(struct inspection *inspection);
