/* The store's rows, for `audit verify` to compare with the audit log. */
#pragma once

#include "portal/dispatch/call.h"

route_handler audited_rows;
