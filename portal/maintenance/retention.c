/* The periodic jobs that keep the store from growing without end. */
#include "portal/enrollment/anonymous.h"
#include "portal/jobs/scheduler.h"
#include "portal/maintenance/retention_store.h"

static struct retention retention_of(const struct job_state *job)
{
    const struct settings *settings = &job->portal->settings;
    return (struct retention){settings->session_retention, settings->enrollment_retention,
                              settings->max_sessions_kept};
}

static struct retention_pass saved_pass(const struct job_state *job)
{
    return (struct retention_pass){json_number(job->notes, "table"),
                                   json_number(job->notes, "next"),
                                   json_number(job->notes, "last")};
}

static void save_pass(struct job_state *job, struct retention_pass pass)
{
    json_object_set_new(job->notes, "table", json_integer(pass.table));
    json_object_set_new(job->notes, "next", json_integer(pass.next));
    json_object_set_new(job->notes, "last", json_integer(pass.last));
}

static job_step find_expired;

static bool delete_expired(struct job_state *job, struct error *err)
{
    const struct retention retention = retention_of(job);
    struct retention_pass pass = saved_pass(job);
    if (!store_delete_expired(job->store, &retention, &pass, err))
        return false;
    save_pass(job, pass);
    return job_then(job, LANE_BACKGROUND, find_expired);
}

static bool find_expired(struct job_state *job, struct error *err)
{
    const struct retention retention = retention_of(job);
    struct retention_pass pass = saved_pass(job);
    enum retention_step step = RETENTION_DONE;
    if (!store_find_expired(job->store, &retention, &pass, &step, err))
        return false;
    save_pass(job, step == RETENTION_DONE ? (struct retention_pass){0} : pass);
    if (step == RETENTION_DELETE)
        return job_then(job, LANE_WRITE, delete_expired);
    return step == RETENTION_DONE || job_then(job, LANE_BACKGROUND, find_expired);
}

const struct periodic_job retention_job = {find_expired, LANE_BACKGROUND, .interval = HOUR};

static bool log_unlogged(struct job_state *job, struct error *err)
{
    return store_log_unlogged_requests(job->store, err);
}

static bool look_for_unlogged(struct job_state *job, struct error *err)
{
    bool has = false;
    return store_has_unlogged_requests(job->store, &has, err) &&
           (!has || job_then(job, LANE_WRITE, log_unlogged));
}

const struct periodic_job unlogged_requests_job = {look_for_unlogged, LANE_BACKGROUND,
                                                   .interval = MINUTE};
