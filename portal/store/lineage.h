/* What ties a laptop to earlier records: its own, those with its serial, and blocked ones. */
#pragma once

#include "portal/store/enrollments.h"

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

/* Links a new record with the latest older one that has its serial. The laptop chose the serial,
 * so the link is for people to read, and grants nothing. */
bool store_link_device(struct store *store, const char *id, const char *serial, struct error *err);

bool store_last_sign_in(struct store *store, const char *id, int64_t *time, struct error *err);
bool store_note_clock_skew(struct store *store, const char *id, int64_t seconds, struct error *err);
