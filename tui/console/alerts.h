/* Events that must not merely scroll by: a blocked laptop trying again, or a large outflow. Each
 * laptop's stays until the person has looked at it. Zero-initialised is none. */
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
