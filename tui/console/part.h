/* A section of a page, kept live. */
#pragma once

#include "tui/command/screen.h"
#include "tui/console/poller.h"

struct part {
    const struct section *section;
    char *filter; /* for rows */
    char *path;
    json_t *reply; /* NULL until there is one */
    struct poller poller;
    json_t *slow_reply;
    struct poller slow_poller;
};

/* Fills in a zeroed part, which must not move afterwards. `row` is what the page is about. */
void part_start(struct part *part, struct api *api, const struct screen *screen,
                const struct section *section, const json_t *row);
void part_stop(struct part *part);

void part_work(struct part *part);
/* NULL stands for every resource. */
void part_outdate(struct part *part, const char *resource);
void part_describe(const struct part *part, struct sheet *sheet, int64_t now);
