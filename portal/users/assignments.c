#include "portal/users/assignments.h"

#include "portal/db/sql.h"
#include "portal/spend/state_store.h"

#define ITS " FROM assignments WHERE user = ?1 AND kind = ?2"

bool store_assign(struct store *store, const struct assignment *assignment, struct error *err)
{
    const struct sql_values values = VALUES(TEXT(assignment->user), NUMBER(assignment->kind),
                                            NUMBER(assignment->since), TEXT(assignment->name));
    /* Assigning the latest team or project again changes its start date. A project that someone
     * else had stays theirs until the new start date. */
    return sql_run(store,
                   "DELETE" ITS " AND (since >= ?3 OR (key = fold(?4)"
                   "  AND since = (SELECT max(since)" ITS ")))",
                   values, err) &&
           sql_run(store,
                   "INSERT INTO assignments SELECT ?1, ?2, iif(EXISTS (SELECT 1" ITS ") OR (?2 = 1"
                   "  AND EXISTS (SELECT 1 FROM assignments WHERE kind = 1 AND key = fold(?4))),"
                   "  ?3, 0), fold(?4), ?4, now() WHERE ?4 <> '' OR EXISTS (SELECT 1" ITS ")",
                   values, err) &&
           store_revise_spend(store, err);
}

bool store_each_assignment(struct store *store,
                           void (*visit)(void *context, const struct assignment *assignment),
                           void *context, struct error *err)
{
    struct rows rows = sql_select(
        store,
        "SELECT user, kind, since, name, key, made FROM assignments ORDER BY user, kind, since",
        NO_VALUES);
    while (sql_next(&rows))
        visit(context,
              &(struct assignment){sql_text(&rows, 0), (enum assignment_kind)sql_number(&rows, 1),
                                   (int)sql_number(&rows, 2), sql_text(&rows, 3),
                                   sql_text(&rows, 4), sql_number(&rows, 5)});
    return sql_finish(&rows, err);
}

bool store_team_members(struct store *store, const char *team, struct strlist *emails,
                        struct error *err)
{
    return sql_get_texts(store, "SELECT email FROM users WHERE team_key = fold(?)",
                         VALUES(TEXT(team)), emails, err);
}

bool store_people_named(struct store *store, const char *folded, struct strlist *emails,
                        struct error *err)
{
    return sql_get_texts(store, "SELECT email FROM users WHERE contains(name_key, ?)",
                         VALUES(TEXT(folded)), emails, err);
}

bool store_name_of(struct store *store, const char *email, struct strlist *name, struct error *err)
{
    return sql_get_texts(store, "SELECT name FROM users WHERE email = ?", VALUES(TEXT(email)), name,
                         err);
}
