#include "portal/spend/ledger.h"

#include "api/model/billing_day.h"
#include "base/fold.h"
#include "base/json.h"
#include "base/text.h"
#include "portal/spend/budget_store.h"
#include "portal/spend/locations.h"
#include "portal/spend/rate.h"
#include "portal/spend/sku.h"
#include "portal/spend/sum_store.h"

#include <limits.h>
#include <stdlib.h>

/* Posting sums and budgets to a ledger's rows. The visitors' context is a `struct reading`, and
 * a month's bill comes before its estimates. */

/* Keys are numbers of people, teams, projects or labels, moved up to make room for these. */
enum {
    KEY_UNATTRIBUTED,
    KEY_NONE,
    FIRST_KEY,
};

enum {
    ANY = -2,
    HOURS_IN_MONTH = 31 * 24 + 1,
};

struct reading {
    struct ledger *ledger;
    int person, team, project; /* that the query asks for, or ANY */
    bool *visible_teams;       /* NULL for all */
    int visible_count;
    int64_t *covered; /* by person */
    size_t covered_capacity;
    int64_t month_start;
    int day_of_hour[HOURS_IN_MONTH];
};

static struct ledger_row *ledger_row(struct ledger *ledger, int key, const char *currency)
{
    ledger->by_key =
        array_reach(ledger->by_key, &ledger->key_capacity, (size_t)key, sizeof(void *));
    struct ledger_row **link = &ledger->by_key[key];
    while (*link && memcmp((*link)->currency, currency, 3) != 0)
        link = &(*link)->same_key;
    if (*link)
        return *link;
    struct ledger_row *row = *link = xcalloc(1, sizeof *row);
    row->key = key;
    row->team = NOBODY;
    memcpy(row->currency, currency, 3);
    ledger->rows = array_reach(ledger->rows, &ledger->capacity, ledger->count, sizeof(void *));
    return ledger->rows[ledger->count++] = row;
}

static bool is_wanted(const struct reading *reading, struct share share)
{
    /* Unattributed spend has no team, but "(no team)" must not select it. */
    const int team = share.person == NOBODY ? ANY - 1 : share.team;
    return (!reading->visible_teams ||
            (team >= 0 && team < reading->visible_count && reading->visible_teams[team])) &&
           (reading->person == ANY || reading->person == share.person) &&
           (reading->team == ANY || reading->team == team) &&
           (reading->project == ANY || reading->project == share.project);
}

static int key_of(struct ledger *ledger, const struct sum *sum, struct share share, int day)
{
    const char *label = NULL;
    switch (ledger->query.by) {
    case BY_USER:
        return share.person == NOBODY ? KEY_UNATTRIBUTED : FIRST_KEY + share.person;
    case BY_TEAM:
        return share.person == NOBODY ? KEY_UNATTRIBUTED : FIRST_KEY + share.team;
    case BY_PROJECT:
        return FIRST_KEY + share.project;
    case BY_DAY:
        if (day >= ledger->first_day && day < ledger->first_day + 31)
            return FIRST_KEY + day - ledger->first_day;
        return FIRST_KEY + names_add(&ledger->labels, day_text(day).text);
    case BY_MODEL:
        label = sum->model;
        break;
    default:
        label = ledger->query.by == BY_KIND ? sum->kind : sum->location;
    }
    const char *otherwise = sum->covered ? "(other)" : "(estimates)";
    return FIRST_KEY + names_add(&ledger->labels, *label ? label : otherwise);
}

/* NULL if the query leaves that share out. */
static struct ledger_row *row_for(const struct reading *reading, const struct sum *sum,
                                  struct share *share, int day, const char *currency)
{
    struct ledger *ledger = reading->ledger;
    if (ledger->query.by == BY_DAY)
        share->until = day + 1;
    if (!is_wanted(reading, *share) ||
        (ledger->query.model && !text_equal(ledger->query.model, sum->model)))
        return NULL;
    struct ledger_row *row = ledger_row(ledger, key_of(ledger, sum, *share, day), currency);
    row->in_month |= sum->month == ledger->query.month;
    if (day >= row->team_day) {
        row->team = share->team;
        row->team_day = day;
    }
    return row;
}

static void add_to_day(struct ledger *ledger, struct ledger_row *row, int day, decimal amount)
{
    const int index = day - ledger->first_day + DAYS_BEFORE;
    if (index < 0 || index >= LEDGER_DAYS)
        return;
    row->days[index] += amount;
    ledger->earliest_day = LESSER(ledger->earliest_day, day);
}

static int64_t *covered_for(struct reading *reading, int person)
{
    reading->covered = array_reach(reading->covered, &reading->covered_capacity, (size_t)person,
                                   sizeof *reading->covered);
    return &reading->covered[person];
}

static void note_location(struct ledger_row *row, const char *location)
{
    AUTO_STRLIST struct strlist known = {0};
    strlist_split(&known, row->locations ? row->locations : "", ", ");
    if (!strlist_has(&known, location))
        strlist_add(&known, location);
    free(row->locations);
    row->locations = strlist_join(&known, ", ");
}

static void post_billed(void *context, const struct sum *sum)
{
    struct reading *reading = context;
    struct ledger *ledger = reading->ledger;
    const bool this_month = sum->month == ledger->query.month;
    const int project = people_project(&ledger->people, sum->owner);
    struct share share = {.until = INT_MIN};
    struct ledger_row *row = NULL;
    for (size_t i = 0; i < series_count(sum->series); i++) {
        const struct series_entry entry = series_entry(sum->series, i);
        if (entry.slot >= share.until) {
            share = share_of_project(&ledger->people, project, entry.slot);
            if (this_month && share.person != NOBODY) {
                int64_t *covered = covered_for(reading, share.person);
                const int64_t theirs =
                    share.until == INT_MAX ? INT64_MAX : billing_day_start(share.until);
                *covered = GREATER(*covered, LESSER(sum->covered, theirs));
            }
            row = row_for(reading, sum, &share, entry.slot, sum->currency);
            if (row && this_month && ledger->query.outside)
                note_location(row, sum->location);
        }
        if (row) {
            *(this_month ? &row->billed : &row->last_month) += entry.amount;
            add_to_day(ledger, row, entry.slot, entry.amount);
        }
    }
}

/* The first hour of the month that the bill does not cover for this person. */
static int first_unbilled_hour(struct reading *reading, int person)
{
    const struct ledger *ledger = reading->ledger;
    const struct billed_month *billed = &ledger->billed;
    int64_t covered = *covered_for(reading, person);
    /* Without a project, their bill is somewhere among the unattributed. */
    if (!covered && share_of_person(&ledger->people, person, ledger->first_day).project == NOBODY)
        covered = billed->through;
    /* A month's last hours may go on the next invoice. */
    const bool complete =
        billed->invoiced || (billed->has_successor &&
                             billed->through >= billing_month_start(ledger->query.month + 1) - DAY);
    if (covered && complete)
        return HOURS_IN_MONTH;
    return (int)LESSER(GREATER(covered - reading->month_start, 0) / HOUR, HOURS_IN_MONTH);
}

static void post_estimated(void *context, const struct sum *sum)
{
    struct reading *reading = context;
    struct ledger *ledger = reading->ledger;
    const bool is_tokens = *sum->kind != '\0';
    const bool is_unpriced = text_equal(sum->kind, KIND_UNPRICED);
    const int person = people_person(&ledger->people, sum->owner);
    const int unbilled_from = first_unbilled_hour(reading, person);
    struct share share = {.until = INT_MIN};
    struct ledger_row *row = NULL;
    for (size_t i = 0; i < series_count(sum->series); i++) {
        const struct series_entry entry = series_entry(sum->series, i);
        const int day = reading->day_of_hour[LESSER(entry.slot, HOURS_IN_MONTH - 1)];
        if (day >= share.until) {
            share = share_of_person(&ledger->people, person, day);
            if (is_unpriced && is_wanted(reading, share) &&
                !strlist_has(&ledger->unpriced, sum->model))
                strlist_add(&ledger->unpriced, sum->model);
            const bool has_row = !is_unpriced && (!is_tokens || ledger->query.by == BY_KIND);
            row = has_row ? row_for(reading, sum, &share, day, ledger->currency) : NULL;
        }
        if (row && is_tokens) {
            row->tokens += (int64_t)entry.amount;
        } else if (row) {
            row->estimated += entry.amount;
            if (entry.slot >= unbilled_from) {
                const decimal amount = rate_convert(entry.amount, ledger->rate);
                row->unbilled += amount;
                add_to_day(ledger, row, day, amount);
            }
        }
    }
}

static void post_budget(void *context, const char *key, const struct budget *budget)
{
    const struct reading *reading = context;
    struct ledger *ledger = reading->ledger;
    struct people *people = &ledger->people;
    const int today =
        LESSER(billing_day(ledger->now), month_first_day(ledger->query.month + 1) - 1);
    const struct share share =
        budget->kind == BY_USER
            ? share_of_person(people, people_person(people, key), today)
            : (struct share){INT_MAX, .team = people_team(people, key, budget->name)};
    if (!is_wanted(reading, share))
        return;
    /* One that was set before the first bill would otherwise never be reached. */
    const bool converted =
        ledger->billed.currency_count <= 1 && text_equal(budget->currency, "USD");
    struct ledger_row *row =
        ledger_row(ledger, FIRST_KEY + (budget->kind == BY_USER ? share.person : share.team),
                   converted ? ledger->currency : budget->currency);
    row->has_budget = true;
    row->budget_as_set = budget->amount;
    row->budget = converted ? rate_convert(budget->amount, ledger->rate) : budget->amount;
    row->blocks = budget->blocks;
    if (!row->team_day)
        row->team = share.team;
}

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
