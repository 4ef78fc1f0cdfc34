/* People. */
#pragma once

#include "tui/console/bindings.h"

extern const struct command *const user_commands[];
extern const struct command users_diagnose_command, users_import_command, users_provision_command,
    google_status_command;
extern const struct option_spec option_user, option_team, option_project;
extern const struct screen users_screen;
extern const struct binding suspend_keys[], person_keys[], diagnosis_keys[], restore_keys[];

/* A person's laptops, to choose the one to revoke. */
extern const struct screen choice_screen;
extern const struct binding picker_keys[];

describe_fn describe_user_in_a_line;
enum tone tone_of_user(const json_t *user);

/* Takes the whole reply. */
describe_fn describe_diagnosis_briefly;
/* For a person's page: nothing, unless provisioning is under way or has failed. */
describe_fn describe_unfinished_provisioning;
/* Takes a list of Google Cloud sources, and adds nothing if it is empty. */
describe_fn describe_sources;
bool sources_have_error(const json_t *sources);

/* Whether the row in focus is a person, outside the laptop picker. */
bool on_person(const struct console *console);
/* Whether it is a person or belongs to one. */
bool near_person(const struct console *console);
