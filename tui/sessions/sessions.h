/* SSH sessions. */
#pragma once

#include "tui/console/bindings.h"

extern const struct command *const session_commands[];
extern const struct screen sessions_screen;
extern const struct binding session_keys[];

describe_fn describe_session, describe_session_in_a_line;
enum tone tone_of_session(const json_t *session);
