/* The status of each part of the work with Google, and how far its billing and logs have been read.
 */
#pragma once

#include "portal/db/store.h"
#include "portal/google/settings.h"

#include <jansson.h>

enum source {
    GOOGLE_PROVISIONING,
    GOOGLE_COMPUTE,
    GOOGLE_BILLING,
    GOOGLE_LOGS,
    GOOGLE_SOURCES,
};

const char *source_title(enum source source);
bool source_is_on(const struct google_settings *settings, enum source source);

/* Rows of sources_resource, for those that are on. The caller owns the list. */
json_t *store_sources(struct store *store, const struct google_settings *settings,
                      struct error *err);

/* The rest is for billing and logs. `fault` is NULL if nothing went wrong; a pull may have got
 * somewhere all the same. */
bool store_note_pull(struct store *store, enum source source, bool succeeded,
                     const struct error *fault, struct error *err);
/* An object of the pull's own, which the caller owns: how far it has come. */
json_t *store_pull_place(struct store *store, enum source source, struct error *err);
bool store_set_pull_place(struct store *store, enum source source, const json_t *place,
                          struct error *err);

/* Sets *is_new unless the call has been taken before, and counts it as taken. */
bool store_take_model_call(struct store *store, const char *id, bool *is_new, struct error *err);
/* Adds whoever had the project on that billing day, if anyone did. */
bool store_project_owner(struct store *store, const char *project, int day, struct strlist *owner,
                         struct error *err);
/* Adds the project of the newest user who has one. */
bool store_latest_project(struct store *store, struct strlist *project, struct error *err);

/* A list, which the caller owns, of {resource, through, refused}: for that resource or, with NULL,
 * for each person's project. Those that can be read come first, in order of `through`, which is 0
 * for a new one. Then come the refused, the one that has waited longest first. */
json_t *store_log_cursors(struct store *store, const char *resource, struct error *err);
/* Each takes a list of resources' names. A refused one keeps its place, or else starts at `from`.
 */
bool store_advance_log_cursors(struct store *store, const json_t *resources, int64_t through,
                               struct error *err);
bool store_refuse_log_cursors(struct store *store, const json_t *resources, int64_t from,
                              struct error *err);
