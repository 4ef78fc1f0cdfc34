/* Settings, signing in, `doctor`, and a Google that hangs. */
#include "base/crypto/pki.h"
#include "base/file.h"
#include "base/text.h"
#include "portal/portal.h"
#include "tests/support/cloud.h"
#include "tests/support/files.h"
#include "tests/support/laptop.h"
#include "tests/support/seed.h"

#include <openssl/rsa.h>

#define ALL_OF_IT                                                                                  \
    PROVISIONING "google_billing_table = example-bills.export.v1\ngoogle_logs = projects\n"

static void it_is_off_unless_it_is_configured(void **state)
{
    struct cloud *cloud = *state;
    struct caller *admin = cloud->site->admin;
    assert_contains(ADMIN_EXITS(EXIT_FAILED, admin, "users", "provision", PERSON), "not set up");
    assert_contains(ADMIN(admin, "google", "status"), "not set up");
    assert_lacks(ADMIN(admin, "overview"), "Google");
    assert_lacks(ADMIN(admin, "doctor"), "google");
    assert_int_equal(cloud_requests(cloud, ""), 0);
}

/* Opening a portal's folder calls nobody. */
static void settings_that_cannot_work_are_refused_at_once(void **state)
{
    static const char *const cases[][2] = {
        {"google_logs = projects\n", "there is no way to sign in"},
        {BY_KEY "google_attached_account = on\n", "are both set"},
        {BY_KEY "google_vm_account = root\n", "which the agent refuses"},
        {BY_KEY "google_billing_account = 012345-6789AB-CDEF01\n", "google_folder is not set"},
        {BY_KEY "google_folder = 1234\n", "but google_billing_account is not"},
        {BY_KEY PROVISIONING "url = https://localhost\nallowed_locations = europe-west1\n",
         "outside allowed_locations"},
        {"google_billing_table = a-project.b.c`\n", "is not a BigQuery table"},
        {"google_compute_url = http://compute.invalid\n", "Plain http is for loopback only"},
        {"google_key_file = portal.conf\n", "is not the key of a service account"},
        {BY_KEY "google_install_script = key.json\n", "is not a script"},
    };
    struct site *site = ((struct cloud *)*state)->site;
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_ERROR struct error err = {0};
        AUTO_PORTAL struct portal portal = {0};
        file_with(site, "portal/portal.conf", cases[i][0]);
        assert_false(portal_open(&portal, site->portal_folder, &err));
        AUTO_FREE char *words = error_sentence(&err);
        assert_contains(words, cases[i][1]);
    }
}

static void doctor_has_the_portal_try_every_permission_and_change_nothing(void **state)
{
    struct cloud *cloud = *state;
    struct site *site = cloud->site;
    ADMIN(site->admin, "users", "set", PERSON, "--project", PROJECT);
    const char *report = ADMIN(site->admin, "doctor");
    assert_contains(report, "ok: as portal@example-portal.iam.gserviceaccount.com");
    assert_lacks(report, "skipped");
    assert_string_equal(cloud_state(cloud, "projects"), "{}");
    assert_lacks(ADMIN(seed_staff(site, "help@example.com", "helpdesk", NULL), "doctor"), "google");

    /* Every one that the manual lists, but that of a view. */
    const json_t *listed = admin_parse(site->admin, cloud_state(cloud, "granted"));
    assert_in_range(json_array_size(listed), 30, 40);
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const char *permission = json_string_value(json_array_get(listed, i));
        ORDER(cloud, "{'denied':['%s']}", permission);
        AUTO_FREE char *rows = json_encode(call_get(site->admin, "/v1/google/checks"));
        if (!text_equal(permission, "logging.views.access"))
            assert_contains(rows, permission);
    }
    ORDER(cloud, "{'denied':['compute.subnetworks.use']}");
    expect_exit(admin_start(site->admin, WORDS("sandbox-admin", "doctor")), EXIT_FAILED,
                "failed: google.subnetwork");
    ORDER(cloud, "{'denied':[],'faults':[{'match':'/v3/folders','lose':true}]}");
    AUTO_FREE char *cut_off = json_encode(call_get(site->admin, "/v1/google/checks"));
    assert_contains(cut_off, "check the portal's network");
}

static void a_key_that_google_does_not_know_is_named(void **state)
{
    struct cloud *cloud = *state;
    struct site *site = cloud->site;
    json_t *file = site_keep(site, json_load_file(site_path(site, "portal/key.json"), 0, NULL));
    AUTO_KEY EVP_PKEY *key = EVP_RSA_gen(2048);
    AUTO_WIPE char *pem = key_to_pem(key);
    json_set_text(file, "private_key", pem);
    assert_int_equal(json_dump_file(file, site_path(site, "portal/key.json"), 0), 0);
    cloud_configure(cloud, BY_KEY ALL_OF_IT);
    WAIT_UNTIL(*cloud_source_field(cloud, "billing", "error"));
    assert_contains(cloud_source_field(cloud, "billing", "error"),
                    "Invalid JWT Signature. Check that the key");
    assert_int_equal(cloud_requests(cloud, "/bigquery"), 0);
}

static void with_no_project_to_read_the_logs_claim_no_success(void **state)
{
    struct cloud *cloud = *state;
    assert_contains(ADMIN(cloud->site->admin, "doctor"), "skipped");
    assert_int_equal(cloud_requests(cloud, "/logging"), 0);
    assert_lacks(ADMIN(cloud->site->admin, "google", "status"), "last success");
}

static void the_attached_account_is_used_when_it_is_asked_for(void **state)
{
    struct cloud *cloud = *state;
    assert_contains(ADMIN(cloud->site->admin, "doctor"), "ok: as the attached account");
    assert_int_equal(cloud_requests(cloud, "GET /metadata/"), 1);
    assert_int_equal(cloud_requests(cloud, "POST /token"), 0);
}

/* No call gives up within the test's timeout, so whatever waited for one would fail it. */
static void a_google_that_hangs_delays_no_revocation_screen_or_stop(void **state)
{
    struct cloud *cloud = *state;
    struct site *site = cloud->site;
    struct caller *laptop = seed_device(site, PERSON, "maria-mbp", NULL);
    ADMIN(site->admin, "users", "set", PERSON, "--project", PROJECT);
    ORDER(cloud, "{'faults':[{'match':'/v','hang':true}]}");
    cloud_configure(cloud, BY_KEY ALL_OF_IT);
    ADMIN(site->admin, "users", "provision", PERSON, "--no-wait");
    AUTO_PROCESS struct process doctor = admin_start(site->admin, WORDS("sandbox-admin", "doctor"));
    static const char *const hung[] = {"/bigquery", "/logging", "/v3/projects/", "/v3/folders/"};
    for (size_t i = 0; i < COUNT(hung); i++)
        WAIT_UNTIL(cloud_requests(cloud, hung[i]) == 1);

    assert_string_equal(json_text(device_change(site->admin, laptop, "revoke"), "status"),
                        "revoked");
    assert_contains(ADMIN(site->admin, "overview"), "no success yet");
    assert_refused(site->admin, "/v1/google/checks", NULL, "conflict", "someone else");
    site_stop(site);
    process_wait(&doctor);
    site_start(site);
    assert_string_equal(cloud_run_field(cloud, "error"), "");
    assert_string_equal(cloud_source_field(cloud, "billing", "error"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLOUD_TEST(it_is_off_unless_it_is_configured, ""),
        CLOUD_TEST(settings_that_cannot_work_are_refused_at_once, ""),
        CLOUD_TEST(doctor_has_the_portal_try_every_permission_and_change_nothing, BY_KEY ALL_OF_IT),
        CLOUD_TEST(a_key_that_google_does_not_know_is_named, ""),
        CLOUD_TEST(with_no_project_to_read_the_logs_claim_no_success,
                   BY_KEY "google_logs = projects\n"),
        CLOUD_TEST(the_attached_account_is_used_when_it_is_asked_for,
                   "google_attached_account = on\n" PROVISIONING),
        CLOUD_TEST(a_google_that_hangs_delays_no_revocation_screen_or_stop, ""),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
