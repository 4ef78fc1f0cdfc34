/* The steps of replacing the authorities. Each writes its files first and then takes effect by one
 * commit, with its event, in the caller's transaction. A serving portal follows the store. */
#pragma once

#include "portal/db/store.h"
#include "portal/portal.h"

/* What the new X.509 authority is to be. */
struct successor {
    const char *chain; /* for a subordinate; NULL for one that signs itself */
    bool self_signed;  /* must be said where the present one is a subordinate */
};

/* Writes the generation that a new portal starts with. */
bool rotation_create_first(const struct portal *portal, const char *chain, struct error *err);

/* Starts an overlap. */
bool rotation_begin(const struct portal *portal, struct store *store, const struct actor *by,
                    struct successor successor, struct error *err);

struct retirement {
    const char *fingerprint; /* of the authority that is meant */
    int64_t most_locked_out; /* it fails if more holders than this have not moved */
    const char *reason;
};

/* Ends the overlap. */
bool rotation_retire(const struct portal *portal, struct store *store, const struct actor *by,
                     const struct retirement *retirement, struct error *err);

/* Retires every authority and starts a new one with no overlap. Write access to the portal's folder
 * is the only authorization. It commits by itself. The portal may be serving. */
bool rotation_replace(const struct portal *portal, struct successor successor, struct error *err);

/* Brings the portal's keys to where the store stands. For one thread at a time. */
bool rotation_follow(const struct portal *portal, struct store *store, struct error *err);
