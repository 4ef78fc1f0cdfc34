/* Repeats, in a restored store, the later events that took access away. No grant is repeated,
 * because the events may end before that grant was taken back. */
#pragma once

#include "base/json.h"
#include "portal/db/store.h"

/* Notes the next event in `latest`, an object that keeps the last event for each laptop, person and
 * so on, so that a hold which was released is not repeated. False if it will change nothing. */
bool replay_note(json_t *latest, json_t *event);

/* The reason to give for making that event's change again. The caller frees it. */
char *replay_reason(const json_t *event);

/* Makes the changes, and adds to `made` the events that did change something. */
bool store_replay(struct store *store, json_t *latest, int64_t lease, json_t *made,
                  struct error *err);
