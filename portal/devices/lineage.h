/* What ties a laptop to earlier records: its own, those with its serial, and blocked ones. */
#pragma once

#include "portal/enrollment/store.h"

/* Sets *why, which the caller frees, if a sign-in alone must not enroll this laptop; else NULL.
 * `kept` is the record that it would keep, or "".
 *
 * A thief may have the browser's saved password as well as its session, so no approval clears a
 * person: it clears one laptop, which from then on is known by its key. */
bool store_why_approval(struct store *store, const struct enrollment *attempt, const char *kept,
                        char **why, struct error *err);

/* Notes on the device that the attempt has just enrolled it. */
bool store_note_sign_in(struct store *store, const struct enrollment *attempt, const char *id,
                        struct error *err);

/* Links a new record with the latest older one that has its serial or, if there is none, with the
 * one whose key it showed. The laptop chose the serial, so the link grants nothing. */
bool store_link_device(struct store *store, const char *id, const struct enrollment *attempt,
                       struct error *err);

/* Which of the records that are linked with a device, however indirectly, are meant. */
enum linked_records {
    LINKED_ALL,
    /* The same owner's records, except those enrolled after the device was blocked, since whoever
     * let those in knew of the block. Another person's laptop may only be claiming the same serial.
     */
    LINKED_TO_BLOCK,
    LINKED_TO_RELEASE, /* those that were held together with it */
};

/* `devices` is a JSON list of ids. Adds the ids of those linked records that are not in it. */
bool store_linked_records(struct store *store, const json_t *devices, enum linked_records which,
                          struct strlist *ids, struct error *err);

bool store_last_sign_in(struct store *store, const char *id, int64_t *time, struct error *err);
bool store_note_clock_skew(struct store *store, const char *id, int64_t seconds, struct error *err);
