#include "portal/google/checkup.h"

#include "base/clock.h"
#include "base/text.h"
#include "portal/google/bigquery.h"
#include "portal/google/export.h"
#include "portal/google/logs.h"
#include "portal/google/source_store.h"
#include "portal/google/token.h"

#include <string.h>

/* docs/google-cloud.md lists the same, and the tests grant no more than it does. */
#define ON_FOLDER                                                                                  \
    "resourcemanager.projects.create resourcemanager.projects.get "                                \
    "resourcemanager.projects.createBillingAssignment resourcemanager.projects.getIamPolicy "      \
    "resourcemanager.projects.setIamPolicy serviceusage.services.get "                             \
    "serviceusage.services.enable serviceusage.operations.get iam.roles.get iam.roles.create "     \
    "iam.serviceAccounts.get iam.serviceAccounts.create iam.serviceAccounts.actAs "                \
    "compute.projects.get compute.disks.create compute.instances.create "                          \
    "compute.instances.setMetadata compute.instances.setServiceAccount compute.instances.reset "   \
    "compute.instances.get compute.instances.start compute.instances.stop "                        \
    "compute.instances.resume compute.zoneOperations.get"
#define ON_FOLDER_FOR_LOGS " logging.logEntries.list logging.privateLogEntries.list"
#define ON_HOST "compute.organizations.enableXpnResource compute.globalOperations.get"

struct trial {
    struct client *client;
    const struct google_settings *settings;
    const char *project;
    struct buf found; /* left empty if there was nothing to try */
};

static bool test_permissions(struct trial *trial, enum google_api api, const char *prefix,
                             const char *resource, const char *permissions, struct error *err)
{
    AUTO_STRLIST struct strlist wanted = {0};
    strlist_split(&wanted, permissions, " ");
    const struct request request = {
        api, .body = json_pack("{so}", "permissions", json_from_texts(&wanted))};
    AUTO_JSON json_t *reply = client_call(trial->client, request, err, "%s/%s%ctestIamPermissions",
                                          prefix, resource, api == API_COMPUTE ? '/' : ':');
    if (!reply)
        return false;
    AUTO_FREE char *listed = json_display(json_object_get(reply, "permissions"));
    AUTO_STRLIST struct strlist held = {0};
    AUTO_BUF struct buf missing = {0};
    strlist_split(&held, listed, ", ");
    for (size_t i = 0; i < wanted.count; i++)
        if (!strlist_has(&held, wanted.items[i]))
            buf_join(&missing, ", ", wanted.items[i]);
    buf_printf(&trial->found, "%zu permission%s on %s", wanted.count,
               text_plural((int64_t)wanted.count), resource);
    if (!missing.length)
        return true;
    error_set(err, ERROR_ROLE, "the portal's account lacks %s", buf_text(&missing));
    return advise(err, "Grant that on %s.", resource);
}

static bool try_sign_in(struct trial *trial, struct error *err)
{
    const char *account = trial->client->google->account;
    AUTO_WIPE char *token = token_get(trial->client, err);
    buf_printf(&trial->found, "as %s", account ? account : "the attached account");
    return token != NULL;
}

static bool try_folder(struct trial *trial, struct error *err)
{
    AUTO_FREE char *folder = xasprintf("folders/%s", trial->settings->folder);
    const bool reads_logs = text_equal(trial->settings->logs, LOGS_OF_PROJECTS);
    return test_permissions(trial, API_PROJECTS, "/v3", folder,
                            reads_logs ? ON_FOLDER ON_FOLDER_FOR_LOGS : ON_FOLDER, err);
}

static bool try_billing_account(struct trial *trial, struct error *err)
{
    AUTO_FREE char *account = xasprintf("billingAccounts/%s", trial->settings->billing_account);
    return test_permissions(trial, API_BILLING, "/v1", account,
                            "billing.resourceAssociations.create", err);
}

static bool try_host(struct trial *trial, struct error *err)
{
    const char *subnetwork = trial->settings->subnetwork;
    AUTO_FREE char *host =
        xstrndup(subnetwork, (size_t)(strstr(subnetwork, "/regions/") - subnetwork));
    return test_permissions(trial, API_PROJECTS, "/v3", host, ON_HOST, err);
}

static bool try_subnetwork(struct trial *trial, struct error *err)
{
    return test_permissions(trial, API_COMPUTE, "/compute/v1", trial->settings->subnetwork,
                            "compute.subnetworks.use", err);
}

/* A family has no permissions of its own, so the image that it stands for is asked. */
static bool try_image(struct trial *trial, struct error *err)
{
    const char *named = trial->settings->image;
    const char *family = strstr(named, "/family/");
    const struct request request = {API_COMPUTE, .permission = "compute.images.getFromFamily"};
    AUTO_JSON json_t *latest =
        family ? client_call(trial->client, request, err, "/compute/v1/%s", named) : NULL;
    if (family && (!latest || !google_check_name(json_text(latest, "name"), err)))
        return false;
    AUTO_FREE char *image =
        family ? xasprintf("%.*s/%s", (int)(family - named), named, json_text(latest, "name"))
               : xstrdup(named);
    return test_permissions(trial, API_COMPUTE, "/compute/v1", image, "compute.images.useReadOnly",
                            err);
}

static bool try_export(struct trial *trial, struct error *err)
{
    const char *table = trial->settings->billing_table;
    AUTO_JSON json_t *minutes = json_pack("[{}]");
    AUTO_FREE char *survey = export_minutes_query(table, clock_now());
    AUTO_FREE char *charges = export_charges_query(table, minutes, 0);
    buf_printf(&trial->found, "%s can be queried", table);
    return bigquery_run(trial->client, survey, NULL, NULL, err) &&
           bigquery_run(trial->client, charges, NULL, NULL, err);
}

static bool try_logs(struct trial *trial, struct error *err)
{
    const bool by_project = text_equal(trial->settings->logs, LOGS_OF_PROJECTS);
    if (by_project && !*trial->project)
        return true;
    AUTO_FREE char *resource =
        by_project ? xasprintf("projects/%s", trial->project) : xstrdup(trial->settings->logs);
    AUTO_JSON json_t *resources = json_pack("[s]", resource);
    buf_printf(&trial->found, "those of %s can be read", resource);
    return client_do(trial->client, logs_request(trial->settings, resources, clock_now(), ""), err,
                     LOGS_PATH);
}

/* The names are part of the API. Nothing else is tried unless the first passes. */
static const struct {
    const char *name;
    enum source needed_by;
    bool (*run)(struct trial *trial, struct error *err);
} checks[] = {
    {"sign_in", GOOGLE_COMPUTE, try_sign_in},
    {"folder", GOOGLE_PROVISIONING, try_folder},
    {"billing", GOOGLE_PROVISIONING, try_billing_account},
    {"shared_vpc", GOOGLE_PROVISIONING, try_host},
    {"subnetwork", GOOGLE_PROVISIONING, try_subnetwork},
    {"image", GOOGLE_PROVISIONING, try_image},
    {"export", GOOGLE_BILLING, try_export},
    {"logs", GOOGLE_LOGS, try_logs},
};

json_t *google_checkup(struct google *google, const char *project, int64_t deadline,
                       struct error *err)
{
    /* It takes one of the threads that people's sign-ins need. */
    if (atomic_exchange(&google->is_being_checked, true)) {
        error_set(err, ERROR_CONFLICT, "someone else is having Google Cloud checked");
        error_set_next(err, "Try again in half a minute.");
        return NULL;
    }
    struct client *client = client_new(google);
    client->deadline = deadline;
    json_t *rows = json_array();
    bool signed_in = true;
    for (size_t i = 0; i < COUNT(checks); i++) {
        if (!source_is_on(client->settings, checks[i].needed_by))
            continue;
        struct trial trial = {client, client->settings, .project = project};
        AUTO_ERROR struct error fault = {0};
        const bool failed = signed_in && !checks[i].run(&trial, &fault);
        if (fault.code == ERROR_UNREACHABLE && !fault.next)
            error_set_next(&fault, "Try again. If it lasts, check the portal's network, its "
                                   "https_proxy, and any base URL in portal.conf.");
        const char *status = failed ? "failed" : trial.found.length ? "ok" : "skipped";
        json_array_append_new(
            rows, json_pack("{sssssoso}", "check", checks[i].name, "status", status, "detail",
                            json_from_text(failed ? fault.cause : buf_text(&trial.found)), "fix",
                            json_from_text(fault.next)));
        signed_in &= i > 0 || !failed;
        buf_free(&trial.found);
    }
    client_free(client);
    atomic_store(&google->is_being_checked, false);
    return rows;
}
