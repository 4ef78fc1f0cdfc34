/* The Spend screen: a report that is kept live, a stretch of its rows at a time. */
#pragma once

#include "api/model/spend.h"
#include "tui/console/actions.h"
#include "tui/console/console.h"
#include "tui/console/poller.h"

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

/* `parameters` is a JSON object, as in a link_to_spend. */
struct view *spend_view_new(struct api *api, const char *parameters, const char *title);

/* NULL if the view is of another kind. */
struct spend_view *spend_view_of(struct view *view);

/* Changes one parameter; NULL or "" takes it out. */
void spend_view_set(struct spend_view *spend, const char *name, const char *value);
enum spend_by spend_view_by(const struct spend_view *spend);
const char *spend_sort(const struct spend_view *spend);

/* The selected row of an answer to the present query, or NULL. */
const json_t *spend_view_row(const struct spend_view *spend);

/* spend_draw.c. A click's spot is a row, or less than 0 for a grouping. */
void spend_draw(struct view *view, struct console *console, struct area area);

/* spend_keys.c. The first two move by binding->amount. */
key_action act_spend_month, act_spend_group, act_spend_sort, act_spend_reverse;
key_action act_spend_filter, act_spend_unfilter, act_spend_export, act_spend_budget,
    act_spend_person;
bool on_spend(const struct console *console);
bool on_filtered_spend(const struct console *console);
bool on_spend_of_person(const struct console *console);
bool on_budget_holder(const struct console *console);

/* Takes the filter as it is being typed. */
void spend_follow_typing(struct console *console);
