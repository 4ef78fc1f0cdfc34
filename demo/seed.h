#pragma once

#include "demo/organisation.h"
#include "portal/portal.h"

/* Writes the organisation and at least that many events into a new portal that nobody serves yet.
 * Fails with ERROR_CANCELLED once a stop is requested. After any failure the store is unusable. */
bool seed_portal(const struct portal *portal, const struct organisation *organisation,
                 size_t events, bool show_progress, int64_t *last_seq, struct error *err);
