/* What commands say when a reply has `archived` or `pruned`: old rows have left the portal. */
#pragma once

#include "tui/command/command.h"

/* A sentence, or NULL if the reply lacks that member. The caller frees it. */
char *archived_notice(const json_t *reply);

/* The same for a list whose reply has `pruned`: some of its rows have been deleted. */
char *pruned_notice(const struct resource *resource, const json_t *reply);

/* For a command that has read the log up to `seq`: fails it if the next event has just gone. */
bool stop_if_archived(struct invocation *invocation, const json_t *reply, int64_t seq);
