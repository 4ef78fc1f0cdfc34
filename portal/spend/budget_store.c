#include "portal/spend/budget_store.h"

#include "base/date.h"
#include "base/json.h"
#include "base/text.h"
#include "portal/audit/store.h"
#include "portal/db/sql.h"
#include "portal/spend/state_store.h"
#include "portal/vms/store.h"

static const struct actor portal = {.name = "portal"};

bool store_set_budget(struct store *store, const struct actor *by, const struct budget *budget,
                      struct error *err)
{
    const struct decimal_text amount = decimal_exact(budget->amount);
    if (!sql_run(store, "REPLACE INTO budgets VALUES (?1, fold(?2), ?3, ?2, ?4, ?5, ?6)",
                 VALUES(NUMBER(budget->kind), TEXT(budget->name), NUMBER(budget->month),
                        TEXT(budget->exists ? amount.text : ""), TEXT(budget->currency),
                        NUMBER(budget->blocks)),
                 err) ||
        !store_revise_spend(store, err))
        return false;
    json_t *detail = json_pack("{ss}", "month", month_text(budget->month).text);
    if (budget->exists)
        json_object_set_new(detail, "blocks", json_boolean(budget->blocks));
    return store_record(
        store, by,
        (struct event_draft){budget->exists ? EVENT_BUDGET_SET : EVENT_BUDGET_REMOVED, budget->name,
                             budget->kind == BY_USER ? budget->name : NULL, .detail = detail},
        err);
}

bool store_each_budget(struct store *store, enum spend_by kind, int month,
                       void (*visit)(void *context, const char *key, const struct budget *budget),
                       void *context, struct error *err)
{
    /* With max(), SQLite takes the other columns from the row that has it. */
    struct rows rows = sql_select(store,
                                  "SELECT key, name, max(since), amount, currency, blocks"
                                  " FROM budgets WHERE kind = ? AND since <= ? GROUP BY key",
                                  VALUES(NUMBER(kind), NUMBER(month)));
    while (sql_next(&rows)) {
        struct budget budget = {kind,
                                sql_text(&rows, 1),
                                (int)sql_number(&rows, 2),
                                true,
                                .currency = sql_text(&rows, 4),
                                .blocks = sql_number(&rows, 5)};
        if (decimal_parse(sql_text(&rows, 3), &budget.amount))
            visit(context, sql_text(&rows, 0), &budget);
    }
    return sql_finish(&rows, err);
}

bool store_budget_block(struct store *store, const char *email, char **budget, struct error *err)
{
    struct rows rows =
        sql_select(store, "SELECT budget FROM spend_blocks WHERE user = ?", VALUES(TEXT(email)));
    *budget = sql_next(&rows) ? xstrdup(sql_text(&rows, 0)) : NULL;
    return sql_finish(&rows, err);
}

json_t *store_budget_blocks(struct store *store, struct error *err)
{
    AUTO_JSON json_t *blocks = json_object();
    struct rows rows = sql_select(store, "SELECT user, budget FROM spend_blocks", NO_VALUES);
    while (sql_next(&rows))
        json_set_text(blocks, sql_text(&rows, 0), sql_text(&rows, 1));
    return sql_finish(&rows, err) ? json_incref(blocks) : NULL;
}

bool store_set_budget_block(struct store *store, const char *email, const char *budget,
                            struct error *err)
{
    return (budget ? sql_run(store, "REPLACE INTO spend_blocks VALUES (?, ?)",
                             VALUES(TEXT(email), TEXT(budget)), err)
                   : sql_run(store, "DELETE FROM spend_blocks WHERE user = ?", VALUES(TEXT(email)),
                             err)) &&
           store_alert_vms_of(store, email, err) &&
           store_record(store, &portal,
                        (struct event_draft){budget ? EVENT_BUDGET_BLOCKED : EVENT_BUDGET_UNBLOCKED,
                                             email, email,
                                             .detail = json_pack("{ss*}", "by", budget)},
                        err);
}

bool store_has_notice(struct store *store, const char *key, bool *has, struct error *err)
{
    int64_t seq = 0;
    const bool fine = sql_get_number(store, "SELECT seq FROM spend_notices WHERE key = ?",
                                     VALUES(TEXT(key)), &seq, err);
    *has = seq != 0;
    return fine;
}

bool store_give_notice(struct store *store, const char *key, const json_t *alert, struct error *err)
{
    static const char *const public_members[] = {"month", "day", "locations"};
    json_t *detail = json_object();
    for (size_t i = 0; i < COUNT(public_members); i++)
        json_set_nonempty(detail, public_members[i], json_text(alert, public_members[i]));
    const char *user = json_string_value(json_object_get(alert, "user"));
    AUTO_FREE char *whole = json_encode(alert);
    return store_record(store, &portal,
                        (struct event_draft){event_type_named(json_text(alert, "type")),
                                             user ? user : json_text(alert, "team"),
                                             text_equal(user, UNATTRIBUTED) ? NULL : user,
                                             .detail = detail},
                        err) &&
           sql_run(store, "INSERT INTO spend_notices VALUES (?, (SELECT max(seq) FROM events), ?)",
                   VALUES(TEXT(key), TEXT(whole)), err);
}

bool store_notice_of(struct store *store, int64_t seq, json_t **alert, struct error *err)
{
    struct rows rows =
        sql_select(store, "SELECT alert FROM spend_notices WHERE seq = ?", VALUES(NUMBER(seq)));
    if (sql_next(&rows))
        *alert = json_loads(sql_text(&rows, 0), 0, NULL);
    return sql_finish(&rows, err);
}
