/* The columns of the Spend screen, which depend on what its rows are. */
#pragma once

#include "tui/command/screen.h"

enum {
    SPEND_COLUMNS = 15
};

/* Fills in the columns for a report's rows, each of which needs "days_so_far". */
void spend_columns(const json_t *report, struct column columns[SPEND_COLUMNS]);

/* For a page's section. */
char *spend_alerts_path(const json_t *row);
char *spend_path_of_person(const json_t *user);
