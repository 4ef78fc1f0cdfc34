/* Reading spend: reports, alerts, budgets and the list of imports. */
#include "tui/spend/commands.h"

#include "base/text.h"
#include "tui/cli/output.h"
#include "tui/spend/details.h"

#define REPORT_TIMEOUT MINUTE

const struct option_spec option_month = {"month", .value = "YYYY-MM", .help = "the invoice month"};
const struct option_spec option_by = {"by", .value = "WHAT",
                                      .help = "user, team, project, model, day, kind or location",
                                      .choices = spend_by_names};
const struct option_spec option_model = {"model", .value = "MODEL", .help = "only this model"};
const struct option_spec option_match = {"match", .value = "WORDS",
                                         .help = "only the rows that have these words"};
const struct option_spec option_outside = {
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

void run_spend_report(struct invocation *invocation)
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

void run_spend_alerts(struct invocation *invocation)
{
    ask(invocation, "/v1/spend/alerts", on_alerts);
}

static void on_budgets(struct invocation *invocation, json_t *reply)
{
    show(invocation, &budgets_resource, reply, describe_budgets);
}

void run_spend_budgets(struct invocation *invocation)
{
    ask(invocation, "/v1/spend/budgets", on_budgets);
}

static void on_imports(struct invocation *invocation, json_t *reply)
{
    show(invocation, &spend_imports_resource, reply, describe_imports);
}

void run_spend_imports(struct invocation *invocation)
{
    ask(invocation, "/v1/spend/imports", on_imports);
}
