#include "portal/backup/restore_store.h"

#include "api/audit/walk.h"
#include "base/clock.h"
#include "portal/audit/evidence_store.h"
#include "portal/audit/store.h"
#include "portal/backup/lost_periods.h"
#include "portal/db/snapshot.h"
#include "portal/db/sql.h"
#include "portal/db/store.h"
#include "portal/sessions/store.h"

#define RESTORE "restore"

json_t *store_last_restore(struct store *store, struct error *err)
{
    return meta_get(store, RESTORE, err);
}

bool store_check_not_waiting(struct store *store, struct error *err)
{
    AUTO_JSON json_t *restore = store_last_restore(store, err);
    if (!json_flag(restore, "waiting"))
        return restore != NULL;
    error_set(err, ERROR_RESTORE_PENDING,
              "the portal was restored from a backup, and lets nobody in until it knows what was "
              "revoked after %s",
              clock_rfc3339(json_time(restore, "known_until")).text);
    return advise(err, "On the portal's host, its operator must run 'sandbox-portal replay' with a "
                       "newer audit export, or 'sandbox-portal accept-risk'.");
}

static bool record(struct store *store, const struct actor *by, enum event_type type,
                   json_t *detail, struct error *err)
{
    return store_record(store, by, (struct event_draft){type, "portal", .detail = detail}, err);
}

/* The number of rows that it changes goes into the detail. */
static const struct {
    const char *name;
    const char *sql;
} undoings[] = {
    {"void_invites", "UPDATE invites SET state = 'void' WHERE state = 'open' AND expires > now()"},
    {"void_join_tokens", "UPDATE vms SET token_hash = '' WHERE token_hash <> ''"},
    {"void_grants",
     "UPDATE admins SET cert_expires = now() WHERE state = 'pending' AND cert_expires > now()"},
    {"void_enrollments",
     "UPDATE enrollments SET expires = now() WHERE state = 'open' AND expires > now()"},
    /* The report of an end may have gone to the portal that was lost. */
    {"closed_sessions",
     "UPDATE sessions SET ended = now(), end_reason = '" END_BY_RESTORE "' WHERE ended = 0"},
};

bool store_begin_restore(struct store *store, const struct actor *by, const json_t *backup,
                         struct error *err)
{
    AUTO_JSON json_t *detail =
        json_pack("{sssIss}", "backup_made", json_text(backup, "made"), "backup_seq",
                  (json_int_t)json_number(backup, "seq"), "sha256", json_text(backup, "sha256"));
    json_set_nonempty(detail, "altered", json_text(backup, "fault"));
    for (size_t i = 0; i < COUNT(undoings); i++) {
        if (!sql_run(store, undoings[i].sql, NO_VALUES, err))
            return false;
        if (sql_changes(store))
            json_object_set_new(detail, undoings[i].name, json_integer(sql_changes(store)));
    }
    AUTO_JSON json_t *restore =
        json_pack("{sbsIssss}", "waiting", true, "seq", (json_int_t)json_number(backup, "seq"),
                  "hash", json_text(backup, "hash"), "known_until", json_text(backup, "made"));
    return sql_run(store, "UPDATE meta SET value = lower(hex(randomblob(6))) WHERE key = 'epoch'",
                   NO_VALUES, err) &&
           meta_set(store, RESTORE, restore, err) &&
           store_note_lost_period(store, LOST_BY_RESTORE, json_time(backup, "made"), err) &&
           record(store, by, EVENT_PORTAL_RESTORED, json_incref(detail), err);
}

bool store_note_replay(struct store *store, const struct actor *by, const struct replayed *replayed,
                       struct error *err)
{
    AUTO_JSON json_t *before = store_last_restore(store, err);
    const bool waiting =
        replayed->dropped || (json_flag(before, "waiting") && !replayed->is_signed);
    AUTO_JSON json_t *after =
        json_pack("{sbsIssso}", "waiting", waiting, "seq", (json_int_t)replayed->seq, "hash",
                  replayed->hash, "known_until", json_from_time(replayed->time));
    json_set_nonempty(after, "dropped", replayed->dropped);
    return before && meta_set(store, RESTORE, after, err) &&
           store_note_period_replayed(store, replayed->time, err) &&
           record(store, by, EVENT_RESTORE_REPLAYED,
                  json_pack("{sIsIsssosIsb}", "first", (json_int_t)json_number(before, "seq") + 1,
                            "last", (json_int_t)replayed->seq, "hash", replayed->hash,
                            "known_until", json_from_time(replayed->time), "changes",
                            (json_int_t)replayed->changes, "signed", replayed->is_signed),
                  err);
}

bool store_accept_restore(struct store *store, const struct actor *by, const char *reason,
                          struct error *err)
{
    AUTO_JSON json_t *restore = store_last_restore(store, err);
    json_object_set_new(restore, "waiting", json_false());
    return restore && meta_set(store, RESTORE, restore, err) &&
           record(store, by, EVENT_RESTORE_ACCEPTED,
                  json_pack("{soss}", "reason", json_from_text(reason), "known_until",
                            json_text(restore, "known_until")),
                  err);
}

bool store_note_rollback(struct store *store, int64_t lost_time, bool *is_new, struct error *err)
{
    int64_t known = 0;
    if (!sql_get_number(store, "SELECT 1 FROM lost_periods WHERE until >= ?",
                        VALUES(NUMBER(lost_time)), &known, err))
        return false;
    *is_new = !known;
    if (known)
        return true;
    struct rows rows = sql_select(
        store,
        "SELECT seq, hash, time FROM events WHERE time < ? ORDER BY time DESC, seq DESC LIMIT 1",
        VALUES(NUMBER(lost_time)));
    const bool found = sql_next(&rows);
    const int64_t since = found ? sql_number(&rows, 2) : 0;
    AUTO_JSON json_t *restore =
        found ? json_pack("{sbsIssso}", "waiting", false, "seq", (json_int_t)sql_number(&rows, 0),
                          "hash", sql_text(&rows, 1), "known_until", json_from_time(since))
              : NULL;
    return sql_finish(&rows, err) && (!restore || meta_set(store, RESTORE, restore, err)) &&
           store_note_lost_period(store, LOST_BY_ROLLBACK, since, err);
}

static void take_event(void *walk, int64_t seq, const char *body, const char *hash)
{
    walk_step(walk, seq, body, NULL, hash);
}

static json_t *examine(struct store *store, struct error *err)
{
    AUTO_JSON json_t *anchor = snapshot_check_pages(store, err) ? store_anchor(store, err) : NULL;
    AUTO_JSON json_t *restore = anchor ? store_last_restore(store, err) : NULL;
    AUTO_WALK struct walk walk = {json_number(anchor, "seq"),
                                  .hash = xstrdup(json_text(anchor, "hash"))};
    if (!restore || !store_each_event(store, INT64_MIN, INT64_MAX, take_event, &walk, err))
        return NULL;
    if (walk.events == 0)
        walk_note(&walk, FAULT_REMOVED, walk.seq + 1, walk.seq + 1, "was removed");
    json_t *found =
        json_pack("{sIsb}", "seq", (json_int_t)walk.seq, "waiting", json_flag(restore, "waiting"));
    json_set_text(found, "hash", walk.hash);
    json_set_nonempty(found, "fault", walk_first_fault(&walk));
    return found;
}

json_t *store_examine_file(const char *path, struct error *err)
{
    struct store *store = store_open(path, STORE_READ, err);
    json_t *found = store ? examine(store, err) : NULL;
    store_close(store);
    return found;
}
