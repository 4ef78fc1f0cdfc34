/* Taking away again, in a restored store, the access that later events took away. Nothing is ever
 * granted, since the events may end before that was taken back. */
#pragma once

#include "base/json.h"
#include "portal/db/store.h"

/* Notes the next event in `latest`, an object that keeps the last word on each laptop, person and
 * so on. So a hold that was released is not made again. False if it will change nothing. */
bool replay_note(json_t *latest, json_t *event);

/* The reason to give for making that event's change again. The caller frees it. */
char *replay_reason(const json_t *event);

/* Makes the changes, and adds to `made` the events that did change something. */
bool store_replay(struct store *store, json_t *latest, int64_t lease, json_t *made,
                  struct error *err);
