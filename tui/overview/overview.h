/* The Overview screen, and the search through everything. */
#pragma once

#include "tui/command/command.h"
#include "tui/command/screen.h"

extern const struct command *const overview_commands[];
extern const struct screen overview_screen, search_screen;

/* Takes the whole reply. */
describe_fn describe_overview;
