/* --help, written from the command table. */
#pragma once

#include "tui/command/command.h"

/* For one command, or with NULL for all. */
void help_print(const struct command *command);
