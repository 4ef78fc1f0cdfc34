#include "api/model/spend.h"

#include "base/text.h"

#define FIELD(name, label)                                                                         \
    {                                                                                              \
        name, label, FIELD_TEXT, .traits = FIELD_BRIEF                                             \
    }
#define AMOUNTS                                                                                    \
    FIELD("currency", "Currency"), FIELD("billed", "Billed"), FIELD("estimated", "Estimated"),     \
        FIELD("unbilled", "Not yet billed"), FIELD("so_far", "So far"),                            \
        FIELD("last_month", "Last month"), FIELD("change_percent", "Change"),                      \
        FIELD("forecast", "Forecast"), FIELD("budget", "Budget")
#define RESOURCE(plural, one, needed, ...)                                                         \
    {                                                                                              \
        plural, one, .permit = (needed), .fields = (const struct field[]){__VA_ARGS__},            \
                     .field_count = COUNT(((const struct field[]){__VA_ARGS__}))                   \
    }
#define REPORT(...)                                                                                \
    RESOURCE("spend", "spend", PERMIT_READ_SPEND, __VA_ARGS__, FIELD("month", "Month"))

const char *const spend_by_names[] = {"user", "team", "project",  "model",
                                      "day",  "kind", "location", NULL};

const struct resource spend_resources[BY_COUNT] = {
    [BY_USER] =
        REPORT(FIELD("user", "Person"), FIELD("name", "Name"), FIELD("team", "Team"), AMOUNTS),
    [BY_TEAM] = REPORT(FIELD("team", "Team"), AMOUNTS),
    [BY_PROJECT] = REPORT(FIELD("project", "Project"), AMOUNTS),
    [BY_MODEL] = REPORT(FIELD("model", "Model"), AMOUNTS),
    [BY_DAY] = REPORT(FIELD("day", "Day"), AMOUNTS),
    [BY_KIND] = REPORT(FIELD("kind", "Kind"), AMOUNTS, FIELD("tokens", "Tokens")),
    [BY_LOCATION] = REPORT(FIELD("location", "Location"), AMOUNTS),
};

const struct resource spend_imports_resource =
    RESOURCE("imports", "spend_import", PERMIT_READ_ALL_SPEND, FIELD("id", "Id"),
             {"time", "Time", FIELD_TIME, .traits = FIELD_BRIEF}, FIELD("actor", "By"),
             FIELD("status", "Status"), FIELD("rows", "Rows"), FIELD("months", "Months"),
             FIELD("files", "Files"), {"changes", "Changes", FIELD_JSON, .traits = 0});

const struct resource budgets_resource =
    RESOURCE("budgets", "budget", PERMIT_READ_SPEND, FIELD("user", "Person"), FIELD("team", "Team"),
             FIELD("month", "Month"), FIELD("currency", "Currency"), FIELD("budget", "Budget"),
             FIELD("so_far", "So far"), FIELD("percent", "Used"), FIELD("blocks", "Blocks"));

const struct resource spend_alerts_resource =
    RESOURCE("alerts", "spend_alert", PERMIT_READ_SPEND, FIELD("type", "Type"),
             FIELD("user", "Person"), FIELD("team", "Team"), FIELD("month", "Month"),
             FIELD("currency", "Currency"), FIELD("amount", "Amount"), FIELD("budget", "Budget"),
             FIELD("budget_as_set", "As set"), FIELD("blocks", "Blocks"), FIELD("day", "Day"),
             FIELD("usual", "Usual"), FIELD("locations", "Locations"), FIELD("text", "In words"));

bool spend_by_named(const char *name, enum spend_by *by, struct error *err)
{
    /* The Spend screen's words for these two. */
    name = text_equal(name, "person") ? "user" : text_equal(name, "tokens") ? "kind" : name;
    for (*by = 0; *by < BY_COUNT; ++*by)
        if (!name || text_equal(spend_by_names[*by], name))
            return true;
    error_set(err, ERROR_USAGE, "spend cannot be grouped by \"%s\"", name);
    return advise(err, "Use user, team, project, model, day, kind or location.");
}
