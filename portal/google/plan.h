/* The plan for provisioning a person, and its progress, as the API shows them. */
#pragma once

#include "portal/google/provision_store.h"
#include "portal/settings.h"

/* The last two are "" unless something is to be adopted. */
struct provision_request {
    const char *email;
    const char *project;
    const char *instance; /* NAME, or ZONE/NAME */
};

/* Makes `provision`, as it was found, a run that is about to start. One that is running stays as
 * it is. It writes nothing and calls nobody. */
bool plan_provision(struct store *store, const struct settings *settings,
                    const struct provision_request *asked, struct provision *provision,
                    struct error *err);
/* docs/openapi.yaml describes the result, which the caller owns. */
json_t *plan_describe(const struct settings *settings, const struct provision *provision);
