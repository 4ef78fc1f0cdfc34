/* The spend commands: reports, alerts, budgets and the list of imports. */
#include "api/model/charge.h"
#include "base/tabular/notation.h"
#include "base/text.h"
#include "import/bills/bill.h"
#include "tui/command/printer.h"
#include "tui/command/rows.h"
#include "tui/spend/spend.h"
#include "tui/users/users.h"

#include <string.h>

#define REPORT_TIMEOUT MINUTE

const struct option_spec option_month = {"month", .value = "YYYY-MM", .help = "the invoice month"};
static const struct option_spec option_by = {
    "by", .value = "WHAT", .help = "user, team, project, model, day, kind or location",
    .choices = spend_by_names};
static const struct option_spec option_model = {"model", .value = "MODEL",
                                                .help = "only this model"};
const struct option_spec option_match = {"match", .value = "WORDS",
                                         .help = "only the rows that have these words"};
static const struct option_spec option_outside = {
    "outside", .help = "only models used outside the allowed locations"};

/* Options are passed on under their own names, so none that the command lacks can be there. */
static void ask(struct invocation *invocation, const char *route,
                void (*replied)(struct invocation *invocation, json_t *body))
{
    static const struct option_spec *const passed[] = {
        &option_month,   &option_by,    &option_user, &option_team,
        &option_project, &option_model, &option_sort};
    AUTO_BUF struct buf path = {0};
    AUTO_ERROR struct error err = {0};
    buf_add(&path, route);
    for (size_t i = 0; i < COUNT(passed); i++) {
        const char *value = invocation_option(invocation, passed[i]);
        if (value && !*value) { /* --team "$UNSET" must not report on everyone */
            error_set(&err, ERROR_USAGE, "--%s needs a value", passed[i]->name);
            invocation_finish(invocation, &err);
            return;
        }
        api_add_parameter(&path, passed[i]->name, value);
    }
    api_add_parameter(&path, "q", invocation_option(invocation, &option_match));
    api_add_parameter(&path, "outside", invocation_option(invocation, &option_outside) ? "on" : "");
    invocation_send(invocation, (struct api_request){buf_text(&path), .timeout = REPORT_TIMEOUT},
                    replied);
}

static void show(struct invocation *invocation, const struct resource *resource, json_t *reply,
                 describe_fn *describe)
{
    AUTO_SHEET struct sheet sheet = {0};
    describe(&sheet, reply, api_now(invocation->api));
    invocation_succeed(
        invocation, &(struct outcome){resource, json_object_get(reply, "rows"), .sheet = &sheet});
}

/* A slip in a name, or another manager's team, must not read as having spent nothing. */
static void describe_no_match(struct sheet *sheet, const json_t *report, UNUSED int64_t now)
{
    AUTO_FREE char *period = spend_period(report);
    sheet_text(sheet, TONE_STRONG, "%s", period);
    sheet_text(sheet, TONE_QUIET,
               "Nothing matches. Check the spelling; a manager sees only their own teams.");
}

static bool names_something(const struct invocation *invocation)
{
    return invocation_option(invocation, &option_user) ||
           invocation_option(invocation, &option_team) ||
           invocation_option(invocation, &option_project) ||
           invocation_option(invocation, &option_model) ||
           invocation_option(invocation, &option_match);
}

static void on_report(struct invocation *invocation, json_t *report)
{
    AUTO_ERROR struct error err = {0};
    enum spend_by by = BY_USER;
    json_t *rows = json_object_get(report, "rows");
    /* The portal says it once, but rows are saved, and put together with other months'. */
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_set_text(json_array_get(rows, i), "month", json_text(report, "month"));
    if (!spend_by_named(json_text(report, "by"), &by, &err)) {
        invocation_finish(invocation, &err);
    } else if (invocation->state) {
        invocation->count = (int64_t)json_array_size(rows);
        output_add(invocation->state, &spend_resources[by], rows);
        finish_saving(invocation, "row", "rows");
    } else if (!json_array_size(rows) && json_time(report, "imported") &&
               names_something(invocation)) {
        show(invocation, &spend_resources[by], report, describe_no_match);
    } else {
        show(invocation, &spend_resources[by], report, describe_spend_report);
    }
}

static void ask_for_report(struct invocation *invocation, UNUSED json_t *export_noted)
{
    ask(invocation, "/v1/spend", on_report);
}

static void run_spend_report(struct invocation *invocation)
{
    AUTO_BUF struct buf asked = {0};
    for (size_t i = 0; i < invocation->arguments.given_count; i++) {
        const struct given_option *given = &invocation->arguments.given[i];
        if (given->option != &option_file &&
            options_include(invocation->command->options, given->option))
            buf_printf(&asked, "%s%s:%s", asked.length ? " " : "", given->option->name,
                       given->value);
    }
    AUTO_ERROR struct error err = {0};
    if (!invocation_option(invocation, &option_file))
        ask_for_report(invocation, NULL);
    else if (!start_saving(invocation, buf_text(&asked), ask_for_report, &err))
        invocation_finish(invocation, &err);
}

static void on_alerts(struct invocation *invocation, json_t *reply)
{
    show(invocation, &spend_alerts_resource, reply, describe_spend_alerts);
}

static void run_spend_alerts(struct invocation *invocation)
{
    ask(invocation, "/v1/spend/alerts", on_alerts);
}

static void on_budgets(struct invocation *invocation, json_t *reply)
{
    show(invocation, &budgets_resource, reply, describe_budgets);
}

static void run_spend_budgets(struct invocation *invocation)
{
    ask(invocation, "/v1/spend/budgets", on_budgets);
}

static void on_imports(struct invocation *invocation, json_t *reply)
{
    show(invocation, &spend_imports_resource, reply, describe_imports);
}

static void run_spend_imports(struct invocation *invocation)
{
    ask(invocation, "/v1/spend/imports", on_imports);
}

static const struct option_spec option_block = {"block",
                                                .help = "block model calls once it is spent"};

/* That of --currency, or of the sign or code beside the amount; "" leaves it to the portal. The
 * caller frees it. */
static char *currency_meant(const struct invocation *invocation, struct error *err)
{
    static const char number[] = "0123456789.,+-' ";
    const char *typed = invocation_operand(invocation);
    const char *named = invocation_option(invocation, &option_currency);
    const char *start = typed + strspn(typed, number);
    AUTO_FREE char *sign = xstrndup(start, strcspn(start, number));
    const char *shown = currency_is_valid(sign) ? sign : bill_currency_of_sign(sign);
    if (named && (!shown || text_equal(shown, named) || text_equal(sign, "$")))
        return xstrdup(named);
    if (!named && (shown || !*start || text_equal(typed, "none")))
        return xstrdup(shown ? shown : "");
    if (named)
        error_set(err, ERROR_USAGE, "\"%s\" is not in %s", typed, named);
    else
        error_set(err, ERROR_USAGE, "the currency of \"%s\" is not known", typed);
    error_set_next(err, "Give a plain number, and name the currency like --currency EUR.");
    return NULL;
}

/* The portal shows a budget in dollars in the bill's currency. */
static char *amount_set(const struct invocation *invocation, const json_t *row)
{
    AUTO_ERROR struct error checked_before = {0};
    AUTO_FREE char *meant = currency_meant(invocation, &checked_before);
    const bool converted = meant && *meant && !text_equal(meant, json_text(row, "currency"));
    return xasprintf("%s %s%s", decimal_shown(json_decimal(row, "budget"), 2).text,
                     json_text(row, "currency"), converted ? " (converted from USD)" : "");
}

static void on_set(struct invocation *invocation, json_t *reply)
{
    json_t *row = json_array_get(json_object_get(reply, "rows"), 0);
    const char *team = invocation_option(invocation, &option_team);
    const char *name = team ? team : invocation_option(invocation, &option_user);
    AUTO_FREE char *amount = amount_set(invocation, row);
    AUTO_FREE char *summary =
        row ? xasprintf("%s has %s a month from %s, and has used %d%%.%s", name, amount,
                        json_text(row, "month"), budget_percent(row),
                        json_flag(row, "blocks") ? " At 100% model calls are blocked." : "")
            : xasprintf("%s has no budget now.", name);
    AUTO_JSON json_t *none = json_object();
    invocation_succeed(invocation,
                       &(struct outcome){&budgets_resource, row ? row : none, .summary = summary});
}

static void run_spend_budget(struct invocation *invocation)
{
    const char *typed = invocation_operand(invocation);
    const bool removes = text_equal(typed, "none");
    AUTO_ERROR struct error err = {0};
    decimal amount = 0;
    if (removes && invocation_option(invocation, &option_block)) {
        error_set(&err, ERROR_USAGE, "--block does not go with none, which removes the budget");
        error_set_next(&err, "Give an amount, or leave out --block.");
        invocation_finish(invocation, &err);
        return;
    }
    if (!removes && !notation_number(&(struct notation){0}, typed, &amount, &err)) {
        err.code = ERROR_USAGE;
        error_set_next(&err, "Give an amount like 1500 or 99.50, or none to remove the budget.");
        invocation_finish(invocation, &err);
        return;
    }
    AUTO_FREE char *currency = currency_meant(invocation, &err);
    if (!currency) {
        invocation_finish(invocation, &err);
        return;
    }
    AUTO_JSON json_t *body = json_pack("{snsb}", "amount", "blocks",
                                       invocation_option(invocation, &option_block) != NULL);
    if (!removes)
        json_set_decimal(body, "amount", amount);
    json_set_text(body, "user", invocation_option(invocation, &option_user));
    json_set_text(body, "team", invocation_option(invocation, &option_team));
    json_set_text(body, "month", invocation_option(invocation, &option_month));
    json_set_text(body, "currency", currency);
    invocation_send(invocation,
                    (struct api_request){"/v1/spend/budgets", body, .effect = API_CHANGES_ONCE},
                    on_set);
}

const struct command *const spend_commands[] = {
    COMMAND("spend report", "[--month YYYY-MM] [--by WHAT]", "show who spends what",
            run_spend_report, .resource = &spend_resources[BY_USER],
            .options =
                OPTIONS(&option_month, &option_by, &option_user, &option_team, &option_project,
                        &option_model, &option_outside, &option_match, &option_sort, &option_file)),
    COMMAND("spend alerts", "", "list budgets near their end, odd days and wrong locations",
            run_spend_alerts, .resource = &spend_alerts_resource,
            .options = OPTIONS(&option_month)),
    COMMAND("spend budget", "AMOUNT|none --user EMAIL|--team TEAM",
            "set or remove a monthly budget", run_spend_budget, TAKES_ONE, NULL, PERMIT_SET_BUDGET,
            COMMAND_CHANGES,
            .options = OPTIONS(&option_user, &option_team, &option_currency, &option_month,
                               &option_block)),
    COMMAND("spend budgets", "", "list budgets, and how much of each is used", run_spend_budgets,
            .resource = &budgets_resource,
            .options = OPTIONS(&option_month, &option_user, &option_team)),
    &spend_import_command,
    COMMAND("spend imports", "", "list imports, newest first", run_spend_imports,
            .resource = &spend_imports_resource),
    &spend_undo_command,
    NULL,
};
