/* Every command, and finding one in a line of words. */
#pragma once

#include "tui/command/command.h"

/* Each feature's table of commands. The tables and this list end with NULL. See tui/features.c. */
extern const struct command *const *const command_tables[];

/* The rows of all those tables, in order, ended by NULL. */
const struct command *const *commands_all(void);

/* NULL if there is none. */
const struct command *command_named(const char *name);

/* Adds the options of every command. */
void commands_add_options(struct option_set *set);

/* Finds the command that the first words name, and takes those words out of the list. */
const struct command *command_take(struct strlist *words, struct error *err);

/* The command that the first words name, or NULL; *length is set to how many words that took. */
const struct command *command_find(const struct strlist *words, size_t *length);
