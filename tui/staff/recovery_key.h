/* Proving that one holds the key that opens the portal's backups. */
#pragma once

#include "tui/command/command.h"

void run_recovery_key_prove(struct invocation *invocation);
