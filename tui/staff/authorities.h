/* Rotating the portal's authorities, for table.c. */
#pragma once

#include "tui/command/handlers.h"

command_handler run_authorities_list, run_authorities_request, run_authorities_rotate,
    run_authorities_retire;
extern const struct option_spec option_signed_chain, option_own_root;
