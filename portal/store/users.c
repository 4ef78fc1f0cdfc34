#include "portal/store/users.h"

#include "base/clock.h"
#include "base/text.h"
#include "portal/store/events.h"
#include "portal/store/table.h"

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

    json_t *detail = json_object();
    json_set_nonempty(detail, "name", user->name);
    json_set_nonempty(detail, "team", user->team);
    json_set_nonempty(detail, "project", user->project);
    return store_record(store, by,
                        (struct event_draft){EVENT_USER_ADDED, .target = user->email,
                                             .user = user->email, .detail = detail},
                        err);
}

bool store_add_invite(struct store *store, const struct actor *by, const char *email,
                      const char *code, int64_t expires, struct error *err)
{
    const struct sha256_hex hash = secret_hash(code);
    return sql_run(store,
                   "INSERT INTO invites (code_hash, user, state, expires) VALUES (?, ?, 'open', ?)",
                   VALUES(TEXT(hash.text), TEXT(email), NUMBER(expires)), err) &&
           store_record(store, by,
                        (struct event_draft){
                            EVENT_USER_INVITED, .target = email, .user = email,
                            .detail = json_pack("{so}", "expires", json_from_time(expires))},
                        err);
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
        if (text_equal(sql_text(&rows, 2), "open"))
            invite->state = sql_number(&rows, 3) > store_now(store) ? INVITE_OPEN : INVITE_EXPIRED;
        else
            invite->state = text_equal(sql_text(&rows, 2), "used") ? INVITE_USED : INVITE_VOID;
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
