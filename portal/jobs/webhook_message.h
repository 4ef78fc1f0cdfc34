/* What the webhook posts. Only the fields that are listed in webhook_message.c leave the portal. */
#pragma once

#include "api/model/event.h"
#include "base/json.h"
#include "portal/settings.h"

/* Whether events of this type are alerts. */
bool webhook_posts(enum event_type type);

/* The body of the post. `alert` is the spend alert behind the event, or NULL if there is none or
 * amounts must not be sent. The caller owns the result. */
json_t *webhook_message(const struct settings *settings, const char *epoch, const json_t *event,
                        const json_t *alert);
