#include "base/alloc.h"

#include <openssl/crypto.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

void (*before_fatal)(void);

void fatal(const char *format, ...)
{
    if (before_fatal)
        before_fatal();
    va_list arguments;
    va_start(arguments, format);
    fputs("fatal: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void *xcalloc(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        fatal("out of memory");
    return memory;
}

void *xreallocarray(void *memory, size_t count, size_t size)
{
    void *grown = count <= SIZE_MAX / size ? realloc(memory, (count ? count : 1) * size) : NULL;
    if (!grown)
        fatal("out of memory");
    return grown;
}

char *xstrdup(const char *text)
{
    return xstrndup(text, SIZE_MAX);
}

char *xstrndup(const char *text, size_t length)
{
    char *copy = length == SIZE_MAX ? strdup(text) : strndup(text, length);
    if (!copy)
        fatal("out of memory");
    return copy;
}

char *xvasprintf(const char *format, va_list arguments)
{
    char usual[256]; /* most texts fit, and are then formatted only once */
    va_list measuring;
    va_copy(measuring, arguments);
    const int length = vsnprintf(usual, sizeof usual, format, measuring);
    va_end(measuring);
    if (length < 0)
        fatal("cannot format \"%s\"", format);
    if ((size_t)length < sizeof usual)
        return xstrdup(usual);
    char *text = xcalloc((size_t)length + 1, 1);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    return text;
}

char *xasprintf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return text;
}

void string_release(char **string)
{
    free(*string);
    *string = NULL;
}

void string_wipe(char **string)
{
    if (*string)
        OPENSSL_cleanse(*string, strlen(*string));
    string_release(string);
}

void string_set(char **string, const char *text)
{
    char *copy = text ? xstrdup(text) : NULL;
    free(*string);
    *string = copy;
}

char *string_take(char **string)
{
    char *taken = *string;
    *string = NULL;
    return taken;
}

void memory_tune_for_server(void)
{
#ifdef __GLIBC__
    mallopt(M_MXFAST, 0); /* each allocation of a TLS buffer would consolidate the fast bins */
#endif
}

void memory_return_unused(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}
