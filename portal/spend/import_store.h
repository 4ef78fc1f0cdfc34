/* Imports of bills, as they came. portal/spend/importer.h is the way in. */
#pragma once

#include "api/model/charge.h"
#include "base/clock.h"
#include "portal/db/store.h"

enum import_state {
    IMPORT_STAGING,
    IMPORT_CLOSED, /* all its rows are there, but do not count yet */
    IMPORT_APPLIED,
    IMPORT_UNDONE,
    IMPORT_DROPPED, /* a dry run that is over, or one that was refused or abandoned */
};

struct import {
    const char *id;
    int64_t rowid;
    enum import_state state;
    bool dry_run;
    int64_t rows, bundles;
};

bool store_open_import(struct store *store, const struct actor *by, const char *id,
                       const json_t *files, bool dry_run, struct error *err);

/* ERROR_NOT_FOUND if there is none. The id must outlive the result. */
bool store_find_import(struct store *store, const char *id, struct import *import,
                       struct error *err);

/* Writes down its state and counts, and that it is being worked on. */
bool store_save_import(struct store *store, const struct import *import, struct error *err);

/* Rows of spend_imports_resource, newest first: the one with that id, or with NULL all that were
 * ever applied. */
json_t *store_list_imports(struct store *store, const char *id, struct error *err);

/* The unit that sums are worked out for. */
struct group {
    int month;
    const char *currency, *project;
};

struct bundle {
    struct group group;
    int64_t part;
    const char *account;
    const char *charges;

    /* When it is read back. */
    int64_t import;
    int64_t imported;
    enum source_kind kind;
    struct period span; /* zeroes if its import was closed without one for it */
};

/* Both leave the import's counts to the caller. A span takes the bundle's kind and span. */
bool store_add_bundle(struct store *store, const struct import *import, const struct bundle *bundle,
                      struct error *err);
bool store_add_span(struct store *store, const struct import *import, const struct bundle *bundle,
                    decimal rate, struct error *err);

/* Gives an invoice an empty bundle for each project that it no longer names. */
bool store_pad_invoices(struct store *store, struct import *import, struct error *err);

/* The group's bundles from the imports in force and from this one, in the order that they apply. */
bool store_each_bundle(struct store *store, const struct import *import, struct group group,
                       bool (*visit)(void *context, const struct bundle *bundle, struct error *err),
                       void *context, struct error *err);

/* A service, SKU and location have one number. Reading adds the three texts. */
bool store_number_item(struct store *store, const char *const texts[3], int32_t *item,
                       struct error *err);
bool store_read_item(struct store *store, int32_t item, struct strlist *texts, struct error *err);

/* Whether anything is left by imports that never took effect, and removing a little of it. */
bool store_has_dropped_imports(struct store *store, bool *any, struct error *err);
bool store_sweep_imports(struct store *store, struct error *err);
