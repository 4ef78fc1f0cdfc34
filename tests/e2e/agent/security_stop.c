/* Who can start a VM again, for each kind of stop. */
#include "base/text.h"
#include "tests/support/cloud.h"
#include "tests/support/host.h"
#include "tests/support/seed.h"

static const char *vm_text(struct site *site, const char *field)
{
    return json_text(json_array_get(call_rows(site->admin, "vms", ""), 0), field);
}

static void only_security_or_an_admin_lifts_a_stop_by_security(void **state)
{
    struct site *site = *state;
    struct caller *helpdesk = seed_staff(site, "desk@example.com", "helpdesk", NULL);
    struct caller *security = seed_staff(site, "oncall@example.com", "security", NULL);
    struct caller *laptop = seed_device(site, PERSON, "mbp", NULL);
    seed_vm(site, PERSON);

    call_post(laptop, "/v1/device/vms/stop", json_object());
    assert_string_equal(vm_text(site, "who_can_start"), "owner");
    ADMIN(helpdesk, "vms", "start", "box");

    struct caller *const lifters[] = {security, site->admin};
    for (size_t i = 0; i < COUNT(lifters); i++) {
        call_post(laptop, "/v1/device/vms/stop", json_object());
        ADMIN(security, "vms", "stop", "box", "--yes");
        assert_contains(ADMIN_EXITS(EXIT_REFUSED, helpdesk, "vms", "start", "box"),
                        "stopped by security or an admin");
        assert_contains(ADMIN(helpdesk, "vms", "show", "box"), "only security or an admin");
        assert_refused(laptop, "/v1/device/vms/start", json_object(), "conflict", "security team");
        assert_string_equal(vm_text(site, "wanted"), "stopped");
        ADMIN(lifters[i], "vms", "start", "box");
        assert_string_equal(vm_text(site, "wanted"), "running");
    }
}

static void a_replay_keeps_the_stop_even_if_security_stopped_their_own_vm(void **state)
{
    struct site *site = *state;
    struct caller *helpdesk = seed_staff(site, "desk@example.com", "helpdesk", NULL);
    seed_user(site, PERSON, NULL, NULL);
    struct caller *security = seed_staff(site, PERSON, "security", NULL);
    seed_vm(site, PERSON);
    const char *backup = host_backup(site, "b");
    ADMIN(security, "vms", "stop", "box", "--yes");
    const char *export = host_export(site, "e.jsonl", NULL);

    host_restore(site, backup);
    HOST(site, EXIT_DONE, "replay", export);
    ADMIN_EXITS(EXIT_REFUSED, helpdesk, "vms", "start", "box");
    assert_string_equal(vm_text(site, "who_can_start"), "security");
}

static void security_takes_over_a_stop_that_helpdesk_could_lift(void **state)
{
    struct cloud *cloud = *state;
    struct site *site = cloud->site;
    struct caller *helpdesk = seed_staff(site, "desk@example.com", "helpdesk", NULL);
    struct caller *security = seed_staff(site, "oncall@example.com", "security", NULL);
    cloud_provision(cloud);
    WAIT_UNTIL(text_equal(vm_text(site, "machine_status"), "RUNNING"));
    ORDER(cloud, "{'instances':{'" MACHINE "':{'status':'TERMINATED'}}}");
    WAIT_UNTIL(text_equal(vm_text(site, "who_can_start"), "helpdesk"));

    assert_contains(ADMIN(security, "vms", "stop", "vm-maria", "--yes"), "Asked to stop");
    assert_string_equal(vm_text(site, "stopped_by"), "oncall@example.com");
    ADMIN_EXITS(EXIT_REFUSED, helpdesk, "vms", "start", "vm-maria");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(only_security_or_an_admin_lifts_a_stop_by_security),
        SITE_TEST(a_replay_keeps_the_stop_even_if_security_stopped_their_own_vm),
        CLOUD_TEST(security_takes_over_a_stop_that_helpdesk_could_lift,
                   BY_KEY PROVISIONING "google_status_every = 1s\n"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
