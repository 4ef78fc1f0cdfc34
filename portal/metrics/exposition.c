#include "portal/metrics/exposition.h"

#include "base/clock.h"

#include <inttypes.h>

#define MICROSECONDS 1e6 /* in a second */

/* In microseconds. The last bucket has no bound. */
static const int64_t bounds[HISTOGRAM_BUCKETS - 1] = {
    1000, 2500, 5000, 10000, 25000, 50000, 100000, 250000, 1000000, 2500000, 10000000};

struct family family_begin(struct buf *out, const char *name, const char *type, const char *help)
{
    buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
    return (struct family){out, name};
}

void family_add(struct family family, const char *label, const char *value, double amount)
{
    buf_add(family.out, family.name);
    if (label)
        buf_printf(family.out, "{%s=\"%s\"}", label, value);
    buf_printf(family.out, " %.15g\n", amount);
}

void gauge_add(struct buf *out, const char *name, const char *help, double amount)
{
    family_add(family_begin(out, name, "gauge", help), NULL, NULL, amount);
}

double in_seconds(int64_t milliseconds)
{
    return (double)milliseconds / SECOND;
}

void histogram_note(struct histogram *histogram, int64_t microseconds)
{
    size_t bucket = 0;
    while (bucket < COUNT(bounds) && microseconds > bounds[bucket])
        bucket++;
    histogram->counts[bucket]++;
    histogram->microseconds += microseconds;
}

void family_add_histogram(struct family family, const char *labels,
                          const struct histogram *histogram)
{
    int64_t count = 0;
    for (size_t bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        count += histogram->counts[bucket];
        buf_printf(family.out, "%s_bucket{%s%sle=\"", family.name, labels, *labels ? "," : "");
        if (bucket < COUNT(bounds))
            buf_printf(family.out, "%g", (double)bounds[bucket] / MICROSECONDS);
        else
            buf_add(family.out, "+Inf");
        buf_printf(family.out, "\"} %" PRId64 "\n", count);
    }
    AUTO_FREE char *braced = *labels ? xasprintf("{%s}", labels) : xstrdup("");
    buf_printf(family.out, "%s_sum%s %.6f\n%s_count%s %" PRId64 "\n", family.name, braced,
               (double)histogram->microseconds / MICROSECONDS, family.name, braced, count);
}
