#pragma once

#include "portal/dispatch/call.h"

/* Takes each of the calling VM's reports once, however often it is sent. */
bool reports_take(struct call *call, const json_t *reports, struct error *err);

/* A number that an agent gave, or 0 for any that is not positive. */
int64_t report_amount(const json_t *report, const char *key);
