/* Following a rotation of the portal's authorities. The laptop's certificate works meanwhile, so a
 * failure is only a warning, and the next call tries again. */
#pragma once

#include "api/client.h"

/* As call_portal, and then does whatever the reply's notice calls for. `identity` is left as it
 * is, and works for as long as it would have. */
json_t *call_and_follow(const char *folder, const struct identity *identity,
                        struct api_request request, struct error *err);

/* The same for a verb that has no other call to make. It says nothing if the portal is away. */
void follow_authorities(const char *folder);
