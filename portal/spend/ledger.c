#include "portal/spend/ledger.h"

#include "api/model/billing_day.h"
#include "base/fold.h"
#include "base/json.h"
#include "base/text.h"
#include "portal/spend/locations.h"
#include "portal/spend/posting.h"
#include "portal/spend/rate.h"

#include <limits.h>
#include <stdlib.h>

enum {
    PEOPLE_WORTH_RETURNING = 20000
};

const char *ledger_key(const struct ledger *ledger, const struct ledger_row *row)
{
    const struct people *people = &ledger->people;
    const enum spend_by by = ledger->query.by;
    const int number = row->key - FIRST_KEY;
    if (row->key == KEY_UNATTRIBUTED)
        return UNATTRIBUTED;
    if (row->key == KEY_NONE)
        return by == BY_TEAM ? NO_TEAM : NO_PROJECT;
    if (by == BY_TEAM)
        return people->team_names.items[number];
    return names_text(by == BY_USER      ? &people->emails
                      : by == BY_PROJECT ? &people->projects
                                         : &ledger->labels,
                      number);
}

decimal ledger_so_far(const struct ledger_row *row)
{
    return row->billed + row->unbilled;
}

static void read_query(struct reading *reading)
{
    const struct spend_query *query = &reading->ledger->query;
    struct people *people = &reading->ledger->people;
    AUTO_FREE char *user = fold(query->user ? query->user : "");
    AUTO_FREE char *team = fold(query->team ? query->team : "");
    AUTO_FREE char *project = fold(query->project ? query->project : "");
    if (query->user || text_equal(team, UNATTRIBUTED))
        reading->person =
            !query->user || text_equal(user, UNATTRIBUTED) ? NOBODY : people_person(people, user);
    if (query->team && !text_equal(team, UNATTRIBUTED))
        reading->team = text_equal(team, NO_TEAM) ? NOBODY : people_team(people, team, query->team);
    if (query->project)
        reading->project =
            text_equal(project, NO_PROJECT) ? NOBODY : people_project(people, project);
    if (!query->scope)
        return;

    AUTO_JSON json_t *names = json_loads(query->scope, 0, NULL);
    reading->visible_count = people->teams.count + (int)json_array_size(names);
    reading->visible_teams = xcalloc((size_t)reading->visible_count + 1, sizeof(bool));
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        AUTO_FREE char *key = fold(name ? name : "");
        if (*key)
            reading->visible_teams[people_team(people, key, name)] = true;
    }
}

static char *encode_texts(const struct strlist *texts)
{
    AUTO_JSON json_t *list = json_from_texts(texts);
    return json_encode(list);
}

static bool read_sums(struct reading *reading, struct store *store, const struct settings *settings,
                      struct error *err)
{
    const struct ledger *ledger = reading->ledger;
    const struct spend_query *query = &ledger->query;
    AUTO_STRLIST struct strlist projects = {0};
    AUTO_STRLIST struct strlist persons = {0};
    AUTO_STRLIST struct strlist allowed = {0};
    if (reading->person >= 0) {
        people_projects_of(&ledger->people, reading->person, &projects);
        strlist_add(&persons, names_text(&ledger->people.emails, reading->person));
    }
    locations_allowed(settings->allowed_locations, &allowed);
    AUTO_FREE char *project_list = persons.count ? encode_texts(&projects) : NULL;
    AUTO_FREE char *person_list = persons.count ? encode_texts(&persons) : NULL;
    AUTO_FREE char *allowed_list = query->outside ? encode_texts(&allowed) : NULL;

    const bool detailed = query->by == BY_MODEL || query->by == BY_KIND ||
                          query->by == BY_LOCATION || query->model || query->outside;
    const struct sum_selection billed = {query->month, detailed, project_list, allowed_list};
    const struct sum_selection before = {query->month - 1, detailed, project_list, allowed_list};
    const struct sum_selection estimated = {query->month, detailed, .owners = person_list};
    return store_each_billed(store, billed, post_billed, reading, err) &&
           (query->by == BY_DAY || store_each_billed(store, before, post_billed, reading, err)) &&
           (query->outside || store_each_estimated(store, estimated, post_estimated, reading, err));
}

/* A budget is for all of someone's spend, so it is not shown beside a part. */
static bool shows_budgets(const struct spend_query *query)
{
    return (query->by == BY_USER || (query->by == BY_TEAM && !query->user)) && !query->project &&
           !query->model && !query->outside;
}

static void free_rows(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->count; i++) {
        free(ledger->rows[i]->locations);
        free(ledger->rows[i]);
    }
    free(ledger->rows);
    free(ledger->by_key);
    names_free(&ledger->labels);
    strlist_free(&ledger->unpriced);
}

bool ledger_read(struct ledger *ledger, struct store *store, const struct settings *settings,
                 const struct spend_query *query, struct error *err)
{
    const struct people people = ledger->people;
    const bool has_people = ledger->now != 0;
    free_rows(ledger);
    *ledger = (struct ledger){*query, .people = people, .now = store_now(store),
                              .first_day = month_first_day(query->month), .earliest_day = INT_MAX};
    if ((!has_people && !people_load(&ledger->people, store, err)) ||
        !store_spend_state(store, &ledger->state, err) ||
        !store_billed_month(store, query->month, &ledger->billed, err))
        return false;
    ledger->rate_is_configured =
        rate_choose(&ledger->billed, settings->usd_rate, ledger->currency, &ledger->rate);
    for (int i = 0; query->by == BY_DAY && i < 31; i++)
        names_add(&ledger->labels, day_text(ledger->first_day + i).text);

    struct reading reading = {ledger, ANY, ANY, ANY,
                              .month_start = billing_month_start(query->month)};
    for (int hour = 0; hour < HOURS_IN_MONTH; hour++)
        reading.day_of_hour[hour] = billing_day(reading.month_start + hour * HOUR);
    read_query(&reading);
    const bool read = read_sums(&reading, store, settings, err) &&
                      (!shows_budgets(query) || store_each_budget(store, query->by, query->month,
                                                                  post_budget, &reading, err));
    for (size_t i = 0; i < ledger->count; i++)
        ledger->rows[i]->estimated = rate_convert(ledger->rows[i]->estimated, ledger->rate);
    free(reading.visible_teams);
    free(reading.covered);
    return read;
}

void ledger_free(struct ledger *ledger)
{
    const bool was_large = ledger->people.emails.count > PEOPLE_WORTH_RETURNING;
    free_rows(ledger);
    people_free(&ledger->people);
    /* Otherwise each thread that has read one keeps that much. */
    if (was_large)
        memory_return_unused();
}
