#include "connect/print.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdio.h>

void print_fact(const char *label, const char *value)
{
    AUTO_FREE char *safe = text_safe(value);
    printf("%-12s %s\n", label, safe);
}

void print_expiry(int64_t expires)
{
    const int64_t now = clock_now();
    AUTO_FREE char *text = xasprintf("%s %s (%s)", expires > now ? "ends" : "ended",
                                     clock_relative(expires, now).text, clock_local(expires).text);
    print_fact("Certificate", text);
}
