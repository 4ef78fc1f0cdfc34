/* Backups and archives from before a change of authorities. */
#include "base/file.h"
#include "base/text.h"
#include "tests/support/diagnosis.h"
#include "tests/support/host.h"
#include "tests/support/laptop.h"
#include "tests/support/rotation.h"
#include "tests/support/seed.h"

#define MARIA "maria@example.com"
#define BROUGHT_BACK "brought back an authority"

static void archives_verify_across_a_retirement(void **state)
{
    struct site *site = *state;
    const char *old = site_path(site, "old");
    const char *new = site_path(site, "new");
    seed_events(site, "p", 2);
    HOST(site, EXIT_DONE, "archive", "--before", "0s", "--file", old);
    rotation_start(site, NULL);
    rotation_finish(site);
    assert_contains(ADMIN(site->admin, "audit", "verify", old), "join up");
    HOST(site, EXIT_DONE, "archive", "--before", "0s", "--file", new);
    assert_contains(ADMIN(site->admin, "audit", "verify", old, new), "from event 1");
    assert_contains(SAYS_AS(site->admin, EXIT_FAILED, "audit", "check", old), "a retired one");
}

static void a_retirement_after_a_backup_of_the_overlap_is_made_again(void **state)
{
    struct site *site = *state;
    struct caller *away = seed_device(site, MARIA, "away", NULL);
    rotation_start(site, NULL);
    const char *backup = host_backup(site, "b");
    rotation_finish(site);
    const char *export = host_export(site, "e.jsonl", NULL);

    host_restore(site, backup);
    assert_refused(away, "/v1/device/vms", NULL, "restore_pending", "");
    assert_contains(HOST(site, EXIT_DONE, "replay", export), "made 1 change again");
    assert_refused(away, "/v1/device/vms", NULL, "certificate_untrusted", "retired");
    assert_false(file_exists(site_path(site, "portal/authority/ssh_user.key")));
    WAIT_UNTIL(text_equal(call_outcome(site->admin, "/v1/whoami", NULL), "ok"));
    assert_int_equal(call_count(site->admin, "events", "type:=authority.retired replayed"), 1);
}

static void expect_wait_until_replaced(struct site *site, struct caller *holder_of_old)
{
    assert_refused(holder_of_old, "/v1/device/vms", NULL, "restore_pending", "");
    assert_contains(HOST(site, EXIT_FAILED, "accept-risk", "--reason", "hurry"), BROUGHT_BACK);
    HOST(site, EXIT_DONE, "replace-authorities", "--lock-out-all");
    HOST(site, EXIT_DONE, "accept-risk", "--reason", "replaced");
}

static void a_retired_authority_with_no_successor_keeps_it_waiting(void **state)
{
    struct site *site = *state;
    struct caller *away = seed_device(site, MARIA, "away", NULL);
    struct caller *lost = seed_device(site, MARIA, "lost", NULL);
    const char *backup = host_backup(site, "b");
    rotation_start(site, NULL);
    const char *during = host_export(site, "during.jsonl", NULL);
    rotation_finish(site);
    device_change(site->admin, lost, "revoke");
    const char *after = host_export(site, "after.jsonl", NULL);

    host_restore(site, backup);
    assert_contains(HOST(site, EXIT_FAILED, "replay", during, after), "may be stolen");
    assert_contains(HOST(site, EXIT_FAILED, "replay", during, "--unsigned", after), BROUGHT_BACK);
    assert_refused(lost, "/v1/whoami", NULL, "revoked", "");
    expect_wait_until_replaced(site, away);
}

static void a_replacement_that_turns_up_late_starts_the_wait_again(void **state)
{
    struct site *site = *state;
    struct caller *thief = seed_device(site, MARIA, "thief", NULL);
    const char *backup = host_backup(site, "b");
    const char *later = site_path(site, "later");
    HOST(site, EXIT_DONE, "replace-authorities", "--lock-out-all");
    host_backup(site, "one event more");
    HOST(site, EXIT_DONE, "archive", "--before", "0s", "--file", later);

    host_restore(site, backup);
    HOST(site, EXIT_DONE, "accept-risk", "--reason", "no export");
    call_get(thief, "/v1/device/vms");
    assert_contains(HOST(site, EXIT_FAILED, "replay", "--unsigned", later), BROUGHT_BACK);
    expect_wait_until_replaced(site, thief);
}

static void helpdesk_and_the_laptop_are_told_of_the_wait(void **state)
{
    struct site *site = *state;
    const char *laptop = enroll_into(site, "mbp");
    host_restore(site, host_backup(site, "b"));
    expect_diagnosis(site, "portal", "restore_pending", "sandbox-portal replay");
    expect_exit(START("sandbox-connect", "--dir", laptop, "status"), EXIT_FAILED,
                "restored from a backup");
    HOST(site, EXIT_DONE, "accept-risk", "--reason", "a drill");
    assert_string_equal(diagnosed_cause(site), "no_vm");
    TOOL(site, "sandbox-connect", "--dir", laptop, "status");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(archives_verify_across_a_retirement),
        SITE_TEST(a_retirement_after_a_backup_of_the_overlap_is_made_again),
        SITE_TEST(a_retired_authority_with_no_successor_keeps_it_waiting),
        SITE_TEST(a_replacement_that_turns_up_late_starts_the_wait_again),
        SITE_TEST(helpdesk_and_the_laptop_are_told_of_the_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
