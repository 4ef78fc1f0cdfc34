/* What the agent must not forget: reports that the portal has yet to store, the sessions that are
 * open, the cuts that are done, and usage. They share one file, so that they change together. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* The caller sets `added` and `context`. */
struct spool {
    char *path;
    int64_t last_seq;
    json_t *reports;
    json_t *sessions;   /* the latest report of each open one, by id */
    json_t *cuts;       /* the count that has been handled, by device */
    char *epoch;        /* of the portal's store, to which those counts belong */
    int64_t witnessed;  /* the portal's latest rollback, which also voids the counts */
    json_t *statement;  /* the portal's latest signed one; see agent/portal/witness.h */
    json_t *blocks;     /* the latest block of each device: {stamp, status} */
    json_t *usage;      /* sums of model calls that are not yet reported */
    json_t *calls_seen; /* the ids of the latest calls */
    int64_t urgent_seq; /* of the latest report that must be sent without waiting */
    bool unsaved;
    void (*added)(void *context);
    void *context;
};

/* The sessions that a crashed agent left open are reported closed at the first acknowledgement. */
bool spool_open(struct spool *spool, const char *agent_folder, struct error *err);
void spool_close(struct spool *spool);

/* Both take the reference, and give the report its seq. */
void spool_add(struct spool *spool, json_t *report);
void spool_add_session(struct spool *spool, json_t *report);

/* Adds to a number in a report. */
void report_add_to(json_t *report, const char *key, int64_t more);

void spool_set_cuts(struct spool *spool, const char *device, int64_t cuts);

/* Call it before sending reports, so that no seq is ever used twice. */
bool spool_save(struct spool *spool, struct error *err);

/* The oldest reports, as many as one request may carry. The caller owns the array. */
json_t *spool_batch(const struct spool *spool);

/* Drops the reports up to that seq. */
void spool_acknowledge(struct spool *spool, int64_t acked);
