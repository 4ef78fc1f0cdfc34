/* The routes of Google Cloud. */
#include "portal/users/routes.h"
#include "api/model/email.h"
#include "api/model/model_call.h"
#include "base/clock.h"
#include "portal/dispatch/call.h"
#include "portal/google/calls.h"
#include "portal/google/checkup.h"
#include "portal/google/plan.h"
#include "portal/google/source_store.h"
#include "portal/users/store.h"

/* A portal's clock and Google's may differ, but not by this much. */
#define FURTHEST_AHEAD DAY

static bool read_plan(struct call *call, struct provision *run, struct error *err)
{
    const struct settings *settings = &call->portal->settings;
    if (!*settings->google.folder) {
        error_set(err, ERROR_CONFLICT, "this portal is not set up to provision in Google Cloud");
        return advise(err,
                      "Set google_folder in portal.conf; docs/google-cloud.md says how. For any "
                      "other VM, use 'vms add'.");
    }
    AUTO_FREE char *email = users_require(call, call->path_key, err);
    struct provision_request asked = {.email = email};
    return email && (asked.project = call_text(call, "project", OPTIONAL, NAME_MAX_BYTES, err)) &&
           (asked.instance = call_text(call, "instance", OPTIONAL, NAME_MAX_BYTES, err)) &&
           store_find_provision(call->store, email, run, err) &&
           plan_provision(call->store, settings, &asked, run, err);
}

static bool provision_plan(struct call *call, struct error *err)
{
    AUTO_PROVISION struct provision run = {0};
    return read_plan(call, &run, err) &&
           (call->reply = plan_describe(&call->portal->settings, &run));
}

static bool provision_start(struct call *call, struct error *err)
{
    AUTO_PROVISION struct provision run = {0};
    const char *reason = call_text(call, "reason", OPTIONAL, REASON_MAX_BYTES, err);
    if (!reason || !read_plan(call, &run, err))
        return false;
    const bool starts = run.state != PROVISION_RUNNING;
    run.state = PROVISION_RUNNING;
    string_set(&run.actor, call->actor.name);
    call->reply = plan_describe(&call->portal->settings, &run);
    return !starts || store_announce_provision(call->store, &call->actor, &run, reason, err);
}

static bool provision_show(struct call *call, struct error *err)
{
    const struct settings *settings = &call->portal->settings;
    AUTO_FREE char *email = email_normalise(call->path_key, err);
    AUTO_PROVISION struct provision run = {0};
    enum user_status status = USER_ACTIVE;
    if (!email || !store_user_status(call->store, email, &status, err) ||
        !store_find_provision(call->store, email, &run, err))
        return false;
    call->reply = run.user && *settings->google.folder
                      ? plan_describe(settings, &run)
                      : json_pack("{ssss}", "email", email, "status", "none");
    return true;
}

static bool google_sources(struct call *call, struct error *err)
{
    json_t *rows = store_sources(call->store, &call->portal->settings.google, err);
    return rows && (call->reply = json_pack("{so}", "rows", rows));
}

static bool model_calls_import(struct call *call, struct error *err)
{
    const json_t *calls = json_object_get(call->body, "calls");
    if (!json_is_array(calls) || json_array_size(calls) > MODEL_CALLS_PER_PIECE) {
        error_set(err, ERROR_USAGE, "\"calls\" must be a list of at most %d",
                  MODEL_CALLS_PER_PIECE);
        return advise(err, "Send more in further requests.");
    }
    for (size_t i = 0; i < json_array_size(calls); i++) {
        const json_t *given = json_array_get(calls, i);
        if (!model_call_is_sound(given)) {
            error_set(err, ERROR_USAGE, "calls[%zu] is not a call to a model", i);
            return advise(err, "docs/openapi.yaml describes each request.");
        }
        if (json_time(given, "time") > store_now(call->store) + FURTHEST_AHEAD) {
            error_set(err, ERROR_USAGE, "a call is dated %s, which is still to come",
                      clock_rfc3339(json_time(given, "time")).text);
            return advise(err, "Check the file, and the portal's clock.");
        }
    }
    call->reply = calls_record(call->store, &call->portal->settings, calls, call->actor.name, err);
    return call->reply != NULL;
}

static bool google_check_prepare(struct call *call, struct error *err)
{
    AUTO_STRLIST struct strlist latest = {0};
    AUTO_ERROR struct error unfit = {0};
    if (!store_latest_project(call->store, &latest, err))
        return false;
    const bool usable = latest.count && google_check_project(latest.items[0], &unfit);
    call->notes = json_pack("{ss}", "project", usable ? latest.items[0] : "");
    return true;
}

static bool google_check_run(struct call *call, struct error *err)
{
    struct google *google = call->portal->google;
    call->outside.result = google ? google_checkup(google, json_text(call->notes, "project"),
                                                   call->outside.deadline, err)
                                  : json_array();
    return call->outside.result != NULL;
}

static bool google_check_answer(struct call *call, struct error *err)
{
    error_copy(err, &call->outside.error);
    return call->outside.result && (call->reply = json_pack("{sO}", "rows", call->outside.result));
}

const struct route google_routes[] = {
    {GET, "/v1/users/{email}/provisioning", READS, provision_show, .permit = PERMIT_READ_VMS},
    {POST, "/v1/users/{email}/provision-plan", READS, provision_plan, .permit = PERMIT_PROVISION},
    {POST, "/v1/users/{email}/provision", WRITES_ONCE, provision_start, .permit = PERMIT_PROVISION},
    {GET, "/v1/google/sources", READS, google_sources, .resource = &sources_resource},
    {GET, "/v1/google/checks", CALLS_OUT, google_check_prepare, .permit = PERMIT_PROVISION,
     .outside = google_check_run, .after = google_check_answer},
    {POST, "/v1/model-calls", WRITES, model_calls_import, .permit = PERMIT_IMPORT_CALLS},
    {0},
};
