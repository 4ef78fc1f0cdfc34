/* The features that make up sandbox-portal. */
#pragma once

#include "portal/dispatch/features.h"

extern const struct features portal_features;
