/* Allocation that cannot fail, and clean-up when a variable leaves its scope. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define UNUSED __attribute__((unused))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* The AUTO_ macros release a local variable on every path out of its scope, so a function can
 * return early. Always initialise such a variable. */
#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_FREE AUTO(string_release)
#define AUTO_WIPE AUTO(string_wipe)

/* Reports a broken invariant or exhausted memory, and aborts. */
_Noreturn void fatal(const char *format, ...) PRINTF(1, 2);

/* Optional: runs first, to give back a terminal so that the report can be read. */
extern void (*before_fatal)(void);

/* None returns NULL, and the caller frees the result. xcalloc's memory is zeroed. */
void *xcalloc(size_t count, size_t size);
void *xreallocarray(void *memory, size_t count, size_t size);
char *xstrdup(const char *text);
char *xstrndup(const char *text, size_t length);
char *xasprintf(const char *format, ...) PRINTF(1, 2);
char *xvasprintf(const char *format, va_list arguments) PRINTF(1, 0);

/* Frees *string and sets it to NULL; string_wipe overwrites it first. */
void string_release(char **string);
void string_wipe(char **string);

/* Replaces *string with a copy of text, which may be NULL or point into *string. */
void string_set(char **string, const char *text);

/* Moves the string out of an AUTO_ variable. */
char *string_take(char **string);

/* Hands freed memory back to the system, where the C library can. */
void memory_return_unused(void);

/* For a program with thousands of TLS connections. */
void memory_tune_for_server(void);
