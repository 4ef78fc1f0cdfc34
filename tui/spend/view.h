/* The Spend screen: a report that is kept live, a stretch of its rows at a time. */
#pragma once

#include "api/model/spend.h"
#include "tui/console/bindings.h"

struct spend_view {
    struct view view;
    json_t *query; /* the report's parameters, as text */
    struct poller poller;
    json_t *report;   /* NULL until there is one */
    json_t *asked;    /* the query of the latest request, */
    json_t *answered; /* and of the report */
    int asked_offset, offset;

    int selected, top; /* among all the rows */
    char *selected_key;
    int height;
    bool typing; /* a filter */
};

/* `parameters` is a JSON object, as in a link_to_spend, or "". */
struct view *spend_view_new(struct api *api, const char *parameters, const char *title);

/* NULL if the view is of another kind. */
struct spend_view *spend_view_of(struct view *view);

/* Changes one parameter; NULL or "" takes it out. */
void spend_view_set(struct spend_view *spend, const char *name, const char *value);
enum spend_by spend_view_by(const struct spend_view *spend);
const char *spend_sort(const struct spend_view *spend);

/* The selected row of an answer to the present query, or NULL. */
const json_t *spend_view_row(const struct spend_view *spend);

/* Takes the filter as it is being typed. */
void spend_follow_typing(struct console *console);
