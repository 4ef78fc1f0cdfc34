/* An import of many changes to people. Its rows are checked and staged in pieces, and one small
 * commit accepts them all. The portal then applies them a few at a time, and resumes after a
 * restart, so that no other change waits behind a long transaction. */
#pragma once

#include "base/json.h"
#include "portal/db/store.h"

/* The topic that is notified when an import has advanced, and so may have more to do. */
#define PEOPLE_IMPORT_TOPIC "people import"

struct new_people_import {
    const char *id;
    const char *file;
    const char *reason; /* for its suspensions */
    int64_t total;
};

/* Only the person who started an import can see it. Anyone else gets ERROR_NOT_FOUND. */
bool store_start_people_import(struct store *store, const struct actor *by,
                               const struct new_people_import *import, struct error *err);

/* Each row is {email, suspend: true}, or {email} with any of name, team and project, all checked
 * already. Staging a position again replaces its row. */
bool store_stage_people(struct store *store, const struct actor *by, const char *id, int64_t from,
                        const json_t *rows, struct error *err);

/* Fails unless every row is staged. Accepting twice changes nothing. */
bool store_accept_people_import(struct store *store, const struct actor *by, const char *id,
                                struct error *err);

/* Carries out the next few rows of the oldest accepted import, if there is one. */
bool store_advance_people_import(struct store *store, int64_t lease, struct error *err);

/* {id, status, file, reason, actor, address, total, done, spared} */
json_t *store_people_import(struct store *store, const struct actor *by, const char *id,
                            struct error *err);
