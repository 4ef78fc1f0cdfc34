/* The steps that give a person a project that can hold a VM. */
#include "base/text.h"
#include "portal/google/operations.h"
#include "portal/google/steps.h"
#include "portal/users/store.h"

#include <string.h>

static const char *const services[] = {VERTEX_SERVICE, "compute.googleapis.com",
                                       "iam.googleapis.com", "logging.googleapis.com"};

static bool give_project(void *context, struct store *store, struct error *err)
{
    const struct provision *run = context;
    bool changed = false;
    return store_set_user(store, &(struct actor){.name = run->actor},
                          &(struct new_user){run->user, .project = run->project}, &changed, err);
}

/* Project ids are global, so someone else could have made this project and given the portal access.
 */
static bool accept_project(struct turn *turn, const json_t *project, const char *parent,
                           struct error *err)
{
    const struct provision *run = turn->run;
    const bool inside = text_equal(json_text(project, "parent"), parent);
    if (!text_equal(json_text(project, "state"), "ACTIVE")) {
        error_set(err, ERROR_CONFLICT, "%s is being deleted", run->project);
        return advise(err, "Restore it, or adopt another with --project.");
    }
    if (!inside && !run->adopts_project) {
        error_set(err, ERROR_CONFLICT, "%s exists, but is not in %s", run->project, parent);
        return advise(err, "If it is yours, move it there. If not, change google_project_prefix.");
    }
    return pool_call(turn->worker->pool, LANE_WRITE, give_project, turn->run, err) &&
           turn_done_noting(turn, !inside,
                            "it is not in %s, so the portal's permissions "
                            "must be granted on it too",
                            parent);
}

/* Google answers 403 for a project that does not exist, just as for one that may not be seen. */
bool take_project(struct turn *turn, struct error *err)
{
    struct provision *run = turn->run;
    AUTO_FREE char *parent = xasprintf("folders/%s", turn->settings->folder);
    AUTO_JSON json_t *project = client_call(
        turn->client, (struct request){API_PROJECTS, .permission = "resourcemanager.projects.get"},
        err, "/v3/projects/%s", run->project);
    if (project)
        return accept_project(turn, project, parent, err);
    if (err->code != ERROR_ROLE && err->code != ERROR_NOT_FOUND)
        return false;
    if (run->adopts_project)
        return advise(err,
                      "Check that %s exists, and grant the portal's account "
                      "resourcemanager.projects.get on it.",
                      run->project);

    const struct request creation = {
        API_PROJECTS, "resourcemanager.projects.create",
        .body = json_pack("{ssss}", "projectId", run->project, "parent", parent)};
    if (operation_begin(API_PROJECTS, client_call(turn->client, creation, err, "/v3/projects"),
                        &run->operation, err))
        return true;
    if (err->code != ERROR_CONFLICT)
        return false;
    err->code = ERROR_UNREACHABLE; /* it may be ours, from a request whose reply was lost */
    return advise(err, "Grant the portal's account resourcemanager.projects.get. If it has that, "
                       "the id is someone else's: change google_project_prefix.");
}

bool take_billing(struct turn *turn, struct error *err)
{
    AUTO_FREE char *path = xasprintf("/v1/projects/%s/billingInfo", turn->run->project);
    AUTO_FREE char *account = xasprintf("billingAccounts/%s", turn->settings->billing_account);
    AUTO_JSON json_t *present = client_call(
        turn->client, (struct request){API_BILLING, .permission = "resourcemanager.projects.get"},
        err, "%s", path);
    const char *payer = json_text(present, "billingAccountName");
    if (!present)
        return false;
    if (json_flag(present, "billingEnabled"))
        return turn_done_noting(turn, !text_equal(payer, account), "it stays with %s", payer);

    const struct request linking = {
        API_BILLING,
        "billing.resourceAssociations.create on the billing account, and "
        "resourcemanager.projects.createBillingAssignment",
        json_pack("{ss}", "billingAccountName", account), .put = true};
    AUTO_JSON json_t *linked = client_call(turn->client, linking, err, "%s", path);
    if (!linked || json_flag(linked, "billingEnabled"))
        return linked && turn_done(turn);
    error_set(err, ERROR_CONFLICT, "%s is closed", account);
    return advise(err, "Open it again, or change google_billing_account.");
}

bool take_services(struct turn *turn, struct error *err)
{
    const char *project = turn->run->project;
    AUTO_JSON json_t *missing = json_array();
    for (size_t i = 0; i < COUNT(services); i++) {
        AUTO_JSON json_t *service = client_call(
            turn->client, (struct request){API_SERVICES, .permission = "serviceusage.services.get"},
            err, "/v1/projects/%s/services/%s", project, services[i]);
        if (!service)
            return false;
        if (!text_equal(json_text(service, "state"), "ENABLED"))
            json_array_append_new(missing, json_string(services[i]));
    }
    if (json_array_size(missing) == 0)
        return turn_done(turn);
    const struct request enabling = {API_SERVICES, "serviceusage.services.enable",
                                     .body = json_pack("{sO}", "serviceIds", missing)};
    return operation_begin(
        API_SERVICES,
        client_call(turn->client, enabling, err, "/v1/projects/%s/services:batchEnable", project),
        &turn->run->operation, err);
}

bool take_network(struct turn *turn, struct error *err)
{
    struct provision *run = turn->run;
    if (run->adopts_machine)
        return turn_done(turn);
    const char *subnetwork = turn->settings->subnetwork;
    AUTO_FREE char *host =
        xstrndup(subnetwork, (size_t)(strstr(subnetwork, "/regions/") - subnetwork));
    AUTO_JSON json_t *present = client_call(
        turn->client, (struct request){API_COMPUTE, .permission = "compute.projects.get"}, err,
        "/compute/v1/projects/%s/getXpnHost", run->project);
    if (!present || text_equal(json_text(present, "name"), strchr(host, '/') + 1))
        return present && turn_done(turn);
    if (*json_text(present, "name")) {
        error_set(err, ERROR_CONFLICT, "%s uses the Shared VPC of %s", run->project,
                  json_text(present, "name"));
        return advise(err,
                      "Detach it, or make its VM there yourself and adopt that with --instance.");
    }
    AUTO_FREE char *path = compute_change_path(host, "enableXpnResource");
    AUTO_FREE char *scope = xasprintf("%s/global", host);
    const struct request attaching = {
        API_COMPUTE, "compute.organizations.enableXpnResource",
        .body = json_pack("{s{ssss}}", "xpnResource", "id", run->project, "type", "PROJECT")};
    return operation_begin_in(scope, client_call(turn->client, attaching, err, "%s", path),
                              &run->operation, err);
}
