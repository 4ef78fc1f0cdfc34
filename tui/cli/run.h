/* Running one command from the shell: results on standard output, all else on standard error. */
#pragma once

#include "tui/command/command.h"

/* Takes over the arguments, whose words are the command's operands. */
bool shell_run(const struct command *command, struct arguments *arguments, struct error *err);
