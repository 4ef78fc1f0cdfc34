/* Who else among the staff could do something. */
#pragma once

#include "portal/db/store.h"

/* Sets *colleague to the address of another person whose certificate works now and has the permit,
 * or to NULL. The caller frees it. */
bool store_find_colleague(struct store *store, const char *email, enum permit permit,
                          char **colleague, struct error *err);
