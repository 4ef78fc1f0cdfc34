/* Importing a bill: open, stage pieces, close, and then settle until it is done. Each call is
 * short, and meant for a transaction of its own. Nothing counts before the last, and an import that
 * is left unfinished is swept away. api/model/upload.h makes the pieces and the summary. */
#pragma once

#include "portal/dispatch/change.h"

#include <jansson.h>

/* `files` is a list of names. The caller frees the id. */
char *importer_open(struct store *store, const struct actor *by, const json_t *files, bool dry_run,
                    struct error *err);
bool importer_stage(struct store *store, const char *id, const json_t *piece, struct error *err);
bool importer_close(struct store *store, const char *id, const json_t *summary, struct error *err);

/* Each does a few milliseconds of the work on the import that the change names, and returns
 * {"done": false, "percent": N, "waiting": for another import}, or at last the import's row with
 * "done": true. After ERROR_CONFLICT, commit: the import has been dropped. */
json_t *importer_settle(struct store *store, const struct change *change, struct error *err);
json_t *importer_undo(struct store *store, const struct change *change, struct error *err);
