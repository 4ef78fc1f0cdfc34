/* The backup's file: what it holds, and that neither command overwrites or trusts anything. */
#include "base/file.h"
#include "base/text.h"
#include "tests/support/admin.h"
#include "tests/support/files.h"
#include "tests/support/host.h"
#include "tests/support/seed.h"

#include <stdlib.h>
#include <sys/stat.h>

#define RESTORE(site, code, folder, ...)                                                           \
    host_run(site, code,                                                                           \
             WORDS("sandbox-portal", "restore", "--dir", site_path(site, folder),                  \
                   "--recovery-key", host_recovery_key(site), __VA_ARGS__))

static const char *files_but_the_store(struct site *site, const char *folder)
{
    static const char list[] = "cd \"$0\" && find -L . -type f ! -name 'portal.db*' ! -name large"
                               " -printf '%m ' -exec cksum {} ';' | sort";
    return TOOL(site, "sh", "-c", list, site_path(site, folder));
}

static void every_file_comes_back_whatever_its_name(void **state)
{
    struct site *site = *state;
    static const char fill[] =
        "cd \"$0\" && umask 077 && mkdir -p authority/next && printf 'a\\0b' >authority/next/κλειδί"
        " && : >empty && echo x >../secret && ln -s ../secret linked && truncate -s 2M large";
    TOOL(site, "sh", "-c", fill, site->portal_folder);
    const char *path = site_path(site, "b");
    assert_contains(HOST(site, EXIT_DONE, "backup", "--file", path), "Not in it: large");
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, FILE_PRIVATE);
    assert_string_equal(
        rows_column(site, call_rows(site->admin, "events", "type:=backup.made"), "target"), path);

    assert_contains(RESTORE(site, EXIT_DONE, "new", "--file", path), "up to event 2.");
    assert_contains(files_but_the_store(site, "new"), "authority/next/κλειδί");
    assert_string_equal(files_but_the_store(site, "new"), files_but_the_store(site, "portal"));
}

static void a_backup_among_writes_is_of_one_moment(void **state)
{
    struct site *site = *state;
    const char *path = site_path(site, "b");
    AUTO_PROCESS struct process backup = process_start((struct launch){
        .argv = WORDS("sandbox-portal", "backup", "--dir", site->portal_folder, "--file", path)});
    for (int i = 0; !process_has_ended(&backup); i++)
        seed_user(site, site_text(site, "p%d@example.com", i), NULL, NULL);
    assert_int_equal(backup.exit_code, EXIT_DONE);

    host_restore(site, path);
    assert_int_not_equal(call_count(site->admin, "users", ""), 0);
    assert_int_equal(call_count(site->admin, "users", ""),
                     call_count(site->admin, "events", "type:=user.added"));
    assert_contains(ADMIN(site->admin, "audit", "verify"), "intact");
}

static void nothing_is_overwritten(void **state)
{
    struct site *site = *state;
    const char *path = host_backup(site, "b");
    site_stop(site);
    const char *before = host_checksums(site, site->folder);
    assert_contains(HOST(site, EXIT_FAILED, "backup", "--file", path), "already exists");
    assert_contains(HOST(site, EXIT_FAILED, "archive", "--before", "0s", "--file", path),
                    "already exists");
    assert_contains(HOST(site, EXIT_USAGE, "backup", "--file", site_path(site, "portal/b")),
                    "the portal's own folder");
    assert_contains(HOST(site, EXIT_FAILED, "restore", "--file", path), "is not empty");
    assert_string_equal(host_checksums(site, site->folder), before);
}

static void a_backup_that_cannot_be_written_fails_and_leaves_nothing(void **state)
{
    struct site *site = *state;
    assert_contains(
        host_run(site, EXIT_FAILED,
                 WORDS("sh", "-c", "trap '' XFSZ; ulimit -f 200; exec \"$@\"", "sh",
                       site_text(site, "%s/sandbox-portal", getenv("SANDBOX_TEST_BIN")), "backup",
                       "--dir", site->portal_folder, "--file", site_path(site, "cramped"))),
        "cannot copy the store");
    assert_lacks(host_checksums(site, site->folder), "cramped");
    assert_int_equal(call_count(site->admin, "events", "type:backup"), 0);
}

/* Each case is a shell command that spoils the file `bad`, and words of the refusal. */
static void expect_refusals(struct site *site, const char *const cases[][2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        TOOL(site, "sh", "-c", site_text(site, "cd \"$0\" && cp good bad && %s", cases[i][0]),
             site->folder);
        assert_contains(RESTORE(site, EXIT_FAILED, "new", "--file", site_path(site, "bad")),
                        cases[i][1]);
        assert_false(file_exists(site_path(site, "new")));
    }
}

static void a_damaged_backup_is_refused_and_leaves_nothing(void **state)
{
    static const char *const cases[][2] = {
        {"printf XXXXXXXX | dd of=bad bs=1 seek=9000 conv=notrunc", "it was altered"},
        /* Only the authentication tag, so the checksum inside still fits. */
        {"printf XXXXXXXX | dd of=bad bs=1 seek=$(($(wc -c <bad) - 16)) conv=notrunc",
         "it was altered"},
        {"printf XXXXXXXX | dd of=bad bs=1 seek=190 conv=notrunc", "it was altered"},
        {"truncate -s -1 bad", "cut off"},
        {"truncate -s 100 bad", "cut off"},
        {"echo more >>bad", "it was altered"},
        {"{ head -c 9000 good; tail -c +13101 good; } >bad", "it was altered"},
        {"tail -c 9000 good >bad", "not a portal's backup"},
    };
    host_backup(*state, "good");
    expect_refusals(*state, cases, COUNT(cases));
}

static void a_damaged_backup_that_is_not_encrypted_is_refused_too(void **state)
{
    static const char *const cases[][2] = {
        {"printf X | dd of=bad bs=1 seek=9000 conv=notrunc", "checksum does not fit"},
        {"sed -i 's/\"made\":\"2/\"made\":\"3/' bad", "checksum does not fit"},
        {"truncate -s -1 bad", "cut off"},
        {"tail -c 9000 good >bad", "part of it is missing"},
        {": >bad", "not a portal's backup"},
        {"cp portal/portal.db bad", "not a portal's backup"},
        {"sed -i '$s/backup 01/backup 02/' bad", "newer sandbox-portal"},
        {"rm bad", "No such file"},
    };
    struct site *site = *state;
    host_decrypt(site, host_backup(site, "b"), "good");
    expect_refusals(site, cases, COUNT(cases));
}

static void a_backup_cannot_be_served_by_renaming_it(void **state)
{
    struct site *site = *state;
    const char *path = host_decrypt(site, host_backup(site, "b"), "plain");
    site_stop(site);
    TOOL(site, "cp", path, site_path(site, "portal/portal.db"));
    assert_contains(HOST(site, EXIT_FAILED, "serve", "--listen", "127.0.0.1:0"),
                    "sandbox-portal restore");
}

static void a_broken_chain_stops_both_commands_unless_that_is_accepted(void **state)
{
    struct site *site = *state;
    const char *path = site_path(site, "b");
    seed_events(site, "p", 3);
    tamper(site, "UPDATE events SET body = replace(body, 'root@', 'eve@') WHERE seq = 4");
    assert_contains(HOST(site, EXIT_FAILED, "backup", "--file", path), "event 4 does not fit");
    HOST(site, EXIT_DONE, "backup", "--file", path, "--altered-log");
    assert_contains(RESTORE(site, EXIT_FAILED, "new", "--file", path), "event 4 does not fit");
    RESTORE(site, EXIT_DONE, "new", "--file", path, "--altered-log");
    assert_int_equal(call_count(site->admin, "events", "type:=backup.made edited"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(every_file_comes_back_whatever_its_name),
        SITE_TEST(a_backup_among_writes_is_of_one_moment),
        SITE_TEST(nothing_is_overwritten),
        SITE_TEST(a_backup_that_cannot_be_written_fails_and_leaves_nothing),
        SITE_TEST(a_damaged_backup_is_refused_and_leaves_nothing),
        SITE_TEST(a_damaged_backup_that_is_not_encrypted_is_refused_too),
        SITE_TEST(a_backup_cannot_be_served_by_renaming_it),
        SITE_TEST(a_broken_chain_stops_both_commands_unless_that_is_accepted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
