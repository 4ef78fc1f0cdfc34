#include "portal/enrollment/store.h"

#include "base/text.h"
#include "portal/audit/store.h"
#include "portal/query/table.h"

/* Nothing records that an attempt was abandoned, so that is read from its time limit. */
#define ENROLLMENT_STATUS                                                                          \
    "(CASE WHEN state <> 'open' THEN state WHEN expires <= now() THEN 'timed_out'"                 \
    " WHEN step = 'approval' THEN 'pending' ELSE 'open' END)"
#define HAS_TIMED_OUT "state = 'open' AND expires <= now()"
#define ENROLLMENT_REASON "iif(" HAS_TIMED_OUT ", timeout_reason(method, step), reason)"

const struct table enrollments_table = {
    &enrollments_resource,
    .rowid = "n",
    .indexed = true,
    .is_pruned = true,
    .columns =
        COLUMNS({"status", .value = ENROLLMENT_STATUS,
                 CONDITIONS("failed", "state = 'failed'", "timed_out", HAS_TIMED_OUT, "pending",
                            "state = 'open' AND expires > now() AND step = 'approval'")},
                {"reason", .value = ENROLLMENT_REASON}),
};

/* timeout_reason(method, step) says what an attempt was waiting for when its time ran out. */
static void timeout_reason(struct sql_call *call)
{
    static const struct {
        const char *step;
        const char *reason;
    } reasons[] = {
        {"started", "no browser opened the link in time"},
        {"at_provider", "the browser did not come back from the provider in time"},
        {"signed_in", "the browser did not bring the code to the laptop in time"},
        {"approval", "nobody approved it in time"},
    };
    const char *step =
        text_equal(sql_argument_text(call, 0), "invite") ? "" : sql_argument_text(call, 1);
    size_t i = 0;
    while (i < COUNT(reasons) && !text_equal(step, reasons[i].step))
        i++;
    sql_return_text(call, i < COUNT(reasons) ? reasons[i].reason : "it was not finished in time");
}

const struct sql_function enrollment_functions[] = {{"timeout_reason", 2, timeout_reason}, {0}};

#define FIND                                                                                       \
    "SELECT reference, method, " ENROLLMENT_STATUS ", step, " ENROLLMENT_REASON ", user, name,"    \
    " model, os, serial, old_device, clock_skew, started, expires, csr, secret_hash, code_hash,"   \
    " invite, port, nonce, verifier, person, old_admin, unlogged FROM enrollments"
#define FORGET "csr = '', nonce = '', verifier = ''"

static bool record(struct store *store, const struct actor *by, enum event_type type,
                   const struct enrollment *enrollment, const char *reason, struct error *err)
{
    if (enrollment->unlogged && !*sql_or_empty(enrollment->code_hash))
        return true;
    json_t *detail = json_object();
    json_set_nonempty(detail, "reason", reason);
    json_set_text(detail, "reference", enrollment->reference);
    const char *device = enrollment->old_device;
    return store_record(store, by,
                        (struct event_draft){type, enrollment->laptop.name,
                                             *enrollment->user ? enrollment->user : NULL,
                                             device && *device ? device : NULL, .detail = detail},
                        err);
}

/* Runs a statement that returns the row's `n`. */
static bool change(struct store *store, const char *sql, struct sql_values values,
                   struct error *err)
{
    int64_t rowid = 0;
    return sql_get_number(store, sql, values, &rowid, err) &&
           table_reindex(store, &enrollments_resource, rowid, err);
}

bool store_start_enrollment(struct store *store, const struct actor *by,
                            const struct enrollment *enrollment, struct error *err)
{
    const struct laptop *laptop = &enrollment->laptop;
    AUTO_HOLDER struct holder old = {0};
    if (!store_find_holder(store, HOLDER_DEVICE, enrollment->old_device, &old, err))
        return false;
    const char *block = old.status == STATUS_ACTIVE ? NULL : holder_status_name(old.status);
    return change(store,
                  "INSERT INTO enrollments (reference, method, user, name, model, os, serial,"
                  "  address, old_device, clock_skew, started, expires, invite, csr, secret_hash,"
                  "  code_hash, port, state_hash, nonce, verifier, old_admin, origin, network,"
                  "  unlogged)"
                  " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, now(), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
                  "  ?, ?, ?) RETURNING n",
                  VALUES(TEXT(enrollment->reference),
                         TEXT(enrollment_method_names[enrollment->method]), TEXT(enrollment->user),
                         TEXT(laptop->name), TEXT(laptop->model), TEXT(laptop->os),
                         TEXT(laptop->serial), TEXT(by->address), TEXT(enrollment->old_device),
                         NUMBER(enrollment->clock_skew), NUMBER(enrollment->expires),
                         NUMBER(enrollment->invite), TEXT(enrollment->csr),
                         TEXT(enrollment->secret_hash), TEXT(enrollment->code_hash),
                         NUMBER(enrollment->port), TEXT(enrollment->state_hash),
                         TEXT(enrollment->nonce), TEXT(enrollment->verifier),
                         TEXT(enrollment->old_admin), TEXT(enrollment->origin),
                         TEXT(enrollment->network), NUMBER(enrollment->unlogged)),
                  err) &&
           record(store, by, EVENT_ENROLLMENT_STARTED, enrollment, block, err);
}

static const char *keep(struct enrollment *enrollment, const struct rows *rows, int column)
{
    strlist_add(&enrollment->texts, sql_text(rows, column));
    return enrollment->texts.items[enrollment->texts.count - 1];
}

static bool read_found(struct rows rows, struct enrollment *enrollment, struct error *err)
{
    if (sql_next(&rows)) {
        enrollment->reference = keep(enrollment, &rows, 0);
        enrollment->method = enrollment_method_named(sql_text(&rows, 1));
        enrollment->status = enrollment_status_named(sql_text(&rows, 2));
        enrollment->step = enrollment_step_named(sql_text(&rows, 3));
        enrollment->reason = keep(enrollment, &rows, 4);
        enrollment->user = keep(enrollment, &rows, 5);
        enrollment->laptop.name = keep(enrollment, &rows, 6);
        enrollment->laptop.model = keep(enrollment, &rows, 7);
        enrollment->laptop.os = keep(enrollment, &rows, 8);
        enrollment->laptop.serial = keep(enrollment, &rows, 9);
        enrollment->old_device = keep(enrollment, &rows, 10);
        enrollment->clock_skew = sql_number(&rows, 11);
        enrollment->started = sql_number(&rows, 12);
        enrollment->expires = sql_number(&rows, 13);
        enrollment->csr = keep(enrollment, &rows, 14);
        enrollment->secret_hash = keep(enrollment, &rows, 15);
        enrollment->code_hash = keep(enrollment, &rows, 16);
        enrollment->invite = sql_number(&rows, 17);
        enrollment->port = sql_number(&rows, 18);
        enrollment->nonce = keep(enrollment, &rows, 19);
        enrollment->verifier = keep(enrollment, &rows, 20);
        enrollment->person = keep(enrollment, &rows, 21);
        enrollment->old_admin = keep(enrollment, &rows, 22);
        enrollment->unlogged = sql_number(&rows, 23) != 0;
    }
    return sql_finish(&rows, err);
}

bool store_find_enrollment(struct store *store, const char *reference,
                           struct enrollment *enrollment, struct error *err)
{
    return read_found(sql_select(store, FIND " WHERE reference = fold(?)", VALUES(TEXT(reference))),
                      enrollment, err);
}

bool store_find_sign_in(struct store *store, const char *state, struct enrollment *enrollment,
                        struct error *err)
{
    const struct sha256_hex hash = secret_hash(state);
    return read_found(sql_select(store, FIND " WHERE state_hash = ?", VALUES(TEXT(hash.text))),
                      enrollment, err);
}

void enrollment_free(struct enrollment *enrollment)
{
    strlist_free(&enrollment->texts);
    *enrollment = (struct enrollment){0};
}

bool enrollment_is_open(const struct enrollment *enrollment)
{
    return enrollment->reference &&
           (enrollment->status == ENROLLMENT_OPEN || enrollment->status == ENROLLMENT_PENDING);
}

bool store_count_unproved(struct store *store, const char *origin, int64_t *count,
                          struct error *err)
{
    return sql_get_number(store,
                          "SELECT count(*) FROM enrollments"
                          " WHERE origin = ? AND origin <> '' AND expires > now()",
                          VALUES(TEXT(origin)), count, err);
}

bool store_count_invite_attempts(struct store *store, const char *email, int64_t invite,
                                 int64_t *count, struct error *err)
{
    return sql_get_number(store, "SELECT count(*) FROM enrollments WHERE user = ? AND invite = ?",
                          VALUES(TEXT(email), NUMBER(invite)), count, err);
}

bool store_advance_enrollment(struct store *store, const struct actor *by,
                              const struct enrollment *enrollment, struct error *err)
{
    static const enum event_type events[STEP_ENROLLED + 1] = {
        [STEP_APPROVAL] = EVENT_ENROLLMENT_PENDING, [STEP_APPROVED] = EVENT_ENROLLMENT_APPROVED};
    const enum enrollment_step step = enrollment->step;
    return change(store,
                  "UPDATE enrollments SET step = ?, reason = ?, user = ?, person = ?,"
                  " code_hash = ?, expires = ?, approved_by = ?,"
                  " origin = iif(?5 = '', origin, ''), network = iif(?5 = '', network, '')"
                  " WHERE reference = ?8 RETURNING n",
                  VALUES(TEXT(enrollment_step_names[step]), TEXT(enrollment->reason),
                         TEXT(enrollment->user), TEXT(enrollment->person),
                         TEXT(enrollment->code_hash), NUMBER(enrollment->expires),
                         TEXT(step == STEP_APPROVED ? by->name : ""), TEXT(enrollment->reference)),
                  err) &&
           (!events[step] || record(store, by, events[step], enrollment, enrollment->reason, err));
}

bool store_fail_enrollment(struct store *store, const struct actor *by,
                           const struct enrollment *enrollment, const char *reason,
                           struct error *err)
{
    return change(store,
                  "UPDATE enrollments SET state = 'failed', reason = ?, user = ?, " FORGET
                  " WHERE reference = ? RETURNING n",
                  VALUES(TEXT(reason), TEXT(enrollment->user), TEXT(enrollment->reference)), err) &&
           record(store, by, EVENT_ENROLLMENT_FAILED, enrollment, reason, err);
}

bool store_finish_enrollment(struct store *store, const struct enrollment *enrollment,
                             const char *device_id, struct error *err)
{
    return change(store,
                  "UPDATE enrollments SET state = 'done', step = 'enrolled', reason = '',"
                  " device = ?, " FORGET " WHERE reference = ? RETURNING n",
                  VALUES(TEXT(device_id), TEXT(enrollment->reference)), err);
}

#define OPEN_ATTEMPTS "SELECT reference FROM enrollments WHERE expires > now() AND state = 'open'"

static bool fail_each(struct store *store, const struct actor *by, const struct strlist *references,
                      const char *reason, struct error *err)
{
    for (size_t i = 0; i < references->count; i++) {
        AUTO_ENROLLMENT struct enrollment enrollment = {0};
        if (!store_find_enrollment(store, references->items[i], &enrollment, err) ||
            (enrollment.reference && !store_fail_enrollment(store, by, &enrollment, reason, err)))
            return false;
    }
    return true;
}

bool store_void_enrollments(struct store *store, const struct actor *by, const char *email,
                            struct error *err)
{
    AUTO_STRLIST struct strlist references = {0};
    return sql_get_texts(
               store,
               OPEN_ATTEMPTS
               " AND (user = ?1 OR old_device IN (SELECT id FROM devices WHERE user = ?1))",
               VALUES(TEXT(email)), &references, err) &&
           fail_each(store, by, &references,
                     "one of this person's laptops was revoked or held meanwhile", err);
}

bool store_void_approvals(struct store *store, const struct actor *by, const char *email,
                          struct error *err)
{
    AUTO_STRLIST struct strlist references = {0};
    return sql_get_texts(store, OPEN_ATTEMPTS " AND approved_by = ?", VALUES(TEXT(email)),
                         &references, err) &&
           fail_each(store, by, &references, "its approver's certificate was revoked", err);
}
