#include "portal/store/enrollments.h"

#include "base/text.h"
#include "portal/store/events.h"
#include "portal/store/sql.h"

static bool record(struct store *store, const struct actor *by, enum event_type type,
                   const struct enrollment *enrollment, const char *reason, struct error *err)
{
    json_t *detail = json_object();
    json_set_text(detail, "reason", reason);
    json_set_text(detail, "reference", enrollment->reference);
    return store_record(store, by,
                        (struct event_draft){type, .target = enrollment->laptop.name,
                                             .user = enrollment->user, .detail = detail},
                        err);
}

bool store_start_enrollment(struct store *store, const struct actor *by,
                            const struct enrollment *enrollment, struct error *err)
{
    const struct laptop *laptop = &enrollment->laptop;
    return sql_run(store,
                   "INSERT INTO enrollments (reference, user, name, model, os, serial, address,"
                   "  started, expires, state, device, invite, csr, secret_hash, code_hash)"
                   " VALUES (?, ?, ?, ?, ?, ?, ?, now(), ?, 'open', ?, ?, ?, ?, ?)",
                   VALUES(TEXT(enrollment->reference), TEXT(enrollment->user), TEXT(laptop->name),
                          TEXT(laptop->model), TEXT(laptop->os), TEXT(laptop->serial),
                          TEXT(by->address), NUMBER(enrollment->expires), TEXT(enrollment->device),
                          NUMBER(enrollment->invite), TEXT(enrollment->csr),
                          TEXT(enrollment->secret_hash), TEXT(enrollment->code_hash)),
                   err) &&
           record(store, by, EVENT_ENROLLMENT_STARTED, enrollment, NULL, err);
}

static const char *keep(struct enrollment *enrollment, const struct rows *rows, int column)
{
    strlist_add(&enrollment->texts, sql_text(rows, column));
    return enrollment->texts.items[enrollment->texts.count - 1];
}

bool store_find_enrollment(struct store *store, const char *reference,
                           struct enrollment *enrollment, struct error *err)
{
    struct rows rows =
        sql_select(store,
                   "SELECT state, reference, user, name, model, os, serial, device, invite,"
                   " expires, csr, secret_hash, code_hash, reason"
                   " FROM enrollments WHERE reference = ?",
                   VALUES(TEXT(reference)));
    if (sql_next(&rows)) {
        const char *state = sql_text(&rows, 0);
        enrollment->state = text_equal(state, "open")   ? ENROLLMENT_OPEN
                            : text_equal(state, "done") ? ENROLLMENT_DONE
                                                        : ENROLLMENT_FAILED;
        enrollment->reference = keep(enrollment, &rows, 1);
        enrollment->user = keep(enrollment, &rows, 2);
        enrollment->laptop.name = keep(enrollment, &rows, 3);
        enrollment->laptop.model = keep(enrollment, &rows, 4);
        enrollment->laptop.os = keep(enrollment, &rows, 5);
        enrollment->laptop.serial = keep(enrollment, &rows, 6);
        enrollment->device = keep(enrollment, &rows, 7);
        enrollment->invite = sql_number(&rows, 8);
        enrollment->expires = sql_number(&rows, 9);
        enrollment->csr = keep(enrollment, &rows, 10);
        enrollment->secret_hash = keep(enrollment, &rows, 11);
        enrollment->code_hash = keep(enrollment, &rows, 12);
        enrollment->reason = keep(enrollment, &rows, 13);
    }
    return sql_finish(&rows, err);
}

void enrollment_free(struct enrollment *enrollment)
{
    strlist_free(&enrollment->texts);
    *enrollment = (struct enrollment){0};
}

bool store_fail_enrollment(struct store *store, const struct actor *by,
                           const struct enrollment *enrollment, const char *reason,
                           struct error *err)
{
    return sql_run(store,
                   "UPDATE enrollments SET state = 'failed', reason = ?, csr = ''"
                   " WHERE reference = ?",
                   VALUES(TEXT(reason), TEXT(enrollment->reference)), err) &&
           record(store, by, EVENT_ENROLLMENT_FAILED, enrollment, reason, err);
}

bool store_finish_enrollment(struct store *store, const struct enrollment *enrollment,
                             const char *device_id, struct error *err)
{
    return sql_run(store,
                   "UPDATE enrollments SET state = 'done', device = ?, csr = ''"
                   " WHERE reference = ?",
                   VALUES(TEXT(device_id), TEXT(enrollment->reference)), err);
}

bool store_void_enrollments(struct store *store, const struct actor *by, const char *email,
                            struct error *err)
{
    AUTO_STRLIST struct strlist references = {0};
    struct rows rows = sql_select(
        store,
        "SELECT reference FROM enrollments WHERE user = ? AND state = 'open' AND expires > now()",
        VALUES(TEXT(email)));
    while (sql_next(&rows))
        strlist_add(&references, sql_text(&rows, 0));
    if (!sql_finish(&rows, err))
        return false;
    for (size_t i = 0; i < references.count; i++) {
        AUTO_ENROLLMENT struct enrollment enrollment = {0};
        if (!store_find_enrollment(store, references.items[i], &enrollment, err) ||
            !store_fail_enrollment(store, by, &enrollment,
                                   "one of this person's laptops was revoked or held meanwhile",
                                   err))
            return false;
    }
    return true;
}
