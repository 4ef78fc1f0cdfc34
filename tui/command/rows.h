/* Listing, showing and saving the rows of any resource. */
#pragma once

#include "tui/command/command.h"

extern const struct option_spec option_sort, option_limit, option_file, option_since;

/* What follows the summary in the row of a `list` command. */
#define LIST_OF(of)                                                                                \
    run_list, TAKES_FILTER, &(of), .traits = COMMAND_OPENS_LIST,                                   \
                                   .options = OPTIONS(&option_sort, &option_limit, &option_file)

void run_list(struct invocation *invocation);
/* The operand is the row's key. */
void run_show(struct invocation *invocation);
/* The operand is anything that the portal can resolve to a row, such as a name or a serial. */
void run_show_named(struct invocation *invocation);

/* Opens --file as the invocation's state, a struct output, and has the portal record the export. */
bool start_saving(struct invocation *invocation, const char *filter,
                  void (*noted)(struct invocation *invocation, json_t *reply), struct error *err);
/* Closes that file and ends the invocation, saying how many rows were saved. */
void finish_saving(struct invocation *invocation, const char *one, const char *many);

/* The operands as a filter for the portal. The caller frees it. */
char *operands_as_filter(const struct invocation *invocation, struct error *err);

/* A sentence if the reply says that old events are archived, or else NULL. The caller frees it. */
char *archived_notice(const json_t *reply);
