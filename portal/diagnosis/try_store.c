#include "portal/diagnosis/try_store.h"

#include "portal/db/sql.h"

#include <stdlib.h>

static const char *const stage_names[TRY_COUNT] = {"", "certificate", "renewal", "ssh"};

bool store_note_try(struct store *store, const char *device_id, enum try_stage stage,
                    const struct try *try, struct error *err)
{
    return sql_run(store, "REPLACE INTO tries VALUES (?, ?, now(), ?, ?, ?, ?)",
                   VALUES(TEXT(device_id), TEXT(stage_names[stage]), NUMBER(try->presented),
                          TEXT(try->fault), TEXT(try->vm_id), TEXT(try->certificate)),
                   err);
}

bool store_find_try(struct store *store, const char *device_id, enum try_stage stage,
                    struct try *try, struct error *err)
{
    /* Failures from before the laptop enrolled again no longer count. */
    struct rows rows = sql_select(store,
                                  "SELECT time, presented, fault, vm_id, certificate FROM tries"
                                  " WHERE device = ?1 AND stage = ?2"
                                  " AND time >= (SELECT signed_in FROM devices WHERE id = ?1)",
                                  VALUES(TEXT(device_id), TEXT(stage_names[stage])));
    if (sql_next(&rows))
        *try = (struct try){sql_number(&rows, 0), sql_number(&rows, 1), xstrdup(sql_text(&rows, 2)),
                            xstrdup(sql_text(&rows, 3)), xstrdup(sql_text(&rows, 4))};
    else
        *try = (struct try){.fault = xstrdup(""), .vm_id = xstrdup(""), .certificate = xstrdup("")};
    return sql_finish(&rows, err);
}

void try_free(struct try *try)
{
    free(try->fault);
    free(try->vm_id);
    free(try->certificate);
    *try = (struct try){0};
}
