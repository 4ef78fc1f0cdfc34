#include "base/log.h"

#include "base/buf.h"
#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_VALUE = 1000 /* columns */
};

static const char *const level_names[] = {"debug", "info", "warning", "error"};

static enum log_level least = LOG_LEVEL_INFO;

void log_set_level(const char *name)
{
    for (enum log_level level = 0; level < COUNT(level_names); level++)
        if (text_equal(name, level_names[level]))
            least = level;
}

bool log_wants(enum log_level level)
{
    return level >= least;
}

static bool needs_quotes(const char *safe)
{
    for (const unsigned char *c = (const unsigned char *)safe; *c; c++)
        if (*c > '~' || strchr(" =\"\\", *c))
            return true;
    return !*safe;
}

/* The sanitiser leaves no line end, and the quotes no way to begin another field. */
static void add_text(struct buf *line, const char *name, const char *text)
{
    AUTO_FREE char *safe = text_fit(text, LONGEST_VALUE);
    const char *quote = needs_quotes(safe) ? "\"" : "";
    buf_printf(line, " %s=%s", name, quote);
    for (const char *c = safe; *c; c++) {
        if (*c == '"' || *c == '\\')
            buf_add_char(line, '\\');
        buf_add_char(line, *c);
    }
    buf_add(line, quote);
}

void log_write(enum log_level level, const char *message, const struct log_field *fields)
{
    if (!log_wants(level))
        return;
    AUTO_BUF struct buf line = {0};
    buf_printf(&line, "time=%s level=%s", clock_rfc3339_ms(clock_now()).text, level_names[level]);
    add_text(&line, "msg", message);
    for (const struct log_field *field = fields; field && field->name; field++) {
        if (field->is_number)
            buf_printf(&line, " %s=%" PRId64, field->name, field->number);
        else if (field->text)
            add_text(&line, field->name, field->text);
    }
    buf_add_char(&line, '\n');
    fputs(line.data, stderr);
}

void log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = xvasprintf(format, arguments);
    va_end(arguments);
    for (enum log_level level = LOG_LEVEL_WARNING; level <= LOG_LEVEL_ERROR; level++) {
        AUTO_FREE char *prefix = xasprintf("%s: ", level_names[level]);
        if (text_starts_with(message, prefix)) {
            log_write(level, message + strlen(prefix), NULL);
            return;
        }
    }
    log_write(LOG_LEVEL_INFO, message, NULL);
}

void log_error(const struct error *err)
{
    LOG(ERROR, err->cause, LOG_TEXT("code", error_code_name(err->code)),
        LOG_TEXT("next", err->next));
}

void log_warning(const struct error *err)
{
    LOG(WARNING, err->cause, LOG_TEXT("next", err->next));
}
