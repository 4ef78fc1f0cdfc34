/* A server's own log, on standard error: one logfmt line for each entry, from any thread.
 * A value may be anyone's text, but must not be a secret. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define LOG_LEVEL_NAMES "debug info warning error"
#define LOG_LEVEL_HELP "The least that is logged: debug, info, warning or error."

enum log_level {
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_ERROR,
};

struct log_field {
    const char *name; /* NULL ends the list */
    const char *text; /* NULL leaves the field out, unless it is a number */
    bool is_number;
    int64_t number;
};

#define LOG_TEXT(name, value) ((struct log_field){name, .text = (value)})
#define LOG_NUMBER(name, value) ((struct log_field){name, .is_number = true, .number = (value)})

/* LOG(INFO, "session opened", LOG_TEXT("device", id)) */
#define LOG(level, message, ...)                                                                   \
    log_write(LOG_LEVEL_##level, message, (const struct log_field[]){__VA_ARGS__, {0}})

/* Takes one of LOG_LEVEL_NAMES. Call it before any thread starts; until then the level is info. */
void log_set_level(const char *name);
bool log_wants(enum log_level level);

/* `fields` may be NULL. */
void log_write(enum log_level level, const char *message, const struct log_field *fields);

/* An entry with no fields. Its level is info, unless it starts with "warning: " or "error: ". */
void log_line(const char *format, ...) PRINTF(1, 2);

/* Both give the cause as the message, and the next step as a field. */
void log_error(const struct error *err);
void log_warning(const struct error *err);
