/* A change that staff make to one row, such as a revoke or a stop. */
#pragma once

#include "portal/db/store.h"

struct change {
    const struct actor *by;
    const char *id;
    const char *reason; /* may be "" */
    int64_t lease;      /* that the portal grants now; 0 if it is off */
    bool compromised;   /* go on even if that leaves no admin */
};

/* Makes the change and records it. Making it twice succeeds with *changed false, and keeps the
 * first reason. */
typedef bool store_change_fn(struct store *store, const struct change *change, bool *changed,
                             struct error *err);

/* A new object for the event's detail, with the reason if there is one. */
static inline json_t *change_detail(const struct change *change)
{
    json_t *detail = json_object();
    json_set_nonempty(detail, "reason", change->reason);
    return detail;
}
