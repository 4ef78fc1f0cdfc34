#include "base/error.h"

#include "base/strlist.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The names are part of the API: add to them, never change one. */
static const struct {
    const char *name;
    int http_status;
    enum exit_code exit_code;
} codes[] = {
    [ERROR_NONE] = {"none", 200, EXIT_DONE},
    [ERROR_FAILED] = {"failed", 500, EXIT_FAILED},
    [ERROR_CANCELLED] = {"cancelled", 500, EXIT_FAILED},
    [ERROR_USAGE] = {"bad_request", 400, EXIT_USAGE},
    [ERROR_BAD_FILTER] = {"bad_filter", 400, EXIT_USAGE},
    [ERROR_METHOD] = {"method_not_allowed", 405, EXIT_FAILED},
    [ERROR_CONFLICT] = {"conflict", 409, EXIT_FAILED},
    [ERROR_EPOCH_CHANGED] = {"epoch_changed", 409, EXIT_FAILED},
    [ERROR_RESTORE_PENDING] = {"restore_pending", 503, EXIT_FAILED},
    [ERROR_ARCHIVED] = {"archived", 410, EXIT_FAILED},
    [ERROR_TOO_COSTLY] = {"too_costly", 422, EXIT_FAILED},
    [ERROR_NOT_FOUND] = {"not_found", 404, EXIT_NOT_FOUND},
    [ERROR_NOT_SERVED] = {"not_served", 404, EXIT_NOT_FOUND},
    [ERROR_AMBIGUOUS] = {"ambiguous", 409, EXIT_NOT_FOUND},
    [ERROR_UNCONFIRMED] = {"unconfirmed", 500, EXIT_UNCONFIRMED},
    [ERROR_UNREACHABLE] = {"unavailable", 503, EXIT_UNREACHABLE},
    [ERROR_OUTCOME_UNKNOWN] = {"outcome_unknown", 504, EXIT_UNREACHABLE},
    [ERROR_PORTAL_UNTRUSTED] = {"portal_untrusted", 500, EXIT_REFUSED},
    [ERROR_IDENTITY_UNUSABLE] = {"identity_unusable", 500, EXIT_REFUSED},
    [ERROR_NO_CERTIFICATE] = {"certificate_required", 401, EXIT_REFUSED},
    [ERROR_CERTIFICATE_UNTRUSTED] = {"certificate_untrusted", 401, EXIT_REFUSED},
    [ERROR_CERTIFICATE_EXPIRED] = {"certificate_expired", 401, EXIT_REFUSED},
    [ERROR_CERTIFICATE_EARLY] = {"certificate_not_yet_valid", 401, EXIT_REFUSED},
    [ERROR_CERTIFICATE_KIND] = {"wrong_certificate_kind", 403, EXIT_REFUSED},
    [ERROR_HOLDER_UNKNOWN] = {"holder_unknown", 401, EXIT_REFUSED},
    [ERROR_HOLDER_HELD] = {"held", 403, EXIT_REFUSED},
    [ERROR_HOLDER_REVOKED] = {"revoked", 403, EXIT_REFUSED},
    [ERROR_ROLE] = {"role_refused", 403, EXIT_REFUSED},
    [ERROR_TOKEN] = {"token_refused", 403, EXIT_REFUSED},
    [ERROR_INVITE] = {"invite_refused", 403, EXIT_REFUSED},
    [ERROR_ENROLLMENT] = {"enrollment_refused", 403, EXIT_REFUSED},
    [ERROR_SIGN_IN_DUE] = {"sign_in_due", 403, EXIT_REFUSED},
    [ERROR_RATE_LIMITED] = {"rate_limited", 429, EXIT_FAILED},
    [ERROR_DISK_FULL] = {"disk_full", 507, EXIT_FAILED},
};

void error_set(struct error *err, enum error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *cause = xvasprintf(format, arguments);
    va_end(arguments);
    error_clear(err);
    *err = (struct error){.code = code, .cause = cause};
}

void error_set_next(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *next = xvasprintf(format, arguments);
    va_end(arguments);
    free(err->next);
    err->next = next;
}

void error_prefix(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *context = xvasprintf(format, arguments);
    va_end(arguments);
    AUTO_FREE char *cause = err->cause;
    err->cause = xasprintf("%s: %s", context, cause);
}

void error_copy(struct error *to, const struct error *from)
{
    to->code = from->code;
    string_set(&to->cause, from->cause);
    string_set(&to->next, from->next);
}

void error_clear(struct error *err)
{
    free(err->cause);
    free(err->next);
    *err = (struct error){0};
}

char *error_sentence(const struct error *err)
{
    return xasprintf("%s.%s%s", err->cause, err->next ? " " : "", err->next ? err->next : "");
}

enum exit_code error_report(const char *program, const struct error *err)
{
    if (err->code == ERROR_NONE)
        return EXIT_DONE;
    AUTO_FREE char *cause = text_safe(err->cause);
    fprintf(stderr, "%s: %s\n", program, cause);

    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, err->next ? err->next : "", "\n");
    for (size_t i = 0; i < lines.count; i++) {
        AUTO_FREE char *line = text_safe(lines.items[i]);
        fprintf(stderr, "  %s\n", line);
    }
    return error_exit_code(err->code);
}

const char *error_code_name(enum error_code code)
{
    return codes[code].name;
}

int error_http_status(enum error_code code)
{
    return codes[code].http_status;
}

enum exit_code error_exit_code(enum error_code code)
{
    return codes[code].exit_code;
}

enum error_code error_code_from(const char *name, int http_status)
{
    for (size_t i = ERROR_FAILED; i < COUNT(codes); i++)
        if (strcmp(codes[i].name, name) == 0)
            return (enum error_code)i;
    switch (http_status) {
    case 400:
    case 413:
        return ERROR_USAGE;
    case 401:
    case 403:
        return ERROR_ROLE;
    case 404:
        return ERROR_NOT_FOUND;
    case 502:
    case 503:
    case 504:
        return ERROR_UNREACHABLE;
    default:
        return ERROR_FAILED;
    }
}
