/* The conditions of the portal itself, such as a full disk. The Overview, `doctor` and
 * `users diagnose` all report from one table, so a further condition is a check and a row in
 * conditions.c. */
#pragma once

#include "base/json.h"
#include "portal/db/store.h"
#include "portal/portal.h"

enum condition_status {
    CONDITION_OK,
    CONDITION_WARNING, /* someone should act, but everything still works */
    CONDITION_FAILED,
    CONDITION_UNKNOWN, /* it could not be checked, and the detail says why */
    CONDITION_UNUSED,  /* it concerns something that is not set up, and is left out */
};

struct condition {
    const struct portal *portal;
    struct store *store;
    struct buf detail; /* what was found, as a clause: lower case, no full stop */
    struct buf fix;    /* what to do about it, in sentences; empty if all is well */
};

/* Runs on a reader at each refresh of the Overview, so it must be quick. */
typedef enum condition_status condition_check(struct condition *condition);

/* For a check whose question failed. Returns CONDITION_UNKNOWN. */
enum condition_status condition_unknown(struct condition *condition, const struct error *why);

/* {name, title, status, detail, fix} for each condition that these roles may see. The caller owns
 * the list. */
json_t *conditions_for_roles(const struct portal *portal, struct store *store, struct roles roles);

/* The first condition that keeps everyone from connecting, in the same form and with `cause`, the
 * name that a diagnosis gives it. Failing that, one that might do so and is unknown, without
 * `cause`. Otherwise NULL. The caller owns the result. */
json_t *conditions_first_blocking(const struct portal *portal, struct store *store);

/* Adds the name of every condition, and every cause that one may give a diagnosis. */
void conditions_list_names(struct strlist *names, struct strlist *causes);
