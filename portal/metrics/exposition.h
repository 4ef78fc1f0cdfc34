/* Prometheus's text format. Names, labels and help are this program's own constants, never anyone's
 * text, so nothing needs escaping and the number of series is bounded. */
#pragma once

#include "base/buf.h"

#include <stdatomic.h>
#include <stdint.h>

#define METRIC(name) "sandbox_portal_" name

/* The name of a metric whose samples follow, and where they go. */
struct family {
    struct buf *out;
    const char *name;
};

struct family family_begin(struct buf *out, const char *name, const char *type, const char *help);

/* `label` may be NULL, and then `value` is not used. */
void family_add(struct family family, const char *label, const char *value, double amount);

/* A gauge with one sample. */
void gauge_add(struct buf *out, const char *name, const char *help, double amount);

/* Milliseconds, as Prometheus wants them. */
double in_seconds(int64_t milliseconds);

enum {
    HISTOGRAM_BUCKETS = 12
};

/* Durations. Zero-initialised means none. Any thread may add to it while another reads it. */
struct histogram {
    _Atomic int64_t counts[HISTOGRAM_BUCKETS];
    _Atomic int64_t microseconds;
};

void histogram_note(struct histogram *histogram, int64_t microseconds);

/* `labels` is written as it goes between the braces, and may be "". */
void family_add_histogram(struct family family, const char *labels,
                          const struct histogram *histogram);
