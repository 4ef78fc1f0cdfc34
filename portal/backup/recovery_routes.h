/* Proving that someone holds the recovery key. */
#pragma once

#include "portal/dispatch/call.h"

route_handler recovery_key_prove;
