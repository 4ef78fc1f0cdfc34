/* What a client remembers of a log that it has verified: the portal's checkpoint, and the hashes of
 * evenly spaced events before it, by which a rewrite is placed. */
#pragma once

#include "api/model/checkpoint.h"

/* Zero-initialised means that nothing is remembered. */
struct memory {
    json_t *checkpoint;
    int64_t stride;
    json_t *hashes; /* of the events stride, 2 * stride and so on; null if archived */
};

/* Where it is kept for the authority of a checkpoint that has been checked, or was kept for one of
 * the `retired` before it. The caller frees it. */
char *memory_usual_path(const json_t *checkpoint, const char *retired, struct error *err);

/* A file that does not exist is no failure. Call memory_free whatever the result. */
bool memory_load(struct memory *memory, const char *path, const struct signers *signers,
                 struct error *err);

/* NULL unless that event's hash is remembered. */
const char *memory_hash(const struct memory *memory, int64_t seq);

/* Starts a memory that will end at the checkpoint. Then show it the events, in order. */
struct memory memory_begin(json_t *checkpoint);
void memory_note(struct memory *memory, int64_t seq, const char *hash);

bool memory_save(const struct memory *memory, const char *path, struct error *err);

/* Renames the file, so that it counts no more but is still evidence. The caller frees the new
 * name. */
char *memory_set_aside(const char *path, struct error *err);

void memory_free(struct memory *memory);
