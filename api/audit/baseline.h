/* A baseline is what a client saves after verifying a log: the portal's checkpoint, and the hashes
 * of evenly spaced events before it. A later check uses those to locate a rewrite. */
#pragma once

#include "api/model/checkpoint.h"

/* Zero-initialised means that there is no baseline. */
struct baseline {
    json_t *checkpoint;
    int64_t stride;
    json_t *hashes; /* of the events stride, 2 * stride and so on; null if archived */
};

/* The baseline's path for the authority that signed the checkpoint, which must have been verified.
 * A baseline that was saved under one of the `retired` authorities is found too. The caller frees
 * it. */
char *baseline_usual_path(const json_t *checkpoint, const char *retired, struct error *err);

/* A file that does not exist is no failure. Call baseline_free whatever the result. */
bool baseline_load(struct baseline *baseline, const char *path, const struct signers *signers,
                   struct error *err);

/* NULL unless that event's hash is remembered. */
const char *baseline_hash(const struct baseline *baseline, int64_t seq);

/* Starts a baseline that will end at the checkpoint. Then pass each event to baseline_note, in
 * order. */
struct baseline baseline_begin(json_t *checkpoint);
void baseline_note(struct baseline *baseline, int64_t seq, const char *hash);

bool baseline_save(const struct baseline *baseline, const char *path, struct error *err);

/* Renames the file, so that it is no longer used but remains as evidence. The caller frees the new
 * name. */
char *baseline_set_aside(const char *path, struct error *err);

void baseline_free(struct baseline *baseline);
