/* The command line: --help, and running one command. Results go to standard output, and all else
 * to standard error. */
#pragma once

#include "tui/command/command.h"

/* For one command, or with NULL for all. */
void help_print(const struct command *command);

/* Takes over the arguments, whose words are the command's operands. */
bool cli_run(const struct command *command, struct arguments *arguments, struct error *err);

/* `completion`, which prints the scripts for bash and zsh and answers their questions. */
extern const struct command completion_command;
