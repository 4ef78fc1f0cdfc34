/* What a laptop has done since some time. It is meant for a ticket, so its times are UTC. */
#pragma once

#include "base/json.h"
#include "widgets/sheet.h"

void describe_timeline(struct sheet *sheet, const json_t *timeline);
/* The same as Markdown. The caller frees the result. */
char *timeline_markdown(const json_t *timeline);
