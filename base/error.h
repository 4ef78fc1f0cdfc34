/* The one error type. A function that can fail returns false or NULL and fills in a struct error.
 * The same value becomes the portal's problem document, the console's message and the exit code. */
#pragma once

#include "base/alloc.h"

#include <stdbool.h>

#define AUTO_ERROR AUTO(error_clear)

enum exit_code {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_UNREACHABLE = 3,
    EXIT_REFUSED = 4,
    EXIT_NOT_FOUND = 5,
    EXIT_UNCONFIRMED = 6,
};

/* error.c gives each code its name on the wire, its HTTP status and its exit code. */
enum error_code {
    ERROR_NONE,
    ERROR_FAILED,
    ERROR_CANCELLED,
    ERROR_USAGE,
    ERROR_BAD_FILTER,
    ERROR_METHOD,
    ERROR_CONFLICT,
    ERROR_EPOCH_CHANGED,
    ERROR_RESTORE_PENDING,
    ERROR_ARCHIVED,
    ERROR_TOO_COSTLY,
    ERROR_NOT_FOUND,
    ERROR_NOT_SERVED, /* by a portal that lacks the route; this project's never sends it */
    ERROR_AMBIGUOUS,
    ERROR_UNCONFIRMED,
    ERROR_UNREACHABLE,
    ERROR_OUTCOME_UNKNOWN,
    ERROR_PORTAL_UNTRUSTED,
    ERROR_IDENTITY_UNUSABLE,
    ERROR_NO_CERTIFICATE,
    ERROR_CERTIFICATE_UNTRUSTED,
    ERROR_CERTIFICATE_EXPIRED,
    ERROR_CERTIFICATE_EARLY,
    ERROR_CERTIFICATE_KIND,
    ERROR_HOLDER_UNKNOWN,
    ERROR_HOLDER_HELD,
    ERROR_HOLDER_REVOKED,
    ERROR_ROLE,
    ERROR_TOKEN,
    ERROR_INVITE,
    ERROR_ENROLLMENT,
    ERROR_SIGN_IN_DUE,
    ERROR_RATE_LIMITED,
    ERROR_DISK_FULL,
};

/* Zero-initialised means no error. Both strings may hold anyone's text. */
struct error {
    enum error_code code;
    char *cause; /* a clause: lower case, no full stop */
    char *next;  /* what to do about it, in sentences, perhaps on several lines; may be NULL */
};

/* Replaces the error; the arguments may point into it. */
void error_set(struct error *err, enum error_code code, const char *format, ...) PRINTF(3, 4);

/* Sets the next step of an error that is already set. */
void error_set_next(struct error *err, const char *format, ...) PRINTF(2, 3);

/* The same two as expressions that are false: `return fail(err, ...);`. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define advise(...) (error_set_next(__VA_ARGS__), false)

/* Puts "context: " before the cause. */
void error_prefix(struct error *err, const char *format, ...) PRINTF(2, 3);

void error_copy(struct error *to, const struct error *from);
void error_clear(struct error *err);

/* Cause and next step as running sentences. The caller frees the result. */
char *error_sentence(const struct error *err);

/* Writes the error to standard error, sanitised, and returns its exit code. */
enum exit_code error_report(const char *program, const struct error *err);

const char *error_code_name(enum error_code code);
int error_http_status(enum error_code code);
enum exit_code error_exit_code(enum error_code code);

/* The code with that name; for a name from a newer portal, the nearest by HTTP status. */
enum error_code error_code_from(const char *name, int http_status);
