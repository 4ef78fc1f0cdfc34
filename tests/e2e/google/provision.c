/* `users provision`, against the stand-in for Google. */
#include "base/file.h"
#include "base/text.h"
#include "tests/support/cloud.h"
#include "tests/support/console.h"
#include "tests/support/diagnosis.h"
#include "tests/support/files.h"
#include "tests/support/seed.h"

#define PROVISION(...) WORDS("sandbox-admin", "users", "provision", PERSON, __VA_ARGS__)
#define VM_ACCOUNT "sandbox-vm@" PROJECT ".iam.gserviceaccount.com"

static const char *failure_of(struct cloud *cloud)
{
    return ADMIN_EXITS(EXIT_FAILED, cloud->site->admin, "users", "provision", PERSON);
}

static void expect_one_of_each(struct cloud *cloud)
{
    static const char *const changes[] = {"POST /resourcemanager/v3/projects\n", "PUT /billing",
                                          ":batchEnable", "enableXpnResource", "/instances\n"};
    for (size_t i = 0; i < COUNT(changes); i++)
        assert_int_equal(cloud_requests(cloud, changes[i]), 1);
    assert_int_equal(call_count(cloud->site->admin, "vms", ""), 1);
}

static void a_person_gets_a_project_and_a_vm_that_joins_by_itself(void **state)
{
    struct cloud *cloud = *state;
    struct site *site = cloud->site;
    file_with(site, "portal/install", "#!/bin/sh\necho \"installed, it's said\"\n");
    cloud_configure(cloud, BY_KEY PROVISIONING "google_install_script = install\n");
    const char *plan = ADMIN(site->admin, "users", "provision", PERSON, "--dry-run", "--read-only");
    assert_contains(plan, "create " PROJECT " in folder 1234");
    assert_contains(plan, "Model Garden");
    assert_int_equal(cloud_requests(cloud, ""), 0);
    assert_string_equal(cloud_run_field(cloud, "status"), "none");

    AUTO_PROCESS struct process watcher = admin_start(site->admin, PROVISION("--reason", "new"));
    process_wait_for(&watcher, "step 9 of 9");
    const char *boot = cloud_boot(cloud, MACHINE);
    assert_contains(boot, "installed, it's said");
    assert_contains(boot, "systemctl enable --now sandbox-agent@vm-maria");
    assert_int_equal(process_wait(&watcher), EXIT_DONE);
    assert_contains(watcher.out, "Provisioned " PERSON);
    assert_lacks(cloud_boot(cloud, MACHINE), "installed");

    assert_string_equal(cloud_state(cloud, "projects " PROJECT " parent"), "folders/1234");
    assert_contains(cloud_state(cloud, "projects " PROJECT " billing"), "012345-6789AB-CDEF01");
    assert_contains(cloud_state(cloud, "projects " PROJECT " services"), "aiplatform");
    assert_contains(cloud_state(cloud, "projects " PROJECT " policy auditConfigs"), "DATA_READ");
    assert_string_equal(cloud_state(cloud, "projects " PROJECT " policy bindings"),
                        with_quotes(site,
                                    "[{'role':'projects/" PROJECT "/roles/sandboxModelCaller',"
                                    "'members':['serviceAccount:" VM_ACCOUNT "']}]"));
    assert_contains(cloud_state(cloud, "projects " PROJECT " roles"),
                    "[\"aiplatform.endpoints.predict\"]");
    assert_contains(cloud_state(cloud, "instances " MACHINE " serviceAccounts"), VM_ACCOUNT);
    assert_lacks(cloud_state(cloud, "instances " MACHINE), "accessConfigs");

    const json_t *vm = ADMIN_JSON(site->admin, "vms", "show", "vm-maria");
    assert_string_equal(json_text(vm, "status"), "active");
    assert_string_equal(json_text(vm, "address"), "127.0.0.1:2222");
    assert_string_equal(json_text(vm, "machine"), MACHINE);
    assert_string_equal(json_text(ADMIN_JSON(site->admin, "users", "show", PERSON), "project"),
                        PROJECT);

    ORDER(cloud, "{'denied':['serviceusage.services.get']}");
    assert_contains(failure_of(cloud), "the step services failed");
    ORDER(cloud, "{'denied':[]}");
    assert_contains(ADMIN(site->admin, "users", "provision", PERSON), "Provisioned");
    expect_one_of_each(cloud);
    assert_int_equal(cloud_requests(cloud, ":setIamPolicy"), 2);
    assert_int_equal(cloud_requests(cloud, "/token"), 1);
    assert_int_equal(call_count(site->admin, "events", "type:provision.finished"), 2);
}

static void it_goes_on_after_the_portal_is_killed_in_any_operation(void **state)
{
    static const char *const waits[][2] = {{"createProject", "/v3/operations/"},
                                           {"batchEnable", "/serviceusage/v1/operations/"},
                                           {"insert", "europe-west4-a/operations/"}};
    struct cloud *cloud = *state;
    ORDER(cloud, "{'held':['createProject']}");
    AUTO_PROCESS struct process watcher = admin_start(cloud->site->admin, PROVISION("-o", "json"));
    process_wait_for(&watcher, "step 1 of 9");
    for (size_t i = 0; i < COUNT(waits); i++) {
        WAIT_UNTIL(cloud_requests(cloud, waits[i][1]) > 0);
        site_kill(cloud->site);
        ORDER(cloud, "{'held':['%s']}", i + 1 < COUNT(waits) ? waits[i + 1][0] : "");
        site_start(cloud->site);
    }
    WAIT_UNTIL(text_equal(cloud_run_field(cloud, "step"), "join"));
    cloud_boot(cloud, MACHINE);
    assert_int_equal(process_wait(&watcher), EXIT_DONE);
    assert_string_equal(json_text(admin_parse(cloud->site->admin, watcher.out), "status"), "done");
    expect_one_of_each(cloud);
}

static void passing_faults_and_lost_replies_make_nothing_twice(void **state)
{
    struct cloud *cloud = *state;
    ORDER(cloud, "{'faults':[{'match':'/token','status':503,'times':1},"
                 "{'match':'GET /billing','status':401,'times':1},"
                 "{'match':':batchEnable','status':429,'times':1},"
                 "{'match':':setIamPolicy','status':409,'error':{'status':'ABORTED'},'times':1},"
                 "{'match':'/roles\\n','lose':true,'times':1},"
                 "{'match':'getXpnHost','status':403,'times':1,"
                 " 'error':{'errors':[{'reason':'rateLimitExceeded'}]}},"
                 "{'match':'/instances\\n','lose':true,'times':2}]}");
    cloud_provision(cloud);
    assert_lacks(cloud_state(cloud, "faults"), "\"times\":1");
    assert_int_equal(cloud_requests(cloud, "/token"), 3);
    assert_int_equal(cloud_requests(cloud, "setMetadata"), 0);
    assert_int_equal(call_count(cloud->site->admin, "vms", ""), 1);
}

static void a_failure_names_its_step_and_the_permission_or_quota(void **state)
{
    struct cloud *cloud = *state;
    struct site *site = cloud->site;
    ORDER(cloud, "{'failing':{'createProject':{'code':8,'message':'Project quota exceeded.'}}}");
    assert_contains(failure_of(cloud),
                    "the step project failed: Google answered 429: Project quota");

    ORDER(cloud, "{'failing':{},'faults':[{'match':'PUT /billing','status':400,'error':{'details':"
                 "[{'@type':'type.googleapis.com/google.rpc.QuotaFailure','violations':"
                 "[{'description':'Cloud billing quota exceeded'}]}]}}]}");
    assert_contains(failure_of(cloud), "Cloud billing quota exceeded\n  Ask Google to raise");

    ORDER(cloud, "{'faults':[],'denied':['serviceusage.services.enable','compute.disks.create']}");
    assert_contains(failure_of(cloud), "Grant the portal's account serviceusage.services.enable");
    expect_diagnosis(site, "provisioning", "provisioning_failed", "at the step services");
    expect_diagnosis(site, "provisioning", "provisioning_failed", "serviceusage.services.enable");
    assert_contains(ADMIN(site->admin, "google", "status"), PERSON ", at services");

    ORDER(cloud, "{'denied':['compute.disks.create']}");
    assert_contains(failure_of(cloud), "Grant the portal's account compute.disks.create");

    ORDER(cloud, "{'denied':[],'failing':{'insert':{'status':403,'code':'QUOTA_EXCEEDED',"
                 "'message':'Quota CPUS exceeded.'}}}");
    assert_contains(failure_of(cloud),
                    "the step vm failed: Google answered 403: Quota CPUS exceeded\n  Ask");
    assert_int_equal(call_count(site->admin, "events", "type:provision.failed"), 5);

    ORDER(cloud, "{'failing':{}}");
    cloud_provision(cloud);
    assert_int_equal(call_count(site->admin, "vms", ""), 1);
    assert_string_equal(cloud_source_field(cloud, "provisioning", "error"), "");
}

static void a_vm_that_never_joined_is_started_afresh_with_the_mended_script(void **state)
{
    struct cloud *cloud = *state;
    assert_contains(failure_of(cloud), "no agent joined in 1 second");
    file_with(cloud->site, "portal/install", "#!/bin/sh\necho mended\n");
    cloud_configure(cloud, BY_KEY PROVISIONING "google_install_script = install\n");
    cloud_provision(cloud);
    assert_int_equal(cloud_requests(cloud, "/setMetadata"), 1);
    assert_int_equal(cloud_requests(cloud, "/reset"), 1);
    assert_contains(cloud_state(cloud, "instances " MACHINE " metadata"), "block-project-ssh-keys");

    ADMIN(cloud->site->admin, "vms", "revoke", "vm-maria", "--yes");
    assert_contains(failure_of(cloud), "vm-maria was revoked, so its machine is not trusted");
    ORDER(cloud, "{'instances':{'" MACHINE "':null}}");
    folder_remove(site_path(cloud->site, "agents"));
    cloud_provision(cloud);
    assert_int_equal(call_count(cloud->site->admin, "vms", "machine:vm-maria"), 1);
}

static void metadata_that_changed_meanwhile_is_read_again(void **state)
{
    struct cloud *cloud = *state;
    ORDER(cloud, "{'projects':{'" PROJECT "':{'parent':'folders/1234'}},'instances':{'" MACHINE
                 "':{}},'faults':[{'match':'/setMetadata','status':412,'times':1}]}");
    ADMIN(cloud->site->admin, "users", "provision", PERSON, "--instance", "vm-maria", "--no-wait");
    WAIT_UNTIL(text_equal(cloud_run_field(cloud, "step"), "join"));
    assert_int_equal(cloud_requests(cloud, "/setMetadata"), 2);
    assert_contains(cloud_boot(cloud, MACHINE), "Joined as vm-maria");
}

#define OLD_MACHINE "projects/older-project/zones/europe-west1-b/instances/older"

static void a_project_and_a_vm_are_adopted_with_all_that_they_had(void **state)
{
    struct cloud *cloud = *state;
    struct caller *admin = cloud->site->admin;
    ORDER(cloud, "{'projects':{'older-project':{'parent':'folders/9','billing':'billingAccounts/X',"
                 "'policy':{'bindings':[{'role':'roles/viewer','members':['user:a@example.com'],"
                 "'condition':{'expression':'true'}}],'auditConfigs':[{'service':'allServices',"
                 "'auditLogConfigs':[{'logType':'ADMIN_READ'}]}]}}},"
                 "'instances':{'" OLD_MACHINE "':{'networkInterfaces':[{'accessConfigs':[{}]}],"
                 "'metadata':{'items':[{'key':'theirs','value':'kept'}]}}}}");
    assert_contains(
        ADMIN_EXITS(EXIT_FAILED, admin, "users", "provision", PERSON, "--project", "mistyped"),
        "Check that mistyped exists");
    assert_contains(ADMIN_EXITS(EXIT_USAGE, admin, "users", "provision", PERSON, "--instance",
                                "us-east5-a/older"),
                    "outside allowed_locations");
    assert_contains(
        ADMIN_EXITS(EXIT_USAGE, admin, "users", "provision", PERSON, "--project", "a/../b"),
        "is not a project id");

    AUTO_PROCESS struct process watcher = admin_start(
        admin, PROVISION("--project", "older-project", "--instance", "europe-west1-b/older"));
    process_wait_for(&watcher, "step 9 of 9");
    assert_contains(watcher.err, "restart it now");
    assert_contains(cloud_boot(cloud, OLD_MACHINE), "Joined as older");
    assert_int_equal(process_wait(&watcher), EXIT_DONE);
    assert_contains(watcher.out, "it has a public address");
    assert_contains(watcher.out, "it stays with billingAccounts/X");
    assert_contains(cloud_state(cloud, "projects older-project policy"), "\"condition\"");
    assert_contains(cloud_state(cloud, "projects older-project policy"), "ADMIN_READ");
    assert_contains(cloud_state(cloud, "instances " OLD_MACHINE " metadata"), "kept");
    assert_int_equal(cloud_requests(cloud, "/reset") + cloud_requests(cloud, "/instances\n"), 0);

    seed_user(cloud->site, "bob@example.com", NULL, NULL);
    assert_contains(ADMIN_EXITS(EXIT_FAILED, admin, "users", "provision", "bob@example.com",
                                "--project", "older-project"),
                    "is the project of " PERSON);
}

static void what_is_someone_elses_is_not_taken_over(void **state)
{
    struct cloud *cloud = *state;
    ORDER(cloud, "{'projects':{'" PROJECT "':{'parent':'folders/666'}}}");
    assert_contains(failure_of(cloud), "exists, but is not in folders/1234");
    ORDER(cloud, "{'projects':{'" PROJECT "':{'parent':'folders/1234'}},'instances':{'" MACHINE
                 "':{'metadata':{'items':[{'key':'startup-script','value':'theirs'}]}}}}");
    assert_contains(failure_of(cloud), "To adopt it, add --instance vm-maria");
    assert_contains(ADMIN_EXITS(EXIT_FAILED, cloud->site->admin, "users", "provision", PERSON,
                                "--instance", "vm-maria"),
                    "has a start-up script of its own");
    assert_int_equal(cloud_requests(cloud, "/setMetadata"), 0);
}

static void a_key_on_the_persons_page_asks_and_then_shows_each_step(void **state)
{
    struct cloud *cloud = *state;
    ORDER(cloud, "{'held':['insert']}");
    AUTO_TERMINAL struct terminal *terminal =
        console_open((struct seat){cloud->site->admin, .columns = 80, .rows = 24});
    terminal_wait_for(terminal, "Google Cloud");
    console_press(terminal, "3", "Maria");
    console_press(terminal, "\r", "Signed in");
    console_press(terminal, "P", "Type yes to provision");
    terminal_wait_for(terminal, "create " PROJECT);
    assert_int_equal(cloud_requests(cloud, ""), 0);
    console_press(terminal, "yes\r", "◌ create vm-maria");
    terminal_wait_for(terminal, "✓ create " PROJECT);
    ORDER(cloud, "{'held':[]}");
    terminal_wait_for(terminal, "◌ wait for its agent");
    cloud_boot(cloud, MACHINE);
    terminal_wait_for(terminal, "Provisioned " PERSON);
    terminal_wait_for(terminal, "Model Garden");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLOUD_TEST(a_person_gets_a_project_and_a_vm_that_joins_by_itself, ""),
        CLOUD_TEST(it_goes_on_after_the_portal_is_killed_in_any_operation, BY_KEY PROVISIONING),
        CLOUD_TEST(passing_faults_and_lost_replies_make_nothing_twice, BY_KEY PROVISIONING),
        CLOUD_TEST(a_failure_names_its_step_and_the_permission_or_quota, BY_KEY PROVISIONING),
        CLOUD_TEST(a_vm_that_never_joined_is_started_afresh_with_the_mended_script,
                   BY_KEY PROVISIONING "google_join_wait = 1s\n"),
        CLOUD_TEST(metadata_that_changed_meanwhile_is_read_again, BY_KEY PROVISIONING),
        CLOUD_TEST(a_project_and_a_vm_are_adopted_with_all_that_they_had, BY_KEY PROVISIONING),
        CLOUD_TEST(what_is_someone_elses_is_not_taken_over, BY_KEY PROVISIONING),
        CLOUD_TEST(a_key_on_the_persons_page_asks_and_then_shows_each_step, BY_KEY PROVISIONING),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
