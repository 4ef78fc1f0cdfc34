/* A server's own log: lines on standard error, dated and sanitised. */
#pragma once

#include "base/error.h"

void log_line(const char *format, ...) PRINTF(1, 2);
void log_error(const struct error *err);
