/* What the routes of users share with other features. */
#pragma once

#include "portal/dispatch/call.h"

/* The normalised address of a user who exists and is active. The caller frees it. */
char *users_require(const struct call *call, const char *typed, struct error *err);
