/* A backup holds the authorities of its day. Those that the lost portal dropped afterwards may have
 * been stolen, so the restored one must drop them too before it lets anyone in. */
#pragma once

#include "portal/host.h"

/* Adds the event to the list if it retired or replaced an authority. */
bool dropped_note(json_t *events, json_t *event);

/* In the host's transaction. Makes a retirement again where the backup has the successor, and adds
 * it to `made`. Sets *left, which the caller frees, to the fingerprint of a dropped authority that
 * the portal still trusts: one of the events', or else the one that `restore` names. Or to NULL. */
bool dropped_redo(struct host *host, const json_t *restore, const json_t *events, json_t *made,
                  char **left, struct error *err);

/* Fails, with the way on, while the portal trusts that authority. */
bool dropped_check(const struct host *host, const char *fingerprint, struct error *err);
