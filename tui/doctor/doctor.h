/* Checking the set-up of this machine, and the portal's own conditions. */
#pragma once

#include "tui/command/command.h"

extern const struct command doctor_command;
