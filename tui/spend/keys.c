/* What keys do on the Spend screen. */
#include "api/model/billing_day.h"
#include "base/shell.h"
#include "base/text.h"
#include "tui/command/rows.h"
#include "tui/command/table.h"
#include "tui/spend/spend.h"
#include "tui/spend/view.h"
#include "widgets/prompt.h"

static bool on_spend(const struct console *console)
{
    return spend_view_of(console->view) != NULL;
}

static bool on_filtered_spend(const struct console *console)
{
    return on_spend(console) && *json_text(spend_view_of(console->view)->query, "q");
}

/* The selected row's person or team, or else the one that the whole view is about; or NULL. */
static const char *subject_of(const struct console *console, enum spend_by kind)
{
    const struct spend_view *spend = spend_view_of(console->view);
    if (!spend)
        return NULL;
    const char *key = json_text(spend_view_by(spend) == kind ? spend_view_row(spend) : spend->query,
                                spend_by_names[kind]);
    return *key && *key != '(' ? key : NULL;
}

static bool on_spend_of_person(const struct console *console)
{
    return subject_of(console, BY_USER) != NULL;
}

static bool on_budget_holder(const struct console *console)
{
    return subject_of(console, BY_USER) || subject_of(console, BY_TEAM);
}

static void act_spend_month(struct console *console, const struct binding *binding,
                            UNUSED int32_t key)
{
    struct spend_view *spend = spend_view_of(console->view);
    const int running = billing_month(api_now(console->api));
    int month = running;
    month_parse(json_text(spend->query, "month"), &month);
    month += binding->amount;
    spend_view_set(spend, "month", month >= running ? NULL : month_text(month).text);
}

static void act_spend_group(struct console *console, const struct binding *binding,
                            UNUSED int32_t key)
{
    struct spend_view *spend = spend_view_of(console->view);
    const int by = ((int)spend_view_by(spend) + BY_COUNT + binding->amount) % BY_COUNT;
    spend_view_set(spend, "sort", NULL);
    spend_view_set(spend, "by", spend_by_names[by]);
}

const char *spend_sort(const struct spend_view *spend)
{
    const char *sort = json_text(spend->query, "sort");
    return *sort ? sort : spend_view_by(spend) == BY_DAY ? "day" : "-so_far";
}

static void act_spend_sort(struct console *console, UNUSED const struct binding *binding,
                           UNUSED int32_t key)
{
    struct spend_view *spend = spend_view_of(console->view);
    const enum spend_by by = spend_view_by(spend);
    const char *const orders[] = {spend_by_names[by], "-so_far",         "-forecast",
                                  "-last_month",      "-change_percent", "-budget"};
    const size_t count = by == BY_DAY ? 2 : COUNT(orders) - (by > BY_TEAM);
    const char *sort = spend_sort(spend);
    size_t at = 0;
    while (at + 1 < count && !text_equal(orders[at] + (*orders[at] == '-'), sort + (*sort == '-')))
        at++;
    if (at + 1 < count && text_equal(orders[at + 1], "-forecast") &&
        !spend_is_running(spend->report))
        at++;
    spend_view_set(spend, "sort", orders[(at + 1) % count]);
}

static void act_spend_reverse(struct console *console, UNUSED const struct binding *binding,
                              UNUSED int32_t key)
{
    struct spend_view *spend = spend_view_of(console->view);
    const char *sort = spend_sort(spend);
    AUTO_FREE char *reversed = *sort == '-' ? xstrdup(sort + 1) : xasprintf("-%s", sort);
    spend_view_set(spend, "sort", reversed);
}

static void keep_filter(struct console *console, UNUSED const struct question *question,
                        const char *answer)
{
    struct spend_view *spend = spend_view_of(console->view);
    spend_view_set(spend, "q", answer);
    spend->typing = false;
}

void spend_follow_typing(struct console *console)
{
    struct spend_view *spend = spend_view_of(console->view);
    if (!spend->typing)
        return;
    spend->typing =
        console->prompting == PROMPT_QUESTION && console->question.answered == keep_filter;
    spend_view_set(spend, "q", spend->typing ? prompt_text() : NULL);
}

static void act_spend_filter(struct console *console, UNUSED const struct binding *binding,
                             UNUSED int32_t key)
{
    spend_view_of(console->view)->typing = true;
    input_ask(console,
              (struct question){xstrdup("/"),
                                "Words of a name, email or team. Enter keeps them, Esc cancels.",
                                .answered = keep_filter},
              "");
}

static void act_spend_unfilter(struct console *console, UNUSED const struct binding *binding,
                               UNUSED int32_t key)
{
    spend_view_set(spend_view_of(console->view), "q", NULL);
}

static void export_report(struct console *console, const struct question *question,
                          const char *answer)
{
    const json_t *query = spend_view_of(console->view)->query;
    AUTO_FREE char *path = path_as_typed(answer);
    struct arguments arguments = {0};
    for (const struct option_spec *const *option = question->command->options; *option; option++) {
        const char *value = json_text(query, *option == &option_match ? "q" : (*option)->name);
        if (*value)
            arguments_set(&arguments, *option, value);
    }
    arguments_set(&arguments, &option_file, path);
    task_start(task_new(console, question->command, &arguments, NULL));
}

static void act_spend_export(struct console *console, const struct binding *binding,
                             UNUSED int32_t key)
{
    const struct spend_view *spend = spend_view_of(console->view);
    AUTO_FREE char *name = xasprintf("spend-%s-by-%s.csv", json_text(spend->report, "month"),
                                     spend_by_names[spend_view_by(spend)]);
    input_ask(console,
              (struct question){xstrdup("Export to: "),
                                "Every row, with exact amounts. End the name with .csv or .jsonl.",
                                command_named(binding->command), .answered = export_report},
              name);
}

/* The command is put on the prompt with the amount left to type, so that it can be read first. */
static void act_spend_budget(struct console *console, UNUSED const struct binding *binding,
                             UNUSED int32_t key)
{
    const char *user = subject_of(console, BY_USER);
    AUTO_FREE char *quoted = shell_quote(user ? user : subject_of(console, BY_TEAM));
    AUTO_FREE char *line = xasprintf("spend budget --%s %s ", user ? "user" : "team", quoted);
    input_open_prompt(console, PROMPT_COMMAND);
    prompt_replace(0, line);
    completion_update(console);
}

static void act_spend_person(struct console *console, UNUSED const struct binding *binding,
                             UNUSED int32_t key)
{
    AUTO_JSON json_t *link = link_to_key(&users_resource, subject_of(console, BY_USER));
    nav_follow(console, link);
}

// clang-format off
const struct binding spend_keys[] = {
    {{'b', PRESS_RIGHT}, IN_PAGE, act_spend_group, "b", "in Spend: by person, team, model and so on; also ← →",
     "group", .amount = 1, .applies = on_spend, .permit = PERMIT_READ_SPEND},
    {{PRESS_LEFT}, IN_PAGE, act_spend_group, .amount = -1, .applies = on_spend},
    {{'['}, IN_PAGE, act_spend_month, "[ ]", "in Spend: the month before or after", "month",
     .amount = -1, .applies = on_spend, .permit = PERMIT_READ_SPEND},
    {{']'}, IN_PAGE, act_spend_month, .amount = 1, .applies = on_spend},
    {{'/'}, IN_PAGE, act_spend_filter, "/", .footer = "filter", .applies = on_spend},
    {{'e'}, IN_PAGE, act_spend_export, "e", .footer = "export", .command = "spend report",
     .dependence = ON_ROWS, .applies = on_spend},
    {{'B'}, IN_PAGE, act_spend_budget, "B", "in Spend: set that person's or team's budget", "budget",
     .command = "spend budget", .dependence = ON_ROWS, .applies = on_budget_holder},
    {{'p'}, IN_PAGE, act_spend_person, "p", .footer = "person", .dependence = ON_ROWS,
     .applies = on_spend_of_person},
    {{'o'}, IN_PAGE, act_spend_sort, "o", .footer = "sort", .applies = on_spend},
    {{'O'}, IN_PAGE, act_spend_reverse, .applies = on_spend},
    {{PRESS_ESCAPE}, IN_PAGE, act_spend_unfilter, .applies = on_filtered_spend},
    {.run = NULL},
};
// clang-format on
