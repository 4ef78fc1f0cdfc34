/* Whether a change to a sandbox's settings only takes access away. Such a change may use the disk's
 * reserve (portal/db/reserve.h), and any other is refused while the disk is full. */
#pragma once

#include "base/json.h"
#include "portal/settings.h"

/* True if `after` allows no host, folder or resource that `before` does not. Both are VM rows. */
bool sandbox_change_narrows(const struct settings *settings, const json_t *before,
                            const json_t *after);
