/* A backup is encrypted to the recovery key, and nothing in the clear goes with it. */
#include "base/crypto/secret.h"
#include "base/file.h"
#include "base/text.h"
#include "tests/support/files.h"
#include "tests/support/host.h"
#include "tests/support/laptop.h"
#include "tests/support/net/network.h"
#include "tests/support/seed.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mount.h>
#include <unistd.h>

#define RESTORE(site, code, ...)                                                                   \
    host_run(site, code,                                                                           \
             WORDS("sandbox-portal", "restore", "--dir", site_path(site, "new"), __VA_ARGS__))

static const char *portal_program(struct site *site)
{
    return site_text(site, "%s/sandbox-portal", getenv("SANDBOX_TEST_BIN"));
}

static bool file_holds(const char *path, const char *text)
{
    AUTO_PROCESS struct process grep = RUN("grep", "-qaF", "--", text, path);
    assert_in_range(grep.exit_code, 0, 1);
    return grep.exit_code == 0;
}

/* As a backup's manifest has it. */
static const char *encoded(struct site *site, const char *path)
{
    const char *text = staff_read(site, path);
    AUTO_FREE char *base64 = base64_encode(text, strlen(text));
    return site_text(site, "%s", base64);
}

static void openssl_decrypts_a_backup_that_shows_nothing_without_the_key(void **state)
{
    struct site *site = *state;
    seed_user(site, "maria@example.com", NULL, NULL);
    const char *backup = host_backup(site, "b");
    const char *plain = site_path(site, "plain");
    TOOL(site, "openssl", "cms", "-decrypt", "-binary", "-inform", "DER", "-in", backup, "-inkey",
         host_recovery_key(site), "-out", plain);
    for (const char *const *secret =
             WORDS("maria@example.com", encoded(site, site_path(site, "portal/authority/x509.key")),
                   encoded(site, site_path(site, "portal/authority/ssh_user.key")));
         *secret; secret++) {
        assert_true(file_holds(plain, *secret));
        assert_false(file_holds(backup, *secret));
    }
    assert_false(file_holds(plain, encoded(site, host_recovery_key(site))));
    TOOL(site, "cmp", plain, host_decrypt(site, backup, "ours"));
    RESTORE(site, EXIT_DONE, "--file", plain);

    const char *structure =
        TOOL(site, "sh", "-c", "openssl asn1parse -inform DER -in \"$0\" | grep OBJECT", backup);
    assert_contains(structure, "authEnvelopedData");
    assert_contains(structure, "aes-256-gcm");
    assert_contains(structure, "sha256kdf");
}

static void a_restore_needs_the_key_and_says_which(void **state)
{
    struct site *site = *state;
    const char *backup = host_backup(site, "b");
    const char *key = host_recovery_key(site);
    const char *id = json_text(
        json_object_get(json_array_get(call_rows(site->admin, "events", "type:=backup.made"), 0),
                        "detail"),
        "recovery_key");
    assert_int_equal(strlen(id), 16);
    assert_contains(RESTORE(site, EXIT_USAGE, "--file", backup), id);
    assert_contains(
        RESTORE(site, EXIT_FAILED, "--file", backup, "--recovery-key", site->admin->key_path),
        site_text(site, "encrypted to recovery key %s, but the key given is", id));
    assert_contains(RESTORE(site, EXIT_USAGE, "--file", backup, "--recovery-key",
                            site_path(site, "portal/recovery-public.pem")),
                    "holds no private key");
    const char *locked = site_path(site, "locked.pem");
    TOOL(site, "openssl", "pkey", "-in", key, "-aes256", "-passout", "pass:secret", "-out", locked);
    assert_contains(RESTORE(site, EXIT_USAGE, "--file", backup, "--recovery-key", locked),
                    "has a passphrase");
    assert_false(file_exists(site_path(site, "new")));

    static const char piped[] = "openssl pkey -in \"$0\" -passin pass:secret | \"$@\"";
    TOOL(site, "sh", "-c", piped, locked, portal_program(site), "restore", "--dir",
         site_path(site, "new"), "--file", backup, "--recovery-key", "-");
}

static void only_the_encrypted_file_is_ever_made_in_the_destination(void **state)
{
    struct site *site = *state;
    TOOL(site, "mkdir", site_path(site, "out"));
    const int watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    assert_true(inotify_add_watch(watch, site_path(site, "out"), IN_CREATE) >= 0);
    host_backup(site, "out/b");

    _Alignas(struct inotify_event) char events[4096];
    const struct inotify_event *first = (const struct inotify_event *)events;
    const ssize_t length = read(watch, events, sizeof events);
    assert_int_equal(length, sizeof *first + first->len);
    assert_true(text_starts_with(first->name, "b.part-"));
    assert_lacks(TOOL(site, "ls", site->portal_folder), "copy");
    close(watch);
}

static void what_a_killed_backup_left_is_removed_by_the_next(void **state)
{
    struct site *site = *state;
    const char *left = site_path(site, "portal/portal.db-copy-killed");
    const char *in_use = site_path(site, "portal/portal.db-copy-in-use");
    TOOL(site, "sh", "-c", "for d; do mkdir \"$d\"; : >\"$d\"/portal.db; done", "sh", left, in_use);
    AUTO_PROCESS struct process other =
        START("flock", "--no-fork", in_use, "sh", "-c", "echo locked; exec sleep 600");
    process_wait_for(&other, "locked");
    host_backup(site, "b");
    assert_false(file_exists(left));
    assert_true(file_exists(in_use));
    process_signal(&other, SIGKILL);
}

/* More than the programs may allocate, in all or at once. */
static void a_store_larger_than_memory_goes_through_both_ways(void **state)
{
    struct site *site = *state;
    const char *const *capped =
        WORDS("ASAN_OPTIONS=hard_rss_limit_mb=160:max_allocation_size_mb=16:quarantine_size_mb=4");
    site_stop(site);
    tamper(site, "CREATE TABLE ballast AS WITH RECURSIVE n(i) AS"
                 " (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)"
                 " SELECT zeroblob(100000) FROM n");
    const char *backup = site_path(site, "b");
    staff_run(site, capped, EXIT_DONE,
              WORDS("sandbox-portal", "backup", "--dir", site->portal_folder, "--file", backup));
    staff_run(site, capped, EXIT_DONE,
              WORDS("sandbox-portal", "restore", "--dir", site_path(site, "new"), "--file", backup,
                    "--recovery-key", host_recovery_key(site)));
    TOOL(site, "sh", "-c", "test $(wc -c <\"$0\") -gt 200000000", site_path(site, "new/portal.db"));
}

static void a_destination_that_fills_up_fails_the_backup_and_keeps_nothing(void **state)
{
    struct site *site = *state;
    const char *small = site_path(site, "small");
    TOOL(site, "mkdir", small);
    assert_int_equal(mount("small", small, "tmpfs", 0, "size=128k"), 0);
    assert_contains(HOST(site, EXIT_FAILED, "backup", "--file", site_path(site, "small/b")),
                    "No space left on device");
    assert_true(folder_is_empty(small));
    assert_int_equal(call_count(site->admin, "events", "type:backup"), 0);
    assert_int_equal(umount(small), 0);
}

static void with_no_room_elsewhere_the_store_is_checked_beside_the_backup(void **state)
{
    struct site *site = *state;
    const char *small = site_path(site, "small");
    site_stop(site);
    TOOL(site, "mkdir", small, site_path(site, "out"));
    assert_int_equal(mount("small", small, "tmpfs", 0, "size=64m"), 0);
    TOOL(site, "cp", "-aT", site->portal_folder, small);
    assert_contains(staff_run(site, WORDS(site_text(site, "TMPDIR=%s", small)), EXIT_DONE,
                              WORDS("sandbox-portal", "backup", "--dir", small, "--file",
                                    site_path(site, "out/b"))),
                    "nor $TMPDIR had room");
    assert_string_equal(TOOL(site, "ls", "-A", site_path(site, "out")), "b\n");
    assert_int_equal(umount(small), 0);
    RESTORE(site, EXIT_DONE, "--file", site_path(site, "out/b"), "--recovery-key",
            host_recovery_key(site));
}

/* As version 0.1.0 left a portal. */
static void forget_recovery_key(struct site *site)
{
    TOOL(site, "rm", site_path(site, "portal/recovery-public.pem"),
         site_path(site, "portal/admin/recovery-key.pem"));
    tamper(site, "DELETE FROM meta WHERE key = 'recovery_key'");
}

static void the_first_backup_after_an_upgrade_makes_a_key_and_says_so(void **state)
{
    struct site *site = *state;
    forget_recovery_key(site);
    const char *first = HOST(site, EXIT_DONE, "backup", "--file", site_path(site, "first"));
    const char *id =
        rows_column(site, call_rows(site->admin, "events", "type:=recovery_key.set"), "target");
    const char *name = site_text(site, "recovery-key-%s.pem", id);
    assert_contains(first, "warning: recovery key: it is still on the portal's host");
    assert_contains(first, name);
    assert_false(file_holds(site_path(site, "first"), SITE_ADMIN));

    assert_contains(HOST(site, EXIT_DONE, "backup", "--file", site_path(site, "second")), name);
    assert_int_equal(call_count(site->admin, "events", "type:=recovery_key.set"), 1);
    RESTORE(site, EXIT_DONE, "--file", site_path(site, "second"), "--recovery-key",
            site_text(site, "%s/%s", site->portal_folder, name));
    assert_lacks(TOOL(site, "ls", site_path(site, "new")), name);
}

static void no_backup_is_made_to_a_key_that_cannot_be_saved_or_read(void **state)
{
    struct site *site = *state;
    const char *path = site_path(site, "b");
    forget_recovery_key(site);
    assert_contains(host_run(site, EXIT_FAILED,
                             WORDS("sh", "-c", "trap '' XFSZ; exec prlimit --fsize=200 \"$@\"",
                                   "sh", portal_program(site), "backup", "--dir",
                                   site->portal_folder, "--file", path)),
                    "no recovery key, and none can be saved");
    assert_false(file_exists(site_path(site, "portal/recovery-public.pem")));
    file_with(site, "portal/recovery-public.pem", "");
    assert_contains(HOST(site, EXIT_FAILED, "backup", "--file", path), "is not a public key");
    assert_false(file_exists(path));
}

int main(void)
{
    mounts_make_private();
    const struct CMUnitTest tests[] = {
        SITE_TEST(openssl_decrypts_a_backup_that_shows_nothing_without_the_key),
        SITE_TEST(a_restore_needs_the_key_and_says_which),
        SITE_TEST(only_the_encrypted_file_is_ever_made_in_the_destination),
        SITE_TEST(what_a_killed_backup_left_is_removed_by_the_next),
        SITE_TEST(a_store_larger_than_memory_goes_through_both_ways),
        SITE_TEST(a_destination_that_fills_up_fails_the_backup_and_keeps_nothing),
        SITE_TEST(with_no_room_elsewhere_the_store_is_checked_beside_the_backup),
        SITE_TEST(the_first_backup_after_an_upgrade_makes_a_key_and_says_so),
        SITE_TEST(no_backup_is_made_to_a_key_that_cannot_be_saved_or_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
