/* What the routes of laptops share with other features. */
#pragma once

#include "portal/dispatch/call.h"

/* Gives each of the devices its `receipt`, `not_known` and `other_records`. */
bool devices_add_receipts(const struct call *call, const json_t *devices, struct error *err);

/* Whether the caller is a laptop whose last-seen time or address is due to be written. */
bool devices_contact_is_due(const struct call *call);
bool devices_note_contact(struct call *call, struct error *err);
