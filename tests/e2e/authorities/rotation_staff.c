/* Staff keep up with a rotation however they hold their files, and see it in the console. */
#include "base/crypto/pki.h"
#include "tests/support/admin.h"
#include "tests/support/calls.h"
#include "tests/support/console.h"
#include "tests/support/files.h"
#include "tests/support/organisation.h"
#include "tests/support/rotation.h"
#include "tests/support/seed.h"
#include "tests/support/staff.h"

#include <sys/stat.h>

#define WITH(site, ca, ...) SAYS(site, 0, "--portal", (site)->url, "--ca", ca, __VA_ARGS__)

static const char *own_ca(struct site *site, const char *name)
{
    return staff_write(site, name, staff_read(site, site->ca_path));
}

static void files_that_cannot_be_rewritten_are_left_alone_and_still_follow(void **state)
{
    struct site *site = *state;
    const char *archive =
        staff_pkcs12(seed_staff(site, "kim@example.com", "helpdesk", NULL), "", NULL);
    const char *ca = own_ca(site, "fixed.pem");
    assert_int_equal(chmod(ca, 0400), 0);
    const char *before = staff_read(site, ca);

    for (int round = 0; round < 2; round++) {
        rotation_start(site, NULL);
        WITH(site, ca, "--cert", archive, "users", "list", "--read-only");
        assert_string_equal(stragglers(site), "kim@example.com");
        assert_contains(WITH(site, ca, "--cert", archive, "users", "list"), "trusted in its place");
        assert_string_equal(stragglers(site), "");
        rotation_finish(site);
    }
    assert_contains(WITH(site, ca, "--cert", archive, "whoami"), "kim@example.com");
    assert_string_equal(staff_read(site, ca), before);
}

static void a_card_and_a_second_machine_each_learn_the_bundle(void **state)
{
    struct site *site = *state;
    org_issue(site, "org", "/CN=Org", ORG_AUTHORITY, NULL);
    const char *card = org_issue(site, "kim", "/CN=Kim", "extendedKeyUsage=clientAuth", "org");
    site_stop(site);
    staff_write(site, "portal/portal.conf", "staff_ca_file = ../org.pem\n");
    site_start(site);
    ADMIN(site->admin, "admins", "add", "kim@example.com", "--role", "auditor", "--card", card);
    const struct caller *copy = site_caller_via(site->admin, site->url);
    const char *card_ca = own_ca(site, "card-ca.pem");
    const char *copy_ca = own_ca(site, "copy-ca.pem");

    rotation_start(site, NULL);
    for (size_t trusted = 2; trusted > 0; trusted--) {
        WITH(site, card_ca, "--cert", card, "--key", org_key(site, "kim"), "whoami");
        WITH(site, copy_ca, "--cert", copy->cert_path, "--key", copy->key_path, "whoami");
        assert_int_equal(certificates_in(site, card_ca), trusted);
        assert_int_equal(certificates_in(site, copy_ca), trusted);
        if (trusted == 2)
            assert_lacks(rotation_finish(site), "locking out");
    }
}

static void audit_verify_remembers_across_a_rotation(void **state)
{
    struct site *site = *state;
    seed_user(site, "maria@example.com", NULL, NULL);
    ADMIN(site->admin, "audit", "verify");
    rotation_start(site, NULL);
    rotation_finish(site);
    const char *said = ADMIN(site->admin, "audit", "verify");
    assert_lacks(said, "never");
    assert_lacks(said, "unknown authority");

    rotation_start(site, NULL);
    rotation_finish(site);
    tamper(site, "DELETE FROM checkpoints");
    tamper_and_rehash(site, 3, "maria", "marta");
    assert_contains(
        SAYS_IN(site, admin_settings(site->admin).variables, EXIT_FAILED, "audit", "verify"),
        "this client verified");
}

static void a_console_and_a_tail_stay_live_through_a_rotation_made_in_the_console(void **state)
{
    struct site *site = *state;
    seed_device(site, "bob@example.com", "bob-xps", NULL);
    const struct caller *kim = seed_staff(site, "kim@example.com", "auditor", NULL);
    AUTO_PROCESS struct process tail =
        admin_start(kim, WORDS("sandbox-admin", "--ca", own_ca(site, "kim-ca.pem"), "audit", "tail",
                               "--after", "0"));
    process_wait_for(&tail, "portal.created");
    AUTO_TERMINAL struct terminal *console =
        console_start((struct seat){site->admin, .columns = 80, .rows = 24});

    console_press(console, ":authorities rotate\r", "Generation 0, outgoing");
    process_wait_for(&tail, "Renewed your certificate");
    WATCH_UNTIL(console, call_count(site->admin, "events", "type:authority.adopted") == 2);
    console_press(console, "q:stragglers list\r", "laptop  bob-xps");
    console_press(console, ":authorities retire\r", "This locks out 1 laptop:");
    terminal_wait_for(console, "bob-xps (bob@example.com)");
    console_press(console, "yes\r", "Generation 0, retired");

    WATCH_UNTIL(console, certificates_in(site, site->ca_path) == 1);
    rotation_reload(site);
    seed_user(site, "late@example.com", NULL, NULL);
    process_wait_for(&tail, "late@example.com");
    console_press(console, "q3", "late@example.com");
    terminal_wait_for(console, "● live");
    console_quit(console);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(files_that_cannot_be_rewritten_are_left_alone_and_still_follow),
        SITE_TEST(a_card_and_a_second_machine_each_learn_the_bundle),
        SITE_TEST(audit_verify_remembers_across_a_rotation),
        SITE_TEST(a_console_and_a_tail_stay_live_through_a_rotation_made_in_the_console),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
