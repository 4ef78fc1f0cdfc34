/* All that the portal knows about how one person connects. */
#pragma once

#include "base/json.h"
#include "portal/diagnosis/try_store.h"
#include "portal/google/provision_store.h"
#include "portal/portal.h"
#include "portal/users/store.h"

/* A row is NULL where there is none. */
struct facts {
    const struct portal *portal;
    const char *email;
    int64_t now;

    json_t *condition; /* of the portal, as from conditions_first_blocking */
    json_t *user;
    enum invite_state invite; /* the latest */
    json_t *devices;
    json_t *device;         /* the one of those that the chain is walked for */
    json_t *attempt;        /* an unfinished enrollment that they are more likely calling about */
    json_t *passed_attempt; /* or one that a working laptop has been heard from since */
    struct try tries[TRY_COUNT];
    struct provision provision;
    json_t *vm;
    char *budget;    /* the spent one that blocks their model calls */
    json_t *session; /* that the latest SSH certificate opened */
};

#define AUTO_FACTS AUTO(facts_free)

/* Set the first three members. Call facts_free whatever the result. */
bool facts_gather(struct facts *facts, struct store *store, const char *laptop, struct error *err);
void facts_free(struct facts *facts);
