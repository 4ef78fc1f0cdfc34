#include "portal/diagnosis/facts.h"

#include "api/model/enrollment.h"
#include "api/model/holder.h"
#include "base/clock.h"
#include "base/fold.h"
#include "base/text.h"
#include "portal/overview/conditions.h"
#include "portal/query/list.h"
#include "portal/spend/budget_store.h"

enum {
    MOST_ROWS = INT32_MAX /* every list here is of one person */
};

static json_t *rows_with(struct store *store, const struct resource *resource, const char *field,
                         const char *value, const char *sort, struct error *err)
{
    AUTO_FREE char *filter = filter_exact(field, value);
    return store_first_rows(store, (struct selection){.resource = resource}, filter, sort,
                            MOST_ROWS, err);
}

/* Sets *row to the first, if there is one. */
static bool first_with(struct store *store, const struct resource *resource, const char *field,
                       const char *value, json_t **row, struct error *err)
{
    AUTO_JSON json_t *rows = rows_with(store, resource, field, value, NULL, err);
    json_keep(row, json_array_get(rows, 0));
    return rows != NULL;
}

static enum holder_status status_of(const json_t *device)
{
    return holder_status_named(json_text(device, "status"));
}

/* When it was last in its owner's hands, as far as is known. A blocked laptop's later tries do not
 * count, since they may be a thief's. */
static bool last_in_use(struct store *store, const json_t *device, int64_t *time, struct error *err)
{
    AUTO(try_free) struct try refused = {0};
    const bool found =
        store_find_try(store, json_text(device, "id"), TRY_CERTIFICATE, &refused, err);
    *time = GREATER(json_time(device, "last_seen"), refused.time);
    return found;
}

static bool choose_likeliest(struct facts *facts, struct store *store, struct error *err)
{
    int64_t latest = 0;
    for (size_t i = 0; i < json_array_size(facts->devices); i++) {
        json_t *device = json_array_get(facts->devices, i);
        int64_t time = 0;
        if (!last_in_use(store, device, &time, err))
            return false;
        const bool outranks =
            (status_of(device) == STATUS_ACTIVE && status_of(facts->device) == STATUS_REVOKED);
        const bool outranked = status_of(device) == STATUS_REVOKED && facts->device &&
                               status_of(facts->device) == STATUS_ACTIVE;
        if (outranks || (time > latest && !outranked)) {
            json_keep(&facts->device, device);
            latest = time;
        }
    }
    return true;
}

static bool choose_named(struct facts *facts, const char *laptop, struct error *err)
{
    static const char *const fields[] = {"id", "name", "serial"};
    AUTO_FREE char *wanted = fold(laptop);
    for (size_t i = 0; i < json_array_size(facts->devices); i++) {
        json_t *device = json_array_get(facts->devices, i);
        for (size_t f = 0; f < COUNT(fields) && !facts->device; f++) {
            AUTO_FREE char *value = fold(json_text(device, fields[f]));
            if (*value && text_equal(value, wanted))
                json_keep(&facts->device, device);
        }
    }
    if (facts->device)
        return true;
    error_set(err, ERROR_NOT_FOUND, "%s has no laptop \"%s\"", facts->email, laptop);
    return advise(err, "See theirs with 'sandbox-admin devices list %s'.", facts->email);
}

/* If the person has a working laptop, an unfinished enrollment is mentioned for a day. It counts as
 * the likely problem only until that laptop is heard from again. */
static void weigh_attempt(struct facts *facts, bool laptop_was_named)
{
    const int64_t started = json_time(facts->attempt, "started");
    const int64_t heard =
        GREATER(json_time(facts->device, "last_seen"),
                GREATER(facts->tries[TRY_RENEWAL].time, facts->tries[TRY_SSH].time) - SECOND);
    const bool works = status_of(facts->device) == STATUS_ACTIVE;
    if (laptop_was_named ||
        enrollment_status_named(json_text(facts->attempt, "status")) == ENROLLMENT_DONE ||
        (works ? facts->now - started >= DAY
               : started < GREATER(heard, json_time(facts->device, "blocked_at")))) {
        json_release(&facts->attempt);
    } else if (works && started < heard) {
        facts->passed_attempt = facts->attempt;
        facts->attempt = NULL;
    }
}

/* The one that they last asked for, or else their first that is in service. */
static bool choose_vm(struct facts *facts, struct store *store, struct error *err)
{
    AUTO_JSON json_t *vms = rows_with(store, &vms_resource, "user", facts->email, "added", err);
    for (size_t i = 0; i < json_array_size(vms); i++) {
        json_t *vm = json_array_get(vms, i);
        if (status_of(vm) != STATUS_REVOKED &&
            (!facts->vm || text_equal(json_text(vm, "id"), facts->tries[TRY_SSH].vm_id)))
            json_keep(&facts->vm, vm);
    }
    return vms != NULL;
}

/* A staff login says nothing about a laptop. */
static bool latest_attempt(struct store *store, struct facts *facts, struct error *err)
{
    AUTO_FREE char *own = filter_exact("user", facts->email);
    AUTO_FREE char *filter = xasprintf("%s !method:staff", own);
    AUTO_JSON json_t *rows = store_first_rows(
        store, (struct selection){.resource = &enrollments_resource}, filter, NULL, 1, err);
    json_keep(&facts->attempt, json_array_get(rows, 0));
    return rows != NULL;
}

bool facts_gather(struct facts *facts, struct store *store, const char *laptop, struct error *err)
{
    facts->condition = conditions_first_blocking(facts->portal, store);
    if (!first_with(store, &users_resource, "email", facts->email, &facts->user, err) ||
        !store_find_provision(store, facts->email, &facts->provision, err) ||
        !store_latest_invite(store, facts->email, &facts->invite, err) ||
        !latest_attempt(store, facts, err) ||
        !(facts->devices =
              rows_with(store, &devices_resource, "user", facts->email, "-seen", err)) ||
        !(laptop ? choose_named(facts, laptop, err) : choose_likeliest(facts, store, err)))
        return false;
    for (enum try_stage stage = TRY_CERTIFICATE; stage < TRY_COUNT; stage++)
        if (!store_find_try(store, json_text(facts->device, "id"), stage, &facts->tries[stage],
                            err))
            return false;
    const char *certificate = facts->tries[TRY_SSH].certificate;
    if (!choose_vm(facts, store, err) ||
        !store_budget_block(store, facts->email, &facts->budget, err) ||
        (*certificate &&
         !first_with(store, &sessions_resource, "certificate", certificate, &facts->session, err)))
        return false;
    weigh_attempt(facts, laptop != NULL);
    return true;
}

void facts_free(struct facts *facts)
{
    json_decref(facts->condition);
    json_decref(facts->user);
    json_decref(facts->devices);
    json_decref(facts->device);
    json_decref(facts->attempt);
    json_decref(facts->passed_attempt);
    json_decref(facts->vm);
    provision_free(&facts->provision);
    json_decref(facts->session);
    string_release(&facts->budget);
    for (enum try_stage stage = 0; stage < TRY_COUNT; stage++)
        try_free(&facts->tries[stage]);
}
