/* What sandbox-portal does about the authorities from the portal's own host. */
#pragma once

#include "base/options.h"

extern const struct option_spec option_chain, option_self_signed, option_lock_out_all;

/* Sets *chain, which the caller frees, to what --chain holds, or to NULL without it. */
bool read_chain_option(const struct arguments *arguments, char **chain, struct error *err);

bool request_authority(const char *folder, struct error *err);
bool replace_authorities(const char *folder, const struct arguments *arguments, struct error *err);
