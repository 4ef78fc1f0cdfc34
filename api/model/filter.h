/* The filter language of `/`, the command line and `q=`. docs/console.md describes it. */
#pragma once

#include "api/model/resource.h"
#include "base/strlist.h"

#define AUTO_FILTER AUTO(filter_free)

enum {
    FILTER_MAX_BYTES = 1000,
    FILTER_MAX_TERMS = 32,
};

struct term {
    const struct field *field; /* NULL for a bare word */
    bool negated;
    bool exact;            /* a text field must equal a value, not merely hold it */
    struct strlist values; /* folded text or whole choices, of which any may match */
    int64_t low, high;     /* for numbers and times: low <= value < high */
    char *portable;        /* the term as it is sent to the portal */
};

/* A row matches if every term does. */
struct filter {
    struct term *terms;
    size_t count;
};

/* Call filter_free whatever the result. */
bool filter_parse(struct filter *filter, const struct resource *resource, const char *text,
                  int64_t now, struct error *err);

/* Adds the term low <= field < high. */
void filter_add_range(struct filter *filter, const struct field *field, int64_t low, int64_t high);
void filter_free(struct filter *filter);

/* Checks a filter, and rewrites its local dates and times in UTC, because the portal may be in
 * another zone. The caller frees the result. */
char *filter_for_portal(const struct resource *resource, const char *text, struct error *err);

/* The terms `"value"` and `field:="value"`. The caller frees the result. */
char *filter_quote(const char *value);
char *filter_exact(const char *field, const char *value);
