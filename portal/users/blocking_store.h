/* Taking away all of a person's access at once, and giving it back. A change's id is their email.
 */
#pragma once

#include "portal/dispatch/change.h"

/* The reason on those holds. */
#define HELD_WITH_OWNER "owner suspended"

/* Holds their laptops, revokes their staff certificates, and voids their invites and attempts. */
store_change_fn store_suspend_user;
/* The same, but their laptops are revoked and their VMs stopped. Every record stays. */
store_change_fn store_offboard_user;
/* Releases the holds that the suspension made, and no others. What was revoked stays so. */
store_change_fn store_restore_user;

/* Adds the ids of the laptops that were blocked when the person was, or since. */
bool store_devices_blocked_with(struct store *store, const char *email, struct strlist *ids,
                                struct error *err);
