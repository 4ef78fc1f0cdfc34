/* The console on a throw-away portal. */
#pragma once

#include "tui/command/command.h"

extern const struct command demo_command;
