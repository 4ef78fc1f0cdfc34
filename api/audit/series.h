/* Exports or archives, oldest first, that carry one chain on from a known event. They may overlap.
 */
#pragma once

#include "api/audit/exported.h"

struct series {
    int64_t seq; /* the last event so far; set it and `hash`, or `adrift`, to begin */
    char *hash;
    bool adrift;              /* it starts wherever the first file does */
    int64_t last;             /* optional: later events are left alone */
    struct onlooker onlooker; /* is shown each event that takes the series further, once */
    bool signer_unknown;      /* set if that is why it failed */
};

/* Fails if the file was altered, leaves a gap or holds another history. What the onlooker was shown
 * of it must then not be used. With no `authorities` the file need not be signed. */
bool series_follow(struct series *series, const char *path, const char *authorities,
                   struct error *err);

void series_free(struct series *series);
