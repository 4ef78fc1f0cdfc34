/* `audit verify` against a portal.db whose rows were changed with no event. */
#include "api/model/resource.h"
#include "tests/support/files.h"
#include "tests/support/host.h"
#include "tests/support/seed.h"

#define MARIA "maria@example.com"
#define REVIVE "UPDATE devices SET state = 'active' WHERE name = 'lost'"
#define COPY(table, where, changes)                                                                \
    "CREATE TEMP TABLE copied AS SELECT * FROM " table " WHERE " where ";"                         \
    "UPDATE copied SET " changes "; INSERT INTO " table " SELECT * FROM copied"

static const char *const tables[] = {"users", "devices", "admins", "vms"};

/* Each fault as "kind resource field". */
static const char *faults(struct site *site)
{
    AUTO_PROCESS struct process verify =
        admin_start(site->admin, WORDS("sandbox-admin", "audit", "verify", "-o", "json"));
    const int code = process_wait(&verify);
    const json_t *verdict = admin_parse(site->admin, verify.out);
    const json_t *list = json_object_get(verdict, "faults");
    assert_int_equal(code, json_array_size(list) ? EXIT_FAILED : EXIT_DONE);
    assert_int_equal(json_flag(verdict, "intact"), code == EXIT_DONE);
    assert_int_equal(json_flag(json_object_get(verdict, "store"), "matches"), code == EXIT_DONE);
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *fault = json_array_get(list, i);
        buf_join(&text, ", ", json_text(fault, "kind"));
        buf_join(&text, " ", json_text(fault, "resource"));
        if (*json_text(fault, "field"))
            buf_join(&text, " ", json_text(fault, "field"));
    }
    return site_text(site, "%s", buf_text(&text));
}

static struct caller *seed_lost_laptop(struct site *site)
{
    struct caller *lost = seed_device(site, MARIA, "lost", "C02LOST");
    device_change(site->admin, lost, "revoke");
    return lost;
}

static void seed_every_kind(struct site *site)
{
    seed_lost_laptop(site);
    device_change(site->admin, seed_device(site, MARIA, "held", NULL), "hold");
    seed_device(site, "bob@example.com", "bob-mbp", NULL);
    seed_staff(site, "help@example.com", "helpdesk", NULL);
    seed_staff(site, "boss@example.com", "manager", "Legal");
    seed_staff(site, "gone@example.com", "security", NULL);
    seed_vm(site, MARIA);
    ADMIN(site->admin, "admins", "revoke", "gone@example.com", "--yes");
    ADMIN(site->admin, "users", "suspend", "bob@example.com", "--yes");
    ADMIN(site->admin, "users", "set", MARIA, "--team", "Risk");
    ADMIN(site->admin, "vms", "egress", "box", "named", "example.com");
    tamper(site, "UPDATE vms SET kind = 'container'"); /* only a container takes folders */
    ADMIN(site->admin, "vms", "connect", "box", "/srv/data");
    call_post(site->admin, "/v1/vms/stop",
              json_pack("{s[s]}", "ids",
                        json_text(json_array_get(call_rows(site->admin, "vms", ""), 0), "id")));
}

static void a_laptop_edited_back_to_active_is_named_until_it_is_revoked_again(void **state)
{
    struct site *site = *state;
    struct caller *lost = seed_lost_laptop(site);
    const char *said = ADMIN(site->admin, "audit", "verify");
    assert_contains(said, "The store matches it.");
    assert_contains(said, "1 laptop, 1 person, 1 staff certificate");

    tamper(site, REVIVE);
    said = SAYS_AS(site->admin, EXIT_FAILED, "audit", "verify");
    assert_contains(said, "The store DIFFERS from the log.");
    assert_contains(said, site_text(site, "laptop lost (%s) has status \"active\"", lost->id));

    device_change(site->admin, lost, "hold");
    device_change(site->admin, lost, "release");
    assert_string_equal(faults(site), "row_edited devices status");
    device_change(site->admin, lost, "revoke");
    assert_string_equal(faults(site), "");
}

static void each_edited_added_or_deleted_row_is_named(void **state)
{
    static const char *const cases[][2] = {
        {"UPDATE devices SET state = 'active' WHERE name = 'held'", "row_edited devices status"},
        {"UPDATE devices SET user = 'bob@example.com' WHERE n = 1", "row_edited devices user"},
        {"UPDATE devices SET serial = '' WHERE n = 1", "row_edited devices serial"},
        {"UPDATE devices SET blocked_by = 'x' WHERE n = 2", "row_edited devices blocked_by"},
        {"DELETE FROM devices WHERE name = 'lost'", "row_removed devices"},
        {COPY("devices", "n = 1", "n = -1, id = 'dev_x'"), "row_added devices"},
        {"UPDATE users SET state = 'active'", "row_edited users status"},
        {"UPDATE users SET team = 'Legal' WHERE n = 1", "row_edited users team"},
        {"DELETE FROM users WHERE state = 'suspended'", "row_removed users"},
        {COPY("users", "n = 1", "n = 99, email = 'eve@example.com'"), "row_added users"},
        {"UPDATE admins SET state = 'active'", "row_edited admins status"},
        {"UPDATE admins SET roles = '[\"admin\"]' WHERE n = 2", "row_edited admins roles"},
        {"UPDATE admins SET teams = '[\"risk\"]' WHERE n = 3", "row_edited admins teams"},
        {"UPDATE admins SET fingerprint = 'ab' WHERE n = 1", "row_edited admins fingerprint"},
        {"DELETE FROM admins WHERE n = 2", "row_removed admins"},
        {COPY("admins", "n = 1", "n = 99, id = 'adm_x'"), "row_added admins"},
        {"UPDATE vms SET state = 'pending'", "row_edited vms status"},
        {"UPDATE vms SET user = 'bob@example.com'", "row_edited vms user"},
        {"UPDATE vms SET wanted = 'running'", "row_edited vms wanted"},
        {"UPDATE vms SET stop = 'owner'", "row_edited vms stop"},
        {"UPDATE vms SET home = 'ephemeral'", "row_edited vms home"},
        {"UPDATE vms SET egress = 'open'", "row_edited vms egress"},
        {"UPDATE vms SET egress_hosts = '[\"evil.test\"]'", "row_edited vms egress_hosts"},
        {"UPDATE vms SET folders = replace(folders, 'false', 'true')", "row_edited vms folders"},
        {"DELETE FROM vms", "row_removed vms"},
        {COPY("vms", "n = 1", "n = 99, id = 'vm_x'"), "row_added vms"},
    };
    struct site *site = *state;
    seed_every_kind(site);
    assert_string_equal(faults(site), "");
    AUTO_BUF struct buf put_back = {0};
    for (size_t i = 0; i < COUNT(tables); i++) {
        const char *table = tables[i];
        tamper(site, site_text(site, "CREATE TABLE saved_%s AS SELECT * FROM %s", table, table));
        buf_printf(&put_back,
                   "DELETE FROM %s WHERE n NOT IN (SELECT n FROM saved_%s);"
                   "REPLACE INTO %s SELECT * FROM saved_%s;",
                   table, table, table, table);
    }
    for (size_t i = 0; i < COUNT(cases); i++) {
        tamper(site, site_text(site, "PRAGMA foreign_keys = OFF; %s", cases[i][0]));
        assert_string_equal(faults(site), cases[i][1]);
        tamper(site, site_text(site, "PRAGMA foreign_keys = OFF; %s", buf_text(&put_back)));
    }
    assert_string_equal(faults(site), "");
}

static void an_added_laptop_is_named_until_it_is_revoked(void **state)
{
    struct site *site = *state;
    seed_device(site, MARIA, "mbp", NULL);
    tamper(site, COPY("devices", "n = 1", "n = 2, id = 'dev_x'"));
    call_post(site->admin, "/v1/devices/dev_x/hold", json_object());
    assert_string_equal(faults(site), "row_added devices");
    call_post(site->admin, "/v1/devices/dev_x/revoke", json_object());
    assert_string_equal(faults(site), "");
}

static void changes_made_meanwhile_raise_no_alarm(void **state)
{
    struct site *site = *state;
    const struct caller *laptop = seed_device(site, MARIA, "mbp", NULL);
    seed_events(site, "many", PAGE_MAX_ROWS + 1);
    for (int run = 0, added = 0; run < 2; run++) {
        AUTO_PROCESS struct process verify =
            admin_start(site->admin, WORDS("sandbox-admin", "audit", "verify"));
        for (int i = 0; i < 200 && !process_has_ended(&verify); i++) {
            device_change(site->admin, laptop, added % 2 ? "release" : "hold");
            seed_user(site, site_text(site, "new-%d@example.com", added++), NULL, NULL);
        }
        assert_int_equal(process_wait(&verify), EXIT_DONE);
        assert_contains(verify.out, "The store matches it.");
    }
    tamper(site, "UPDATE users SET state = 'suspended' WHERE n = (SELECT max(n) FROM users)");
    assert_string_equal(faults(site), "row_edited users status");
}

static void after_archiving_it_says_what_needs_the_archives(void **state)
{
    struct site *site = *state;
    seed_every_kind(site);
    const struct caller *late = seed_device(site, MARIA, "late", NULL);
    seed_events(site, "last", 1);
    const char *archive = site_path(site, "old.jsonl");
    HOST(site, EXIT_DONE, "archive", "--before", "0s", "--file", archive);
    const char *said = SAYS_AS(site->admin, EXIT_DONE, "audit", "verify");
    assert_contains(said, "as far as they could be compared");
    assert_contains(said, "4 laptops");
    assert_contains(ADMIN(site->admin, "audit", "verify", archive), "The store matches it.");

    tamper(site, REVIVE);
    assert_contains(SAYS_AS(site->admin, EXIT_FAILED, "audit", "verify", archive), "laptop lost");
    device_change(site->admin, late, "revoke");
    tamper(site, "UPDATE devices SET state = 'active' WHERE name = 'late'");
    assert_string_equal(faults(site), "row_edited devices status");
}

static void a_restore_and_its_replay_raise_no_alarm(void **state)
{
    struct site *site = *state;
    seed_user(site, MARIA, NULL, NULL);
    seed_vm(site, MARIA);
    ADMIN(site->admin, "vms", "egress", "box", "named", "a.example.com", "b.example.com");
    const char *backup = host_backup(site, "backup");
    seed_lost_laptop(site);
    seed_device(site, "bob@example.com", "bob-mbp", NULL);
    ADMIN(site->admin, "users", "suspend", "bob@example.com", "--yes");
    ADMIN(site->admin, "vms", "egress", "box", "named", "b.example.com", "c.example.com");
    const char *export = host_export(site, "export.jsonl", NULL);
    host_restore(site, backup);
    assert_string_equal(faults(site), "");

    HOST(site, EXIT_DONE, "replay", export);
    assert_contains(SAYS_AS(site->admin, EXIT_DONE, "audit", "verify"), "the egress of 1 VM");
    tamper(site, REVIVE);
    assert_string_equal(faults(site), "row_edited devices status");
}

static void an_altered_log_vouches_for_no_row(void **state)
{
    struct site *site = *state;
    seed_lost_laptop(site);
    tamper(site, "DELETE FROM events WHERE seq = 3");
    assert_contains(SAYS_AS(site->admin, EXIT_FAILED, "audit", "verify"),
                    "The store was not compared with it.");
}

static void the_demos_data_matches_its_log(UNUSED void **state)
{
    struct site *site = site_new_seeded("", WORDS("--people", "300"));
    assert_contains(ADMIN(site->admin, "audit", "verify"), "The store matches it.");
    site_free(site);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(a_laptop_edited_back_to_active_is_named_until_it_is_revoked_again),
        SITE_TEST(each_edited_added_or_deleted_row_is_named),
        SITE_TEST(an_added_laptop_is_named_until_it_is_revoked),
        SITE_TEST(changes_made_meanwhile_raise_no_alarm),
        SITE_TEST(after_archiving_it_says_what_needs_the_archives),
        SITE_TEST(a_restore_and_its_replay_raise_no_alarm),
        SITE_TEST(an_altered_log_vouches_for_no_row),
        cmocka_unit_test(the_demos_data_matches_its_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
