/* What a sandbox of each kind sees, as a command line for bubblewrap. */
#pragma once

#include "agent/sandbox/account.h"
#include "agent/sandbox/lookup.h"
#include "base/strlist.h"

#define ADD_WORDS(list, ...) walls_add_words(list, (const char *const[]){__VA_ARGS__, NULL})

void walls_add_words(struct strlist *argv, const char *const *words);

/* Makes what the walls need in the agent's folder, and brings it up to date. */
bool walls_prepare(const struct agent_settings *settings, struct error *err);

/* Adds bwrap and its options; more options and a command may follow. */
void walls_build(struct strlist *argv, const struct agent_settings *settings,
                 const struct account *account, const struct programs *programs);
