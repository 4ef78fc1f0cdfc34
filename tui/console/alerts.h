/* Events that must not merely scroll by: a blocked laptop trying again, or a large outflow. The
 * latest stays on screen until the person looks at it or dismisses it. Zero-initialised is none. */
#pragma once

#include "base/json.h"
#include "widgets/draw.h"

struct alerts {
    json_t *latest; /* an event, or NULL */
    int count;
};

void alerts_consider(struct alerts *alerts, json_t *event, int64_t now);
void alerts_clear(struct alerts *alerts);
void alerts_draw(const struct alerts *alerts, struct area line);
