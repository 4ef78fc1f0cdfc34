#include "portal/users/store.h"

#include "api/model/billing_day.h"
#include "base/clock.h"
#include "base/text.h"
#include "portal/audit/store.h"
#include "portal/query/table.h"
#include "portal/users/assignments.h"

const struct table users_table = {
    &users_resource,
    .rowid = "n",
    .indexed = true,
    .shortlisted = true,
    .named = "SELECT email FROM users WHERE email = fold(trim(?1)) LIMIT ?2",
    .team = "team_key",
    .columns = COLUMNS({"status", .value = "state"}, {"name", .folded = "name_key"},
                       {"team", .folded = "team_key"}),
};

static bool any_row(struct store *store, const char *sql, const char *email, bool *any,
                    struct error *err)
{
    int64_t found = 0;
    const bool fine = sql_get_number(store, sql, VALUES(TEXT(email)), &found, err);
    *any = found != 0;
    return fine;
}

bool store_user_exists(struct store *store, const char *email, bool *exists, struct error *err)
{
    return any_row(store, "SELECT 1 FROM users WHERE email = ?", email, exists, err);
}

bool store_user_has_had_device(struct store *store, const char *email, bool *has, struct error *err)
{
    return any_row(store, "SELECT 1 FROM devices WHERE user = ?", email, has, err);
}

static bool assign(struct store *store, const struct new_user *user, const json_t *changes,
                   struct error *err)
{
    static const char *const members[] = {[ASSIGNED_TEAM] = "team", [ASSIGNED_PROJECT] = "project"};
    const int day = user->from ? user->from : billing_day(store_now(store));
    for (enum assignment_kind kind = 0; kind < COUNT(members); kind++) {
        const char *name = json_string_value(json_object_get(changes, members[kind]));
        if (name &&
            !store_assign(store, &(struct assignment){user->email, kind, day, .name = name}, err))
            return false;
    }
    return true;
}

bool store_add_user(struct store *store, const struct actor *by, const struct new_user *user,
                    struct error *err)
{
    bool exists = false;
    if (!store_user_exists(store, user->email, &exists, err))
        return false;
    if (exists) {
        error_set(err, ERROR_CONFLICT, "%s is already a user", user->email);
        return advise(err, "See them with 'sandbox-admin users show %s'.", user->email);
    }
    if (!sql_run(store,
                 "INSERT INTO users (email, name, team, project, added, name_key, team_key)"
                 " VALUES (?1, ?2, ?3, ?4, now(), fold(?2), fold(?3))",
                 VALUES(TEXT(user->email), TEXT(user->name), TEXT(user->team), TEXT(user->project)),
                 err) ||
        !table_reindex(store, &users_resource, sql_last_rowid(store), err))
        return false;

    AUTO_JSON json_t *detail = json_object();
    json_set_nonempty(detail, "name", user->name);
    json_set_nonempty(detail, "team", user->team);
    json_set_nonempty(detail, "project", user->project);
    return assign(store, user, detail, err) &&
           store_record(store, by,
                        (struct event_draft){EVENT_USER_ADDED, .target = user->email,
                                             .user = user->email, .detail = json_incref(detail)},
                        err);
}

static bool refuse_unknown(const char *email, struct error *err)
{
    error_set(err, ERROR_NOT_FOUND, "there is no user %s", email);
    return advise(err, "Add them first: 'sandbox-admin users add %s'.", email);
}

/* Sets the members of `detail` that differ from the stored row, each with its earlier value. */
static bool find_changes(struct store *store, const struct new_user *user, json_t *detail,
                         struct error *err)
{
    const char *const wanted[][3] = {{"name", "previous_name", user->name},
                                     {"team", "previous_team", user->team},
                                     {"project", "previous_project", user->project}};
    struct rows rows = sql_select(store, "SELECT name, team, project FROM users WHERE email = ?",
                                  VALUES(TEXT(user->email)));
    const bool found = sql_next(&rows);
    for (int i = 0; found && i < (int)COUNT(wanted); i++) {
        /* With a date, the same team or project again is a change of that date. */
        if (wanted[i][2] && ((i && user->from) || !text_equal(wanted[i][2], sql_text(&rows, i)))) {
            json_set_text(detail, wanted[i][0], wanted[i][2]);
            json_set_nonempty(detail, wanted[i][1], sql_text(&rows, i));
        }
    }
    return sql_finish(&rows, err) && (found || refuse_unknown(user->email, err));
}

/* A laptop is found by its owner's name too. */
static bool reindex_laptops(struct store *store, const char *email, struct error *err)
{
    struct rows rows =
        sql_select(store, "SELECT n FROM devices WHERE user = ?", VALUES(TEXT(email)));
    bool fine = true;
    while (fine && sql_next(&rows))
        fine = table_reindex(store, &devices_resource, sql_number(&rows, 0), err);
    return sql_finish(&rows, err) && fine;
}

bool store_set_user(struct store *store, const struct actor *by, const struct new_user *user,
                    bool *changed, struct error *err)
{
    AUTO_JSON json_t *detail = json_object();
    if (!find_changes(store, user, detail, err))
        return false;
    *changed = json_object_size(detail) > 0;
    if (!*changed)
        return true;
    if (user->from)
        json_set_text(detail, "from", day_text(user->from).text);
    AUTO_FREE char *changes = json_encode(detail);
    int64_t rowid = 0;
    return sql_get_number(store,
                          "UPDATE users SET name = coalesce(?1 ->> 'name', name),"
                          " name_key = fold(coalesce(?1 ->> 'name', name)),"
                          " team = coalesce(?1 ->> 'team', team),"
                          " team_key = fold(coalesce(?1 ->> 'team', team)),"
                          " project = coalesce(?1 ->> 'project', project)"
                          " WHERE email = ?2 RETURNING n",
                          VALUES(TEXT(changes), TEXT(user->email)), &rowid, err) &&
           table_reindex(store, &users_resource, rowid, err) && assign(store, user, detail, err) &&
           (!json_object_get(detail, "name") || reindex_laptops(store, user->email, err)) &&
           store_record(store, by,
                        (struct event_draft){EVENT_USER_CHANGED, user->email, user->email,
                                             .detail = json_incref(detail)},
                        err);
}

bool store_user_status(struct store *store, const char *email, enum user_status *status,
                       struct error *err)
{
    AUTO_STRLIST struct strlist state = {0};
    if (!sql_get_texts(store, "SELECT state FROM users WHERE email = ?", VALUES(TEXT(email)),
                       &state, err))
        return false;
    *status = user_status_named(state.count ? state.items[0] : "");
    return state.count || refuse_unknown(email, err);
}

bool store_check_not_blocked(struct store *store, const char *email, struct error *err)
{
    AUTO_STRLIST struct strlist state = {0};
    if (!sql_get_texts(store, "SELECT state FROM users WHERE email = ? AND state <> 'active'",
                       VALUES(TEXT(email)), &state, err))
        return false;
    if (state.count == 0)
        return true;
    error_set(err, ERROR_CONFLICT, "%s is %s", email, state.items[0]);
    return advise(err, "Security can undo that: 'sandbox-admin users restore %s'.", email);
}

bool store_add_invite(struct store *store, const struct actor *by, const char *email,
                      const char *code, int64_t expires, struct error *err)
{
    const struct sha256_hex hash = secret_hash(code);
    return sql_run(store,
                   "INSERT INTO invites (code_hash, user, state, expires, issued_by)"
                   " VALUES (?, ?, 'open', ?, ?)",
                   VALUES(TEXT(hash.text), TEXT(email), NUMBER(expires), TEXT(by->name)), err) &&
           store_record(store, by,
                        (struct event_draft){
                            EVENT_USER_INVITED, .target = email, .user = email,
                            .detail = json_pack("{so}", "expires", json_from_time(expires))},
                        err);
}

static enum invite_state state_of_invite(const struct store *store, const char *stored,
                                         int64_t expires)
{
    if (text_equal(stored, "open"))
        return expires > store_now(store) ? INVITE_OPEN : INVITE_EXPIRED;
    return text_equal(stored, "used") ? INVITE_USED : INVITE_VOID;
}

bool store_latest_invite(struct store *store, const char *email, enum invite_state *state,
                         struct error *err)
{
    struct rows rows = sql_select(
        store, "SELECT state, expires FROM invites WHERE user = ? ORDER BY n DESC LIMIT 1",
        VALUES(TEXT(email)));
    *state = sql_next(&rows) ? state_of_invite(store, sql_text(&rows, 0), sql_number(&rows, 1))
                             : INVITE_UNKNOWN;
    return sql_finish(&rows, err);
}

bool store_find_invite(struct store *store, const char *code, struct invite *invite,
                       struct error *err)
{
    const struct sha256_hex hash = secret_hash(code);
    struct rows rows =
        sql_select(store, "SELECT n, user, state, expires FROM invites WHERE code_hash = ?",
                   VALUES(TEXT(hash.text)));
    *invite = (struct invite){0};
    if (sql_next(&rows)) {
        invite->rowid = sql_number(&rows, 0);
        invite->user = xstrdup(sql_text(&rows, 1));
        invite->state = state_of_invite(store, sql_text(&rows, 2), sql_number(&rows, 3));
    }
    return sql_finish(&rows, err);
}

bool store_use_invite(struct store *store, int64_t rowid, bool *used, struct error *err)
{
    const bool fine =
        sql_run(store, "UPDATE invites SET state = 'used' WHERE n = ? AND state = 'open'",
                VALUES(NUMBER(rowid)), err);
    *used = fine && sql_changes(store) == 1;
    return fine;
}

bool store_void_invites(struct store *store, const char *email, struct error *err)
{
    return sql_run(store, "UPDATE invites SET state = 'void' WHERE user = ? AND state = 'open'",
                   VALUES(TEXT(email)), err);
}
