/* A timeline says what it does not know: in JSON, on the screen and in Markdown. */
#include "base/text.h"
#include "tests/support/cloud.h"
#include "tests/support/files.h"
#include "tests/support/host.h"
#include "tests/support/laptop.h"

#include <string.h>

static const char *gaps(struct site *site, const char *field)
{
    const json_t *timeline = ADMIN_JSON(site->admin, "devices", "timeline", "mbp", "--since", "1h");
    return rows_column(site, json_object_get(timeline, "not_known"), field);
}

static void with_no_source_model_calls_are_not_known_in_every_form(void **state)
{
    struct site *site = *state;
    seed_device(site, PERSON, "mbp", NULL);
    assert_string_equal(gaps(site, "kind"), "source_not_set_up");
    assert_string_equal(gaps(site, "subject"), "model_calls");

    const char *screen = ADMIN(site->admin, "devices", "timeline", "mbp");
    assert_contains(screen, "Model calls: no source is set up");
    assert_contains(strstr(screen, "The owner's model calls"), "Not known");
    assert_lacks(strstr(screen, "The owner's model calls"), "None");
    const char *markdown = ADMIN(site->admin, "devices", "timeline", "mbp", "--markdown");
    assert_contains(markdown, "## Not known\n\n- `Model calls: no source is set up");
    assert_contains(markdown, "## Sessions\n\nNone.\n");
    assert_contains(markdown, "their laptops\n\nNot known");
    assert_contains(SAYS_AS(site->admin, EXIT_DONE, "devices", "timeline", "mbp", "-o", "csv"),
                    "not known: Model calls");
}

static void a_vm_is_a_gap_while_it_is_out_of_contact_unless_it_had_stopped(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    laptop_new(vm, VM_OWNER, "mbp");
    WAIT_UNTIL(text_equal(gaps(site, "kind"), "source_not_set_up"));
    vm_stop(vm);
    WAIT_UNTIL(text_equal(gaps(site, "kind"), "vm_out_of_contact source_not_set_up"));
    const char *markdown = ADMIN(site->admin, "devices", "timeline", "mbp", "--markdown");
    assert_contains(markdown, VM_NAME " has been out of contact since ");
    assert_contains(markdown, "## Sessions\n\nNot known");

    vm_start(vm);
    vm_change(vm, "stop");
    vm_wait_until(vm, "stopped");
    vm_stop(vm);
    tamper(site, "UPDATE vms SET last_seen = 1");
    assert_string_equal(gaps(site, "kind"), "source_not_set_up");
}

static void send_report(struct caller *vm, int seq, int spooled)
{
    call_post(vm, "/v1/agent/sync",
              json_pack("{sssis[{siss}]}", "actual", "running", "spooled", spooled, "reports",
                        "seq", seq, "type", "egress"));
}

static void reports_are_a_gap_until_the_vm_has_delivered_them_all(void **state)
{
    struct site *site = *state;
    seed_device(site, PERSON, "mbp", NULL);
    struct caller *vm = seed_vm(site, PERSON);
    send_report(vm, 1, 340);
    assert_contains(gaps(site, "reason"), "box has 340 reports that it has not delivered yet.");
    send_report(vm, 2, 0);
    assert_lacks(gaps(site, "kind"), "reports_spooled");
}

static void archived_events_deleted_sessions_and_a_restore_are_gaps(void **state)
{
    struct site *site = *state;
    seed_device(site, PERSON, "mbp", NULL);
    HOST(site, EXIT_DONE, "archive", "--before", "0s", "--file", site_path(site, "archive"));
    assert_string_equal(gaps(site, "kind"), "events_archived source_not_set_up");
    tamper(site, site_text(site, "REPLACE INTO meta VALUES ('pruned', '{\"sessions\":\"%s\"}')",
                           clock_rfc3339(clock_now()).text));
    host_restore(site, host_backup(site, "b"));
    assert_string_equal(gaps(site, "kind"),
                        "sessions_deleted events_archived lost_period source_not_set_up");
}

static void logs_that_are_read_are_no_gap_but_failing_or_late_ones_are(void **state)
{
    struct cloud *cloud = *state;
    struct site *site = cloud->site;
    seed_device(site, PERSON, "mbp", NULL);
    assert_contains(gaps(site, "reason"), "the owner has no Google project");
    cloud_provision(cloud);
    WAIT_UNTIL(!strstr(gaps(site, "subject"), "model_calls"));
    assert_contains(ADMIN(site->admin, "devices", "timeline", "mbp", "--markdown"),
                    "their laptops\n\nNone.");

    ORDER(cloud, "{'faults':[{'match':'/logging','status':403,'times':100000}]}");
    WAIT_UNTIL(strstr(gaps(site, "kind"), "source_failing"));

    /* The one round that follows the restart has ended once it has cleared the error. */
    ORDER(cloud, "{'faults':[]}");
    cloud_configure(cloud, BY_KEY
                    "google_logs = projects\ngoogle_logs_rate = 6000\ngoogle_logs_every = 10m\n");
    WAIT_UNTIL(!*cloud_source_field(cloud, "logs", "error"));
    tamper(site, "UPDATE log_cursors SET through = through - 3600000");
    assert_contains(gaps(site, "reason"), "have been read only up to ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(with_no_source_model_calls_are_not_known_in_every_form),
        VM_TEST_WITH(a_vm_is_a_gap_while_it_is_out_of_contact_unless_it_had_stopped, "lease = 3s"),
        SITE_TEST(reports_are_a_gap_until_the_vm_has_delivered_them_all),
        SITE_TEST(archived_events_deleted_sessions_and_a_restore_are_gaps),
        CLOUD_TEST(logs_that_are_read_are_no_gap_but_failing_or_late_ones_are, BY_KEY PROVISIONING
                   "google_logs = projects\ngoogle_logs_rate = 6000\ngoogle_logs_every = 1s\n"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
