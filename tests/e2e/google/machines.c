/* Compute Engine behind `vms start` and `vms stop`. */
#include "base/text.h"
#include "tests/support/cloud.h"
#include "tests/support/files.h"
#include "tests/support/laptop.h"

#include <string.h>

static const char *field_of_vm(struct cloud *cloud, const char *field)
{
    return json_text(json_array_get(call_rows(cloud->site->admin, "vms", ""), 0), field);
}

static void await_field(struct cloud *cloud, const char *field, const char *value)
{
    WAIT_UNTIL(text_equal(field_of_vm(cloud, field), value));
}

static void ask(struct cloud *cloud, const char *verb)
{
    call_post(cloud->site->admin, site_text(cloud->site, "/v1/vms/%s", verb),
              json_pack("{s[s]}", "ids", field_of_vm(cloud, "id")));
}

static void the_machine_follows_the_wish_even_one_that_changes_midway(void **state)
{
    struct cloud *cloud = *state;
    cloud_provision(cloud);
    ORDER(cloud, "{'held':['stop']}");
    ask(cloud, "stop");
    assert_string_equal(field_of_vm(cloud, "difference"), "its machine is stopping");
    WAIT_UNTIL(cloud_requests(cloud, "/stop") == 1);
    assert_string_equal(field_of_vm(cloud, "actual"), "unknown");
    ORDER(cloud, "{'held':[]}");
    await_field(cloud, "actual", "stopped");
    assert_string_equal(field_of_vm(cloud, "difference"), "");
    assert_contains(ADMIN(cloud->site->admin, "vms", "show", "vm-maria"), "TERMINATED");

    ORDER(cloud, "{'held':['start']}");
    ask(cloud, "start");
    assert_string_equal(field_of_vm(cloud, "difference"), "its machine is starting");
    WAIT_UNTIL(cloud_requests(cloud, "/start") == 1);
    ask(cloud, "stop");
    ORDER(cloud, "{'held':[]}");
    await_field(cloud, "actual", "stopped");
    assert_int_equal(cloud_requests(cloud, "/stop"), 2);
    assert_string_equal(cloud_state(cloud, "instances " MACHINE " status"), "TERMINATED");
}

static void an_operation_that_is_done_with_an_error_is_a_failure(void **state)
{
    struct cloud *cloud = *state;
    cloud_provision(cloud);
    ask(cloud, "stop");
    await_field(cloud, "actual", "stopped");
    ORDER(cloud, "{'failing':{'start':{'status':503,'code':'ZONE_RESOURCE_POOL_EXHAUSTED',"
                 "'message':'The zone does not have enough resources.'}}}");
    ask(cloud, "start");
    await_field(cloud, "actual", "failed");
    assert_contains(field_of_vm(cloud, "difference"), "does not have enough resources");
    assert_contains(cloud_source_field(cloud, "compute", "error"), "vm-maria: Google answered 503");

    ORDER(cloud, "{'failing':{}}");
    await_field(cloud, "machine_status", "RUNNING");
    assert_string_equal(cloud_source_field(cloud, "compute", "error"), "");
    assert_string_equal(field_of_vm(cloud, "difference"), "its machine is starting");
    assert_int_equal(call_count(cloud->site->admin, "events", "type:vm.failed"), 1);
}

static void a_machine_with_a_local_ssd_is_stopped_and_keeps_it(void **state)
{
    struct cloud *cloud = *state;
    cloud_provision(cloud);
    ORDER(cloud, "{'instances':{'" MACHINE "':{'disks':[{'type':'SCRATCH'}]}}}");
    ask(cloud, "stop");
    await_field(cloud, "machine_status", "TERMINATED");
    assert_string_equal(cloud_state(cloud, "instances " MACHINE " discarded"), "false");
}

static void what_is_done_at_googles_console_is_shown_and_not_undone(void **state)
{
    struct cloud *cloud = *state;
    cloud_provision(cloud);
    await_field(cloud, "machine_status", "RUNNING");
    ORDER(cloud, "{'instances':{'" MACHINE "':{'status':'TERMINATED'}}}");
    await_field(cloud, "actual", "stopped");
    assert_string_equal(field_of_vm(cloud, "stop"), "staff");
    ORDER(cloud, "{'instances':{'" MACHINE "':{'status':'RUNNING'}}}");
    await_field(cloud, "difference", "its machine was started outside the portal");
    assert_int_equal(cloud_requests(cloud, "/start") + cloud_requests(cloud, "/stop"), 0);

    ORDER(cloud, "{'instances':{'" MACHINE "':null}}");
    await_field(cloud, "machine_status", "DELETED");
    assert_string_equal(cloud_source_field(cloud, "compute", "error"), "");
}

static void await_machine(struct cloud *cloud, const char *status)
{
    WAIT_UNTIL(text_equal(cloud_state(cloud, "instances " MACHINE " status"), status));
}

static void a_machine_that_a_failed_run_left_is_stopped_only_when_asked(void **state)
{
    struct cloud *cloud = *state;
    ORDER(cloud, "{'projects':{'" PROJECT "':{'parent':'folders/1234'}},'instances':{'" MACHINE
                 "':{}},'denied':['compute.instances.setMetadata']}");
    assert_contains(ADMIN_EXITS(EXIT_FAILED, cloud->site->admin, "users", "provision", PERSON,
                                "--instance", "vm-maria"),
                    "the step script failed");
    assert_int_equal(cloud_requests(cloud, "/stop"), 0);
    ask(cloud, "stop");
    await_machine(cloud, "TERMINATED");

    ORDER(cloud, "{'denied':[]}");
    assert_contains(ADMIN_EXITS(EXIT_FAILED, cloud->site->admin, "users", "provision", PERSON),
                    "First: vms start vm-maria");
    ask(cloud, "start");
    await_machine(cloud, "RUNNING");
    cloud_provision(cloud);
}

/* The second time, its first stop has long been met, by there being no machine. */
static void offboarding_stops_a_machine_that_is_still_being_made(void **state)
{
    struct cloud *cloud = *state;
    struct caller *admin = cloud->site->admin;
    for (int made = 1; made <= 2; made++) {
        ORDER(cloud, "{'held':['insert']}");
        ADMIN(admin, "users", "provision", PERSON, "--no-wait");
        await_machine(cloud, "PROVISIONING");
        ADMIN(admin, "users", "offboard", PERSON, "--yes");
        WAIT_UNTIL(text_equal(cloud_run_field(cloud, "status"), "failed"));
        ORDER(cloud, "{'instances':{'" MACHINE "':{'status':'RUNNING'}}}");
        await_field(cloud, "machine_status", "TERMINATED");
        assert_int_equal(cloud_requests(cloud, "/stop"), made);

        ORDER(cloud, "{'instances':{'" MACHINE "':null}}");
        await_field(cloud, "machine_status", "DELETED");
        ADMIN(admin, "users", "restore", PERSON, "--yes");
    }
}

/* The VM is a real sandbox that was added by hand, and is then adopted. */
static void ssh_starts_the_machine_and_goes_through_the_laptops_proxy_command(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    struct cloud *cloud = cloud_new(site, BY_KEY PROVISIONING);
    ORDER(cloud,
          "{'projects':{'" PROJECT "':{'parent':'folders/1234'}},'instances':{'" MACHINE "':{}}}");
    ADMIN(site->admin, "users", "provision", PERSON, "--instance", VM_NAME);
    assert_int_equal(call_count(site->admin, "vms", ""), 1);
    assert_int_equal(cloud_requests(cloud, "/setMetadata"), 0);

    const struct laptop laptop = laptop_new(vm, VM_OWNER, "mbp");
    const char *tunnel = file_with(site, "tunnel.js",
                                   "const [, , host, port, ...names] = process.argv;\n"
                                   "console.error(`tunnel to ${names}`);\n"
                                   "const socket = require('net').connect(port, host);\n"
                                   "process.stdin.pipe(socket).pipe(process.stdout);\n");
    file_with(site, site_text(site, "%s/proxy.conf", laptop.folder + strlen(site->folder) + 1),
              site_text(site, "proxy_command = node %s {host} {port} {project} {zone} {instance}\n",
                        tunnel));
    const char *said = "tunnel to " PROJECT ",europe-west4-a,vm-maria";
    expect_exit(laptop_start(&laptop, "true"), EXIT_DONE, said);

    expect_exit(START("sandbox-connect", "--dir", laptop.folder, "stop"), EXIT_DONE, "stopped");
    assert_string_equal(cloud_state(cloud, "instances " MACHINE " status"), "TERMINATED");
    expect_exit(START("sandbox-connect", "--dir", laptop.folder, "ssh", "--", "true"), EXIT_DONE,
                said);
    assert_string_equal(cloud_state(cloud, "instances " MACHINE " status"), "RUNNING");
    cloud_free(cloud);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLOUD_TEST(the_machine_follows_the_wish_even_one_that_changes_midway, BY_KEY PROVISIONING),
        CLOUD_TEST(an_operation_that_is_done_with_an_error_is_a_failure, BY_KEY PROVISIONING),
        CLOUD_TEST(a_machine_with_a_local_ssd_is_stopped_and_keeps_it, BY_KEY PROVISIONING),
        CLOUD_TEST(what_is_done_at_googles_console_is_shown_and_not_undone,
                   BY_KEY PROVISIONING "google_status_every = 1s\n"),
        CLOUD_TEST(a_machine_that_a_failed_run_left_is_stopped_only_when_asked,
                   BY_KEY PROVISIONING),
        CLOUD_TEST(offboarding_stops_a_machine_that_is_still_being_made,
                   BY_KEY PROVISIONING "google_status_every = 1s\n"),
        VM_TEST(ssh_starts_the_machine_and_goes_through_the_laptops_proxy_command),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
