#include "demo/spend.h"

#include "api/model/billing_day.h"
#include "api/model/upload.h"
#include "base/text.h"
#include "portal/spend/budget_store.h"
#include "portal/spend/estimates.h"
#include "portal/spend/importer.h"

#include <string.h>

#define EUROS_TO_THE_DOLLAR (92 * DECIMAL_CENT)
#define BILL_DELAY (22 * HOUR)

enum {
    MOST_SPENDERS = 300, /* a larger organisation is there to be measured, not read */
};

static const struct model {
    const char *name, *id;
    int64_t cents_per_million; /* input tokens */
} models[] = {
    {"Claude Opus 5", "claude-opus-5", 550},
    {"Claude Sonnet 5", "claude-sonnet-5", 220},
    {"Claude Haiku 4.5", "claude-haiku-4-5@20251001", 110},
};

/* In the order of an estimate's tokens. */
static const struct {
    const char *words;
    int64_t percent_of_cost, percent_of_input_price;
} kinds[TOKEN_KINDS] = {{"Input Tokens", 6, 100},
                        {"Output Tokens", 31, 500},
                        {"Input Cache Read Tokens", 38, 10},
                        {"Input Cache Write Tokens (TTL 300 seconds)", 25, 125}};

struct use {
    const struct person *person;
    const struct model *model;
    const char *location;
    int64_t time;
    decimal dollars;
};

struct seeding {
    struct store *store;
    const struct organisation *organisation;
    struct upload *upload;
    char *import;
    struct rng rng;
};

char *project_of(const struct person *person)
{
    char *project = xasprintf("sbx-%.*s", (int)strcspn(person->email, "@"), person->email);
    for (char *c = project; *c; c++)
        if (!strchr("abcdefghijklmnopqrstuvwxyz0123456789", *c))
            *c = '-';
    return project;
}

static size_t spender_count(const struct organisation *organisation)
{
    return LESSER(organisation->person_count, MOST_SPENDERS);
}

/* The demo's manager has Research and Platform, and should have someone to talk to in each. */
static size_t first_in(const struct organisation *organisation, const char *team)
{
    size_t person = 1;
    while (person < spender_count(organisation) &&
           !text_equal(organisation->people[person].team->name, team))
        person++;
    return person;
}

/* In cents on a working day: most people little, and a few a great deal. */
static int64_t appetite(size_t person)
{
    struct rng rng = {person};
    return person == 0 ? 4300
                       : 150 + rng_between(&rng, 1, 16) * rng_between(&rng, 1, 16) *
                                   rng_between(&rng, 2, 22);
}

/* Claude Code works from list prices, which are a little under the bill's. */
static bool estimate_use(struct store *store, const struct use *use, struct error *err)
{
    struct estimate estimate = {use->person->email, use->time, use->model->id, true,
                                .dollars = use->dollars * 97 / 100};
    for (size_t i = 0; i < TOKEN_KINDS; i++)
        estimate.tokens[i] = (int64_t)(use->dollars * kinds[i].percent_of_cost * 100000000 /
                                       (DECIMAL_ONE * kinds[i].percent_of_input_price *
                                        use->model->cents_per_million));
    return estimate_add(store, &estimate, err);
}

static bool replay(struct seeding *seeding, struct error *err)
{
    for (json_t *next; (next = upload_take_piece(seeding->upload));) {
        AUTO_JSON json_t *piece = next;
        if (!importer_stage(seeding->store, seeding->import, piece, err))
            return false;
    }
    return true;
}

static bool add_row(struct seeding *seeding, struct bill_row row, int64_t time, decimal dollars,
                    struct error *err)
{
    row.account = "01A2B3-C4D5E6-F7A8B9";
    row.currency = "EUR";
    row.rate = EUROS_TO_THE_DOLLAR;
    row.amount = decimal_round(decimal_times(dollars, row.rate), 6);
    row.month = billing_month(time);
    row.usage = (struct period){time / HOUR * HOUR, time / HOUR * HOUR + HOUR};
    upload_add(seeding->upload, upload_part(seeding->upload, SOURCE_EXPORT), &row);
    return !upload_is_full(seeding->upload) || replay(seeding, err);
}

static bool add_use(struct seeding *seeding, const struct use *use, struct error *err)
{
    const int64_t now = seeding->organisation->now;
    AUTO_FREE char *project = project_of(use->person);
    for (size_t i = 0; use->time < now - BILL_DELAY && i < TOKEN_KINDS; i++) {
        AUTO_FREE char *sku =
            xasprintf("%s — %s — %s", use->model->name, kinds[i].words, use->location);
        const struct bill_row row = {
            .project = project, .service = use->model->name, .sku = sku, .location = ""};
        if (!add_row(seeding, row, use->time, use->dollars * kinds[i].percent_of_cost / 100, err))
            return false;
    }
    return use->time > now || billing_month(use->time) < billing_month(now - BILL_DELAY) ||
           estimate_use(seeding->store, use, err);
}

static bool add_day(struct seeding *seeding, int day, struct error *err)
{
    const struct organisation *organisation = seeding->organisation;
    const int days_ago = billing_day(organisation->now) - day;
    const size_t spiker = first_in(organisation, "Research");
    const size_t roamer = first_in(organisation, "Platform");
    const bool weekend = day_weekday(day) % 6 == 0;
    for (size_t i = 0; i < spender_count(organisation); i++) {
        const bool spikes = i == spiker && days_ago == 2;
        if (!spikes && !rng_chance(&seeding->rng, weekend ? 6 : 88))
            continue;
        const int64_t cents =
            spikes ? 31000
                   : appetite(i) * rng_between(&seeding->rng, 40, 160) * (400 - days_ago) / 40000;
        const struct use use = {&organisation->people[i], &models[rng_index(&seeding->rng, 7) / 3],
                                i == roamer && days_ago < 9 ? "us-east5" : "eu",
                                billing_day_start(day) + rng_between(&seeding->rng, 0, 9 * HOUR),
                                cents * DECIMAL_CENT};
        if (!add_use(seeding, &use, err))
            return false;
    }
    const struct bill_row shared = {.project = "sbx-portal",
                                    .service = "Compute Engine",
                                    .sku = "E2 Instance Core running in Frankfurt",
                                    .location = "europe-west3"};
    return billing_day_start(day) > organisation->now - BILL_DELAY ||
           add_row(seeding, shared, billing_day_start(day), 7 * DECIMAL_ONE, err);
}

static bool import_bills(struct seeding *seeding, const struct actor *by, struct error *err)
{
    const int today = billing_day(seeding->organisation->now);
    AUTO_JSON json_t *files = json_pack("[s]", "billing-export.csv");
    if (!(seeding->import = importer_open(seeding->store, by, files, false, err)))
        return false;
    for (int day = month_first_day(month_of_day(today - 75)); day <= today; day++)
        if (!add_day(seeding, day, err))
            return false;
    AUTO_JSON json_t *summary = upload_summary(seeding->upload);
    bool fine =
        replay(seeding, err) && importer_close(seeding->store, seeding->import, summary, err);
    for (bool done = false; fine && !done;) {
        AUTO_JSON json_t *step = importer_settle(
            seeding->store, &(struct change){by, seeding->import, .reason = ""}, err);
        fine = step != NULL;
        done = json_is_true(json_object_get(step, "done"));
    }
    return fine;
}

/* Generous, but for Maria's and one more, which are about spent by now. */
static bool set_budgets(struct store *store, const struct organisation *organisation,
                        const struct actor *by, struct error *err)
{
    const int month = billing_month(organisation->now);
    const int days = billing_day(organisation->now) - month_first_day(month) + 1;
    AUTO_JSON json_t *teams = json_object();
    for (size_t i = 0; i < spender_count(organisation); i++) {
        const struct person *person = &organisation->people[i];
        const int64_t euros = (appetite(i) * (i == 0 ? days * 6 / 10 + 1 : 32) / 5000 + 1) * 50;
        json_object_set_new(teams, person->team->name,
                            json_integer(json_number(teams, person->team->name) + appetite(i)));
        const struct budget budget = {BY_USER, person->email,       month,
                                      true,    euros * DECIMAL_ONE, .currency = "EUR"};
        if ((appetite(i) > 1800 || i == first_in(organisation, "Research")) &&
            !store_set_budget(store, by, &budget, err))
            return false;
    }
    const char *team = NULL;
    json_t *cents = NULL;
    json_object_foreach (teams, team, cents) {
        const int64_t euros = (json_integer_value(cents) * 22 / 50000 + 1) * 500;
        if (!store_set_budget(store, by,
                              &(struct budget){BY_TEAM, team, month, true, euros * DECIMAL_ONE,
                                               .currency = "EUR"},
                              err))
            return false;
    }
    return true;
}

bool spend_seed(struct store *store, const struct organisation *organisation, struct error *err)
{
    const struct actor by = {FIRST_ADMIN, "192.0.2.10", {1U << ROLE_ADMIN}};
    struct seeding seeding = {store, organisation, upload_new(), .rng = {5}};
    store_set_now(store, organisation->now);
    const bool seeded =
        import_bills(&seeding, &by, err) && set_budgets(store, organisation, &by, err);
    upload_free(seeding.upload);
    string_release(&seeding.import);
    return seeded;
}

/* Straight into the store, as an agent's report would go: only a few of these people have a VM. */
void spend_some(struct world *world)
{
    const struct organisation *organisation = world->organisation;
    AUTO_ERROR struct error busy = {0};
    struct store *store = store_open(world->clients.portal->store_path, STORE_WRITE, &busy);
    bool fine = store && store_begin(store, &busy);
    for (size_t call = 0; fine && call < 6; call++) {
        const size_t person = call ? rng_index(&world->rng, spender_count(organisation)) : 0;
        const struct use use = {&organisation->people[person], &models[rng_index(&world->rng, 2)],
                                .time = store_now(store),
                                .dollars = rng_between(&world->rng, 1, 6) * DECIMAL_CENT};
        fine = estimate_use(store, &use, &busy);
    }
    if (fine)
        store_commit(store, &busy);
    store_close(store);
}
