/* Events that must not merely scroll by. The latest alert of each laptop stays on screen until the
 * person has looked at it. Zero-initialised means none. */
#pragma once

#include "base/json.h"
#include "widgets/draw.h"

struct alerts {
    json_t *events;  /* the latest of each laptop, newest last; may be NULL */
    bool overflowed; /* older ones were dropped since the list was last empty */
};

void alerts_consider(struct alerts *alerts, json_t *event, int64_t now);

/* The one that is shown, or NULL. */
const json_t *alerts_latest(const struct alerts *alerts);
void alerts_drop_latest(struct alerts *alerts);
void alerts_free(struct alerts *alerts);

void alerts_draw(const struct alerts *alerts, struct area line);
