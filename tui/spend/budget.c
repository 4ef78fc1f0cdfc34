/* Setting a monthly budget. */
#include "tui/spend/commands.h"

#include "api/model/charge.h"
#include "base/tabular/notation.h"
#include "base/text.h"
#include "import/bills/bill.h"
#include "tui/spend/details.h"

#include <string.h>

const struct option_spec option_block = {"block", .help = "block model calls once it is spent"};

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

void run_spend_budget(struct invocation *invocation)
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
