#pragma once

#include "api/auth/renewer.h"
#include "tui/console/console.h"

/* Starts the zeroed renewer, unless the console is read-only. After any renewal, `cert_expires` in
 * console->me is the new date. */
void console_keep_renewed(struct console *console, struct renewer *renewer);
