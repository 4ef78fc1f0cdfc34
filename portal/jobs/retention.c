/* The periodic jobs that keep the store from growing without end. */
#include "portal/jobs/retention_store.h"

#include "portal/enrollment/anonymous.h"
#include "portal/jobs/job.h"

static struct retention retention_of(const struct chore *chore)
{
    const struct settings *settings = &chore->portal->settings;
    return (struct retention){settings->session_retention, settings->enrollment_retention,
                              settings->max_sessions_kept};
}

static struct retention_pass saved_pass(const struct chore *chore)
{
    return (struct retention_pass){json_number(chore->notes, "table"),
                                   json_number(chore->notes, "next"),
                                   json_number(chore->notes, "last")};
}

static void save_pass(struct chore *chore, struct retention_pass pass)
{
    json_object_set_new(chore->notes, "table", json_integer(pass.table));
    json_object_set_new(chore->notes, "next", json_integer(pass.next));
    json_object_set_new(chore->notes, "last", json_integer(pass.last));
}

static chore_step find_expired;

static bool delete_expired(struct chore *chore, struct error *err)
{
    const struct retention retention = retention_of(chore);
    struct retention_pass pass = saved_pass(chore);
    if (!store_delete_expired(chore->store, &retention, &pass, err))
        return false;
    save_pass(chore, pass);
    return chore_then(chore, LANE_BACKGROUND, find_expired);
}

static bool find_expired(struct chore *chore, struct error *err)
{
    const struct retention retention = retention_of(chore);
    struct retention_pass pass = saved_pass(chore);
    enum retention_step step = RETENTION_DONE;
    if (!store_find_expired(chore->store, &retention, &pass, &step, err))
        return false;
    save_pass(chore, step == RETENTION_DONE ? (struct retention_pass){0} : pass);
    if (step == RETENTION_DELETE)
        return chore_then(chore, LANE_WRITE, delete_expired);
    return step == RETENTION_DONE || chore_then(chore, LANE_BACKGROUND, find_expired);
}

const struct chore_kind retention_chore = {find_expired, LANE_BACKGROUND, .interval = HOUR};

static bool log_unlogged(struct chore *chore, struct error *err)
{
    return store_log_unlogged_requests(chore->store, err);
}

static bool look_for_unlogged(struct chore *chore, struct error *err)
{
    bool has = false;
    return store_has_unlogged_requests(chore->store, &has, err) &&
           (!has || chore_then(chore, LANE_WRITE, log_unlogged));
}

const struct chore_kind unlogged_chore = {look_for_unlogged, LANE_BACKGROUND, .interval = MINUTE};
