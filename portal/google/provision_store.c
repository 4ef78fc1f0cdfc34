#include "portal/google/provision_store.h"

#include "base/text.h"
#include "portal/audit/store.h"
#include "portal/db/sql.h"

#include <stdlib.h>

#define SELECT_RUN                                                                                 \
    "SELECT user, step, project, machine, actor, operation, error, fix, adopts_project,"           \
    " adopts_machine, started, step_began, due, failures, restart_due, state, notes"               \
    " FROM provisions"

const char *const provision_state_names[] = {"none", "running", "done", "failed"};

static bool read_run(struct rows rows, struct provision *run, struct error *err)
{
    char **const texts[] = {&run->user,  &run->step,      &run->project, &run->machine,
                            &run->actor, &run->operation, &run->error,   &run->fix};
    int64_t *const numbers[] = {
        &run->adopts_project, &run->adopts_machine, &run->started, &run->step_began, &run->due,
        &run->failures,       &run->restart_due};
    *run = (struct provision){0};
    if (sql_next(&rows)) {
        int column = 0;
        for (size_t i = 0; i < COUNT(texts); i++)
            *texts[i] = xstrdup(sql_text(&rows, column++));
        for (size_t i = 0; i < COUNT(numbers); i++)
            *numbers[i] = sql_number(&rows, column++);
        while (run->state < PROVISION_FAILED &&
               !text_equal(provision_state_names[run->state], sql_text(&rows, column)))
            run->state++;
        run->notes = json_loads(sql_text(&rows, column + 1), 0, NULL);
    }
    return sql_finish(&rows, err);
}

bool store_find_provision(struct store *store, const char *email, struct provision *provision,
                          struct error *err)
{
    return read_run(sql_select(store, SELECT_RUN " WHERE user = ?", VALUES(TEXT(email))), provision,
                    err);
}

bool store_next_provision(struct store *store, struct provision *provision, struct error *err)
{
    return read_run(
        sql_select(store, SELECT_RUN " WHERE state = 'running' ORDER BY due LIMIT 1", NO_VALUES),
        provision, err);
}

void provision_free(struct provision *provision)
{
    free(provision->user);
    free(provision->step);
    free(provision->project);
    free(provision->machine);
    free(provision->actor);
    free(provision->operation);
    free(provision->error);
    free(provision->fix);
    json_decref(provision->notes);
    *provision = (struct provision){0};
}

bool store_save_provision(struct store *store, const struct provision *run, struct error *err)
{
    AUTO_FREE char *notes = json_encode(run->notes);
    return sql_run(
        store, "REPLACE INTO provisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        VALUES(TEXT(run->user), TEXT(provision_state_names[run->state]), TEXT(run->step),
               TEXT(run->project), TEXT(run->machine), NUMBER(run->adopts_project),
               NUMBER(run->adopts_machine), TEXT(run->actor), NUMBER(run->started),
               NUMBER(run->step_began), NUMBER(run->due), NUMBER(run->failures),
               NUMBER(run->restart_due), TEXT(run->operation), TEXT(run->error), TEXT(run->fix),
               TEXT(notes)),
        err);
}

bool store_announce_provision(struct store *store, const struct actor *by,
                              const struct provision *provision, const char *reason,
                              struct error *err)
{
    static const enum event_type types[] = {[PROVISION_RUNNING] = EVENT_PROVISION_STARTED,
                                            [PROVISION_DONE] = EVENT_PROVISION_FINISHED,
                                            [PROVISION_FAILED] = EVENT_PROVISION_FAILED};
    if (!store_save_provision(store, provision, err))
        return false;
    json_t *detail = json_object();
    json_set_text(detail, "step", provision->state == PROVISION_FAILED ? provision->step : NULL);
    json_set_nonempty(detail, "reason", reason);
    json_set_text(detail, "machine", provision->machine);
    store_notify(store, PROVISION_TOPIC);
    return store_record(store, by,
                        (struct event_draft){types[provision->state], provision->user,
                                             provision->user, .detail = detail},
                        err);
}

bool store_others_with_project(struct store *store, const char *project, const char *email,
                               struct strlist *others, struct error *err)
{
    return sql_get_texts(store,
                         "SELECT email FROM users WHERE lower(project) = ?1 AND email <> ?2 UNION"
                         " SELECT user FROM provisions WHERE state = 'running' AND project = ?1"
                         " AND user <> ?2",
                         VALUES(TEXT(project), TEXT(email)), others, err);
}

bool store_vm_name_is_taken(struct store *store, const char *name, const char *email, bool *taken,
                            struct error *err)
{
    int64_t found = 0;
    const bool fine =
        sql_get_number(store,
                       "SELECT 1 FROM vms WHERE name_key = ?1 AND state <> 'revoked' UNION ALL"
                       " SELECT 1 FROM provisions WHERE user <> ?2 AND machine GLOB '*/' || ?1",
                       VALUES(TEXT(name), TEXT(email)), &found, err);
    *taken = found != 0;
    return fine;
}
