/* The portal's own log, on standard error: what its operator must know and no client is told. */
#pragma once

#include "base/error.h"

void log_line(const char *format, ...) PRINTF(1, 2);
void log_error(const struct error *err);
