/* The webhook's settings. The posting itself is a periodic job. */
#pragma once

#include "portal/settings.h"

bool webhook_check_url(const char *url, struct error *err);

/* Fills in `webhook_url` from `webhook_url_file`, if that is set. */
bool webhook_load_url(struct settings *settings, const char *folder, struct error *err);
