/* The commands of Google Cloud. */
#pragma once

#include "tui/command/command.h"

extern const struct option_spec option_instance, option_no_wait;

void run_users_provision(struct invocation *invocation);
void run_audit_import(struct invocation *invocation);
void run_google_status(struct invocation *invocation);
