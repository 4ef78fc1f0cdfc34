/* The page that Enter opens: a row in full, and under it the rows related to it, all kept live. */
#pragma once

#include "tui/console/poller.h"
#include "tui/screens/screen.h"

struct details {
    const struct screen *screen; /* NULL while closed */
    int scroll;
    struct section {
        const struct related *related; /* NULL ends the list */
        char *path;
        json_t *rows;
        struct poller poller;
    } sections[MOST_RELATED + 1];
};

/* Leaves out the sections that the roles may not see. */
void details_open(struct details *details, struct api *api, const struct screen *screen,
                  const json_t *row, struct roles roles);
void details_close(struct details *details);

void details_work(struct details *details);

/* NULL stands for every resource. */
void details_outdate(struct details *details, const char *resource);
void details_draw(struct details *details, const json_t *row, int64_t now, struct area area);
