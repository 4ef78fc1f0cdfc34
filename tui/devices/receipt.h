/* The receipt of a revoke or hold: what is certain, VM by VM, and what is not. It is meant to be
 * pasted into a ticket, so its times are UTC and it stands on its own. */
#pragma once

#include "tui/command/change.h"

/* Says nothing more than the summary if no VM or staff certificate is concerned. */
extern const struct aftermath receipt_of_change;

extern const struct option_spec option_alone;

/* "Older record" or "Newer record", for one of the device's `other_records`. */
const char *record_age(const json_t *other, const json_t *device);
