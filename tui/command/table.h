/* Every command, and finding one in a line of words. */
#pragma once

#include "tui/command/command.h"

extern const struct command commands[];
extern const size_t command_count;

/* NULL if there is none. */
const struct command *command_named(const char *name);

/* Adds the options of every command. */
void commands_add_options(struct option_set *set);

/* Finds the command that the first words name, and takes those words out of the list. */
const struct command *command_take(struct strlist *words, struct error *err);

/* The command that the first words name, or NULL; *length is set to how many words that took. */
const struct command *command_find(const struct strlist *words, size_t *length);
