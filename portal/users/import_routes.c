/* Importing people. Whatever could refuse a row is checked as it is staged. */
#include "portal/users/import_store.h"

#include "api/model/email.h"
#include "base/crypto/secret.h"
#include "base/text.h"
#include "portal/dispatch/handlers.h"

enum {
    MOST_ROWS = 1000000
};

static bool reply_with(struct call *call, const char *id, struct error *err)
{
    call->reply = store_people_import(call->store, &call->actor, id, err);
    return call->reply != NULL;
}

bool people_import_start(struct call *call, struct error *err)
{
    const char *file = call_text(call, "file", REQUIRED, REASON_MAX_BYTES, err);
    const int64_t total = json_number(call->body, "total");
    const char *reason = file ? call_text(call, "reason", OPTIONAL, REASON_MAX_BYTES, err) : NULL;
    if (!reason)
        return false;
    if (total < 1 || total > MOST_ROWS) {
        error_set(err, ERROR_USAGE, "an import makes from 1 to %d changes", MOST_ROWS);
        return advise(err, "Give their number as \"total\".");
    }
    AUTO_FREE char *id = secret_random(12);
    const struct new_people_import import = {id, file, reason, total};
    return store_start_people_import(call->store, &call->actor, &import, err) &&
           reply_with(call, id, err);
}

/* `row` is a call whose body is one row, which is put into its stored form. */
static bool check_row(const struct call *row, struct error *err)
{
    const char *typed = call_text(row, "email", REQUIRED, REASON_MAX_BYTES, err);
    AUTO_FREE char *email = typed ? email_normalise(typed, err) : NULL;
    if (!email || !call_text(row, "name", OPTIONAL, NAME_MAX_BYTES, err) ||
        !call_text(row, "team", OPTIONAL, NAME_MAX_BYTES, err) ||
        !call_text(row, "project", OPTIONAL, NAME_MAX_BYTES, err))
        return false;
    json_set_text(row->body, "email", email);
    if (!json_flag(row->body, "suspend"))
        return true;
    if (text_equal(email, row->actor.name)) {
        error_set(err, ERROR_CONFLICT, "an import never suspends the person who makes it");
        return advise(err, "Have another admin suspend you.");
    }
    AUTO_FREE char *existing = users_require(row, email, err);
    return existing && roles_require(row->actor.roles, PERMIT_SUSPEND, err);
}

bool people_import_stage(struct call *call, struct error *err)
{
    const json_t *rows = json_object_get(call->body, "rows");
    if (json_array_size(rows) < 1 || json_array_size(rows) > PAGE_MAX_ROWS) {
        error_set(err, ERROR_USAGE, "\"rows\" must be a list of 1 to %d people", PAGE_MAX_ROWS);
        return advise(err, "Send more in further requests.");
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const struct call row = {
            .store = call->store, .actor = call->actor, .body = json_array_get(rows, i)};
        if (!check_row(&row, err)) {
            error_prefix(err, "rows[%zu]", i);
            return false;
        }
    }
    return store_stage_people(call->store, &call->actor, call->path_key,
                              json_number(call->body, "from"), rows, err) &&
           reply_with(call, call->path_key, err);
}

/* A small import is over within this one commit. */
bool people_import_accept(struct call *call, struct error *err)
{
    return store_accept_people_import(call->store, &call->actor, call->path_key, err) &&
           store_advance_people_import(call->store, call->portal->settings.lease, err) &&
           reply_with(call, call->path_key, err);
}

bool people_import_show(struct call *call, struct error *err)
{
    return reply_with(call, call->path_key, err);
}
