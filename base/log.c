#include "base/log.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdio.h>

void log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *line = xvasprintf(format, arguments);
    va_end(arguments);
    AUTO_FREE char *safe = text_safe(line);
    fprintf(stderr, "%s %s\n", clock_rfc3339(clock_now()).text, safe);
}

void log_error(const struct error *err)
{
    AUTO_FREE char *sentence = error_sentence(err);
    log_line("error: %s", sentence);
}
