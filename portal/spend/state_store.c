#include "portal/spend/state_store.h"

#include "api/model/charge.h"
#include "portal/db/sql.h"

#include <stdio.h>

#define IN_FORCE " FROM spend_spans CROSS JOIN spend_imports ON n = import WHERE state = 'applied'"

bool store_spend_state(struct store *store, struct spend_state *state, struct error *err)
{
    struct rows rows = sql_select(store, "SELECT revision, estimated FROM spend_state", NO_VALUES);
    *state = sql_next(&rows) ? (struct spend_state){sql_number(&rows, 0), sql_number(&rows, 1)}
                             : (struct spend_state){0};
    return sql_finish(&rows, err);
}

bool store_revise_spend(struct store *store, struct error *err)
{
    return sql_run(store, "UPDATE spend_state SET revision = revision + 1", NO_VALUES, err);
}

bool store_shed_memory(struct store *store, struct error *err)
{
    const bool shed = sql_script(store, "PRAGMA shrink_memory", err);
    memory_return_unused();
    return shed;
}

static bool read_currency(struct store *store, int month, struct billed_month *billed,
                          struct error *err)
{
    struct rows rows = sql_select(
        store,
        "SELECT currency, (SELECT rate" IN_FORCE " AND month <= ?1 AND currency = latest.currency"
        "  AND rate <> '0.00' ORDER BY month DESC, edition DESC LIMIT 1)"
        " FROM (SELECT DISTINCT currency" IN_FORCE " AND month ="
        "  (SELECT month" IN_FORCE " AND month <= ?1 ORDER BY month DESC LIMIT 1)) AS latest",
        VALUES(NUMBER(month)));
    for (; sql_next(&rows); billed->currency_count++) {
        snprintf(billed->currency, sizeof billed->currency, "%s", sql_text(&rows, 0));
        decimal_parse(sql_text(&rows, 1), &billed->rate);
    }
    return sql_finish(&rows, err);
}

bool store_billed_month(struct store *store, int month, struct billed_month *billed,
                        struct error *err)
{
    *billed = (struct billed_month){0};
    struct rows rows =
        sql_select(store,
                   "SELECT min(start), max(iif(start < time, min(end, time), end)), max(time),"
                   "  count(DISTINCT iif(kind = ?2, account, NULL)) >= max(count(DISTINCT "
                   "nullif(account, '')), 1),"
                   "  EXISTS (SELECT 1" IN_FORCE " AND month > ?1)" IN_FORCE " AND month = ?1",
                   VALUES(NUMBER(month), NUMBER(SOURCE_INVOICE)));
    if (sql_next(&rows))
        *billed = (struct billed_month){sql_number(&rows, 0), sql_number(&rows, 1),
                                        sql_number(&rows, 2), sql_number(&rows, 3) != 0,
                                        .has_successor = sql_number(&rows, 4) != 0};
    return sql_finish(&rows, err) && read_currency(store, month, billed, err);
}
