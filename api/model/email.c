#include "api/model/email.h"

#include "base/fold.h"

#include <string.h>

#define DOMAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-"
#define LOCAL_CHARACTERS DOMAIN_CHARACTERS "_+'=&#$~"

char *email_normalise(const char *text, struct error *err)
{
    const char *start = text + strspn(text, " \t");
    const size_t local = strspn(start, LOCAL_CHARACTERS);
    const size_t domain = start[local] == '@' ? strspn(start + local + 1, DOMAIN_CHARACTERS) : 0;
    const char *end = domain ? start + local + 1 + domain : start;
    if (local && domain && end - start <= EMAIL_MAX_BYTES && end[strspn(end, " \t")] == '\0') {
        AUTO_FREE char *trimmed = xstrndup(start, (size_t)(end - start));
        return fold(trimmed);
    }
    error_set(err, ERROR_USAGE, "\"%.300s\" is not an email address", text);
    error_set_next(err, "Write it like maria@example.com.");
    return NULL;
}
