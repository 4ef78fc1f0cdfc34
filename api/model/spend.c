/* Spend reports, billing days and charges. */
#include "api/model/spend.h"

#include "api/model/billing_day.h"
#include "api/model/charge.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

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

static int first_sunday(int year, int month)
{
    const int first = day_of_date((struct date){year, month, 1});
    return first + (7 - day_weekday(first)) % 7;
}

/* The rule since 2007. C offers other zones only by changing the whole process's. Clocks change
 * at 02:00, so the day of a change still starts on the old time. */
int64_t billing_day_start(int day)
{
    const int year = 1970 + month_of_day(day) / 12;
    const bool summer = day > first_sunday(year, 3) + 7 && day <= first_sunday(year, 11);
    return day * DAY + (summer ? 7 : 8) * HOUR;
}

int billing_day(int64_t time)
{
    const int day = (int)(time / DAY);
    const int64_t since_midnight = time % DAY;
    if (since_midnight / HOUR != 7)
        return since_midnight < 7 * HOUR ? day - 1 : day;
    return time < billing_day_start(day) ? day - 1 : day;
}

int billing_month(int64_t time)
{
    return month_of_day(billing_day(time));
}

int64_t billing_month_start(int month)
{
    return billing_day_start(month_first_day(month));
}

#define LARGEST_NUMBER 70000000 /* as a minute, in the year 2103 */
enum {
    MOST_NUMBERS = 5
};

const char *const source_kind_names[] = {"export", "statement", "download", "invoice", NULL};

bool source_kind_named(const char *name, enum source_kind *kind)
{
    for (*kind = 0; source_kind_names[*kind]; ++*kind)
        if (text_equal(source_kind_names[*kind], name))
            return true;
    return false;
}

bool currency_is_valid(const char *code)
{
    return strspn(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == 3 && !code[3];
}

/* Without printf, which took a third of an import's time. */
static void add_numbers(struct buf *text, const int32_t *numbers, size_t count)
{
    char line[MOST_NUMBERS * sizeof "2147483647"];
    char *at = line + sizeof line;
    while (count-- > 0) {
        *--at = ' ';
        int32_t rest = numbers[count];
        do
            *--at = (char)('0' + rest % 10);
        while (rest /= 10);
    }
    buf_add_bytes(text, at, (size_t)(line + sizeof line - at));
}

void charge_write(struct buf *text, const struct charge *charge)
{
    const int32_t numbers[MOST_NUMBERS] = {charge->item, charge->rows, charge->start, charge->end,
                                           charge->exported};
    add_numbers(text, numbers, COUNT(numbers));
    buf_add(text, decimal_exact(charge->amount).text);
    buf_add_char(text, ';');
}

void charge_renumber(struct buf *text, const char *start, const char *end, int32_t item)
{
    const char *rest = strchr(start, ' ') + 1;
    add_numbers(text, &item, 1);
    buf_add_bytes(text, rest, (size_t)(end - rest));
}

static bool take_number(const char **text, int32_t *number)
{
    const char *start = *text;
    for (*number = 0; **text >= '0' && **text <= '9' && *number <= LARGEST_NUMBER; ++*text)
        *number = *number * 10 + (**text - '0');
    return *text > start && *number <= LARGEST_NUMBER && *(*text)++ == ' ';
}

bool charge_take(const char **text, struct charge *charge)
{
    return take_number(text, &charge->item) && take_number(text, &charge->rows) &&
           take_number(text, &charge->start) && take_number(text, &charge->end) &&
           take_number(text, &charge->exported) && decimal_take(text, &charge->amount) &&
           *(*text)++ == ';' && charge->rows > 0 && charge->end >= charge->start &&
           decimal_abs(charge->amount) < LARGEST_CHARGE;
}

int charge_order(const void *left, const void *right)
{
    const struct charge *a = left;
    const struct charge *b = right;
    if (a->bundle != b->bundle)
        return a->bundle - b->bundle;
    if (a->start != b->start)
        return a->start - b->start;
    if (a->item != b->item)
        return a->item - b->item;
    return a->exported != b->exported ? a->exported - b->exported : a->end - b->end;
}

size_t charges_merge(struct charge *charges, size_t count)
{
    if (count)
        qsort(charges, count, sizeof *charges, charge_order);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct charge *last = kept ? &charges[kept - 1] : NULL;
        if (last && charge_order(last, &charges[i]) == 0 &&
            last->rows <= LARGEST_NUMBER - charges[i].rows &&
            decimal_abs(last->amount + charges[i].amount) < LARGEST_CHARGE) {
            last->amount += charges[i].amount;
            last->rows += charges[i].rows;
        } else {
            charges[kept++] = charges[i];
        }
    }
    return kept;
}
