/* How each part of the work with Google stands. */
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
