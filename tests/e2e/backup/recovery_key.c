/* The portal asks for its recovery key until someone has proved that they hold it. */
#include "api/model/recovery_key.h"

#include "base/file.h"
#include "base/text.h"
#include "tests/support/console.h"
#include "tests/support/files.h"
#include "tests/support/host.h"
#include "tests/support/seed.h"

#define PROVE(caller, code, path) ADMIN_EXITS(code, caller, "recovery-key", "prove", path)

static const json_t *doctors_check(struct caller *caller)
{
    const json_t *rows = ADMIN_JSON(caller, "doctor");
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (text_equal(json_text(json_array_get(rows, i), "check"), "recovery_key"))
            return json_array_get(rows, i);
    return NULL;
}

static void expect_asked(struct site *site, const char *words)
{
    const json_t *check = doctors_check(site->admin);
    const char *overview = ADMIN(site->admin, "overview");
    assert_string_equal(json_text(check, "status"), "warning");
    assert_contains(json_text(check, "detail"), words);
    assert_contains(overview, "! Recovery key: ");
    assert_lacks(overview, "Nothing needs attention");
}

static void expect_not_asked(struct site *site)
{
    assert_string_equal(json_text(doctors_check(site->admin), "status"), "ok");
    assert_contains(ADMIN(site->admin, "overview"), "Nothing needs attention");
}

static void it_asks_until_the_key_has_left_the_host_and_is_proved(void **state)
{
    struct site *site = *state;
    const char *on_host = site_path(site, "portal/admin/recovery-key.pem");
    expect_asked(site, "still on the portal's host");
    assert_null(doctors_check(seed_staff(site, "h@example.com", "helpdesk", NULL)));
    assert_contains(PROVE(site->admin, EXIT_FAILED, on_host), "this is the right key, but");
    assert_true(file_exists(on_host));

    const char *key = host_recovery_key(site);
    expect_asked(site, "nobody has proved that they hold");
    assert_contains(HOST(site, EXIT_DONE, "backup", "--file", site_path(site, "before")),
                    "warning");
    assert_contains(PROVE(site->admin, EXIT_FAILED, site->admin->key_path),
                    "not the portal's recovery key");
    expect_asked(site, "nobody has proved");

    assert_contains(PROVE(seed_staff(site, "s@example.com", "security", NULL), EXIT_DONE, key),
                    "You hold recovery key");
    expect_not_asked(site);
    assert_lacks(HOST(site, EXIT_DONE, "backup", "--file", site_path(site, "after")), "warning");
    assert_string_equal(
        rows_column(site, call_rows(site->admin, "events", "type:recovery_key"), "actor"),
        "s@example.com");
}

static void the_console_asks_and_takes_the_proof(void **state)
{
    struct site *site = *state;
    const char *key = host_recovery_key(site);
    AUTO_TERMINAL struct terminal *console = console_open((struct seat){.caller = site->admin});
    terminal_wait_for(console, "Recovery key: nobody has proved");
    terminal_type(console, site_text(site, ":recovery-key prove %s\r", key));
    terminal_wait_for(console, "You hold recovery key");
    terminal_wait_for(console, "Nothing needs attention");
    console_quit(console);
}

static void a_proof_that_was_saved_for_later_is_refused(void **state)
{
    struct site *site = *state;
    AUTO_ERROR struct error err = {0};
    AUTO_KEY EVP_PKEY *key = recovery_key_read_private(host_recovery_key(site), &err);
    assert_done(key, &err);
    assert_refused(site->admin, "/v1/recovery-key/prove",
                   recovery_proof_make(key, clock_now() - HOUR), "bad_request", "just now");
    json_t *redated = recovery_proof_make(key, clock_now() - HOUR);
    json_object_set_new(redated, "time", json_from_time(clock_now()));
    assert_refused(site->admin, "/v1/recovery-key/prove", redated, "conflict", "not the portal's");
}

static void it_asks_again_after_a_year_and_after_a_restore(void **state)
{
    struct site *site = *state;
    host_prove_recovery_key(site);
    tamper(site, site_text(site,
                           "UPDATE meta SET value = json_set(value, '$.proved', '%s')"
                           " WHERE key = 'recovery_key'",
                           clock_rfc3339(clock_now() - 366 * DAY).text));
    expect_asked(site, SITE_ADMIN " proved");
    host_prove_recovery_key(site);
    expect_not_asked(site);

    host_restore(site, host_backup(site, "b"));
    HOST(site, EXIT_DONE, "accept-risk", "--reason", "a rehearsal");
    expect_asked(site, "since the restore");
    host_prove_recovery_key(site);
    expect_not_asked(site);
}

static void a_key_made_elsewhere_replaces_it_on_record(void **state)
{
    struct site *site = *state;
    const char *new_key = site_path(site, "new.pem");
    const char *public = site_path(site, "public.pem");
    host_prove_recovery_key(site);
    const char *earlier = host_backup(site, "earlier");
    TOOL(site, "openssl", "genpkey", "-algorithm", "ed25519", "-out", new_key);
    TOOL(site, "openssl", "pkey", "-in", new_key, "-pubout", "-out", public);
    assert_contains(HOST(site, EXIT_USAGE, "replace-recovery-key", "--public-key", public),
                    "P-256");
    TOOL(site, "openssl", "genpkey", "-algorithm", "EC", "-pkeyopt", "group:P-256", "-out",
         new_key);
    assert_contains(HOST(site, EXIT_USAGE, "replace-recovery-key", "--public-key", new_key),
                    "is not a public key");
    expect_not_asked(site);

    TOOL(site, "openssl", "ec", "-in", new_key, "-pubout", "-conv_form", "compressed", "-out",
         public);
    assert_contains(HOST(site, EXIT_DONE, "replace-recovery-key", "--public-key", public),
                    "Earlier ones still need key");
    const json_t *events = call_rows(site->admin, "events", "type:=recovery_key.set");
    assert_contains(rows_column(site, events, "actor"), "host:");
    assert_contains(rows_column(site, events, "detail"), "replaces=");
    expect_asked(site, "nobody has proved");
    PROVE(site->admin, EXIT_FAILED, host_recovery_key(site));
    assert_contains(PROVE(site->admin, EXIT_DONE, new_key), rows_column(site, events, "target"));
    expect_not_asked(site);

    const char *later = host_backup(site, "later");
    host_decrypt(site, earlier, "plain");
    HOST(site, EXIT_FAILED, "decrypt-backup", "--file", later, "--recovery-key",
         host_recovery_key(site), "--output", site_path(site, "out"));
    assert_lacks(TOOL(site, "ls", site->folder), "out");
    HOST(site, EXIT_DONE, "decrypt-backup", "--file", later, "--recovery-key", new_key, "--output",
         site_path(site, "out"));
}

static void replacing_it_deletes_no_private_half_that_is_still_on_the_host(void **state)
{
    struct site *site = *state;
    HOST(site, EXIT_DONE, "replace-recovery-key");
    const char *said = HOST(site, EXIT_DONE, "replace-recovery-key");
    const json_t *events = call_rows(site->admin, "events", "type:=recovery_key.set");
    assert_int_equal(json_array_size(events), 2);
    assert_contains(said, "admin/recovery-key.pem");
    for (size_t i = 0; i < json_array_size(events); i++)
        assert_contains(said, site_text(site, "recovery-key-%s.pem",
                                        json_text(json_array_get(events, i), "target")));
    expect_asked(site, "still on the portal's host");
}

static void a_key_that_is_missing_or_was_swapped_by_hand_is_noticed(void **state)
{
    struct site *site = *state;
    const char *public = site_path(site, "portal/recovery-public.pem");
    host_prove_recovery_key(site);
    TOOL(site, "rm", public);
    expect_asked(site, "has none yet");
    file_with(site, "portal/recovery-public.pem", "spoiled");
    assert_contains(SAYS_AS(site->admin, EXIT_FAILED, "doctor"), "no backup can be made");
    TOOL(site, "openssl", "pkey", "-in", site->admin->key_path, "-pubout", "-out", public);
    expect_asked(site, "nobody has proved");
    host_backup(site, "b");
    assert_int_equal(call_count(site->admin, "events", "type:=recovery_key.set"), 1);
}

static void the_demo_has_a_proved_key_that_opens_its_backups(UNUSED void **state)
{
    struct site *site = site_new_seeded("", WORDS("--devices", "20", "--events", "100"));
    assert_string_equal(json_text(doctors_check(site->admin), "status"), "ok");
    PROVE(site->admin, EXIT_DONE, site_path(site, "portal/safe/recovery-key.pem"));
    TOOL(site, "sandbox-portal", "restore", "--dir", site_path(site, "new"), "--file",
         host_backup(site, "b"), "--recovery-key", site_path(site, "portal/safe/recovery-key.pem"));
    site_free(site);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(it_asks_until_the_key_has_left_the_host_and_is_proved),
        SITE_TEST(the_console_asks_and_takes_the_proof),
        SITE_TEST(a_proof_that_was_saved_for_later_is_refused),
        SITE_TEST(it_asks_again_after_a_year_and_after_a_restore),
        SITE_TEST(a_key_made_elsewhere_replaces_it_on_record),
        SITE_TEST(replacing_it_deletes_no_private_half_that_is_still_on_the_host),
        SITE_TEST(a_key_that_is_missing_or_was_swapped_by_hand_is_noticed),
        cmocka_unit_test(the_demo_has_a_proved_key_that_opens_its_backups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
