/* A laptop that enrolled more than once has several records, and a block covers them all. */
#include "tests/support/admin.h"
#include "tests/support/console.h"
#include "tests/support/seed.h"

#define MARIA "maria@example.com"
#define SERIAL "C02XK1JHJG"

static void revoking_any_record_revokes_the_older_and_the_newer_ones(void **state)
{
    struct site *site = *state;
    struct caller *first = seed_device(site, MARIA, "first", SERIAL);
    seed_device(site, MARIA, "second", SERIAL);
    struct caller *third = seed_device(site, MARIA, "third", SERIAL);
    const struct caller *unrelated = seed_device(site, MARIA, "air", "FVFX1234");

    const char *receipt = ADMIN(site->admin, "devices", "revoke", "second", "--yes");
    assert_contains(receipt, site_text(site, "Older record  ✓ revoked too: first, %s", first->id));
    assert_contains(receipt, site_text(site, "Newer record  ✓ revoked too: third, %s", third->id));
    assert_refused(first, "/v1/whoami", NULL, "revoked", "revoked");
    assert_refused(third, "/v1/whoami", NULL, "revoked", "revoked");
    assert_string_equal(device_status(unrelated), "active");
    assert_int_equal(call_count(site->admin, "events", "type:device.revoked"), 3);
}

static void a_hold_and_its_release_cover_both_but_an_earlier_hold_stays(void **state)
{
    struct site *site = *state;
    struct caller *helpdesk = seed_staff(site, "desk@example.com", "helpdesk", NULL);
    const struct caller *older = seed_device(site, MARIA, "older", SERIAL);
    const struct caller *newer = seed_device(site, MARIA, "newer", SERIAL);
    device_change(helpdesk, newer, "hold");
    assert_string_equal(device_status(older), "held");
    assert_contains(ADMIN(helpdesk, "devices", "release", "newer"),
                    site_text(site, "Older record %s is active.", older->id));

    call_post(site->admin, device_route(older, "hold"), json_pack("{sb}", "alone", true));
    assert_string_equal(device_status(newer), "active");
    device_change(helpdesk, newer, "hold");
    assert_contains(ADMIN(helpdesk, "devices", "release", "newer"), "is held.");
    assert_string_equal(device_status(older), "held");
}

static void another_persons_record_with_that_serial_is_only_offered(void **state)
{
    struct site *site = *state;
    const struct caller *other = seed_device(site, "nikos@example.com", "his", SERIAL);
    seed_device(site, MARIA, "hers", SERIAL);
    const char *receipt = ADMIN(site->admin, "devices", "revoke", "hers", "--yes");
    assert_contains(receipt, "not blocked: his of nikos@example.com");
    assert_contains(receipt, site_text(site, "devices revoke %s", other->id));
    assert_string_equal(device_status(other), "active");
}

static void repeating_a_revoke_spares_a_record_that_was_let_in_since(void **state)
{
    struct site *site = *state;
    const struct caller *older = seed_device(site, MARIA, "older", SERIAL);
    device_change(site->admin, older, "revoke");
    const struct caller *newer = seed_device(site, MARIA, "newer", SERIAL);
    assert_contains(ADMIN(site->admin, "devices", "revoke", "older", "--yes"),
                    "not blocked: newer");
    assert_string_equal(device_status(newer), "active");
}

static void a_laptop_with_no_serial_is_linked_by_the_key_that_it_showed(void **state)
{
    struct site *site = *state;
    struct caller *older = seed_device(site, MARIA, "older", NULL);
    device_change(site->admin, older, "hold");
    const struct attempt attempt = attempt_prepare(site, seed_invite(site, MARIA), "newer");
    const json_t *started = call_post(older, "/v1/enrollments", json_incref(attempt.request));
    call_post(site->stranger,
              site_text(site, "/v1/enrollments/%s/finish", json_text(started, "reference")),
              attempt_proof(attempt.secret, json_text(started, "code")));
    ADMIN(site->admin, "devices", "revoke", "newer", "--yes");
    assert_string_equal(device_status(older), "revoked");
}

static void the_dialog_names_the_other_record_before_it_is_revoked(void **state)
{
    struct site *site = *state;
    const struct caller *older = seed_device(site, MARIA, "wiped", SERIAL);
    seed_device(site, MARIA, "current", SERIAL);
    AUTO_TERMINAL struct terminal *console =
        console_start((struct seat){site->admin, .columns = 80, .rows = 24});
    console_press(console, "/current\rR", "The same laptop enrolled more than once");
    terminal_wait_for(console, "The owner has no other laptop");
    console_press(console, "yes\r", "revoked too: wiped");
    assert_string_equal(device_status(older), "revoked");
    console_quit(console);
}

static void the_dialog_says_when_it_lists_only_some_of_the_owners_laptops(void **state)
{
    struct site *site = *state;
    seed_devices(site, "many", 13);
    AUTO_TERMINAL struct terminal *console =
        console_start((struct seat){site->admin, .columns = 100, .rows = 50});
    console_press(console, "/many-000\rR", "The owner may have more.");
    terminal_type(console, ESC);
    terminal_wait_gone(console, "The owner may have more.");
    console_quit(console);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(revoking_any_record_revokes_the_older_and_the_newer_ones),
        SITE_TEST(a_hold_and_its_release_cover_both_but_an_earlier_hold_stays),
        SITE_TEST(another_persons_record_with_that_serial_is_only_offered),
        SITE_TEST(repeating_a_revoke_spares_a_record_that_was_let_in_since),
        SITE_TEST(a_laptop_with_no_serial_is_linked_by_the_key_that_it_showed),
        SITE_TEST(the_dialog_names_the_other_record_before_it_is_revoked),
        SITE_TEST(the_dialog_says_when_it_lists_only_some_of_the_owners_laptops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
