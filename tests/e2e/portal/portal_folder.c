/* sandbox-portal and its folder: it overwrites nothing, and says what is wrong and where. */
#include "base/file.h"
#include "tests/support/host.h"
#include "tests/support/seed.h"

#include <sqlite3.h>
#include <string.h>

static const char *checksums(struct site *site)
{
    AUTO_PROCESS struct process sums =
        RUN("find", site->portal_folder, "-type", "f", "-exec", "cksum", "{}", "+");
    assert_contains(sums.out, "portal.db");
    return site_text(site, "%s", sums.out);
}

static const char *failure_to_serve(struct site *site, const char *listen)
{
    AUTO_PROCESS struct process serve =
        RUN("sandbox-portal", "serve", "--dir", site->portal_folder, "--listen", listen);
    assert_int_equal(serve.exit_code, EXIT_FAILED);
    return site_text(site, "%s", serve.err);
}

static int run_sql(struct site *site, const char *sql)
{
    sqlite3 *db = NULL;
    sqlite3_open(site_path(site, "portal/portal.db"), &db);
    const int result = sqlite3_exec(db, sql, NULL, NULL, NULL);
    sqlite3_close(db);
    return result;
}

static void init_refuses_to_overwrite_a_portal(void **state)
{
    struct site *site = *state;
    site_stop(site);
    const char *before = checksums(site);
    AUTO_PROCESS struct process init =
        RUN("sandbox-portal", "init", "--dir", site->portal_folder, "--admin", "x@example.com");
    assert_int_equal(init.exit_code, EXIT_FAILED);
    assert_contains(init.err, "already exists");
    assert_string_equal(checksums(site), before);
}

static void keys_and_the_store_are_for_the_owner_alone(void **state)
{
    const struct site *site = *state;
    AUTO_PROCESS struct process search =
        RUN("find", site->portal_folder, "-type", "f", "-perm", "/077", "-exec", "grep", "-L", "-e",
            "BEGIN CERTIFICATE", "-e", "^ssh-ed25519 ", "{}", ";");
    assert_string_equal(search.out, "");
    assert_string_equal(search.err, "");
}

static void the_store_itself_refuses_to_rewrite_events(void **state)
{
    struct site *site = *state;
    site_stop(site);
    assert_int_equal(run_sql(site, "UPDATE events SET body = ''"), SQLITE_CONSTRAINT);
    assert_int_equal(run_sql(site, "DELETE FROM events"), SQLITE_CONSTRAINT);
}

static void a_wrong_setting_is_named_by_file_and_line(void **state)
{
    static const char *const cases[][2] = {
        {"# comment\n\nlisten_on = x\n", "portal.conf:3: unknown key \"listen_on\""},
        {"name = prod\ninvite_life = 3\n", "portal.conf:2: invite_life cannot be \"3\""},
        {"hosts = https://a\n", "portal.conf:1: \"https://a\" is not a host name"},
    };
    struct site *site = *state;
    AUTO_ERROR struct error err = {0};
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_done(
            file_write_in(site->portal_folder, "portal.conf", cases[i][0], FILE_PRIVATE, &err),
            &err);
        assert_contains(failure_to_serve(site, "127.0.0.1:0"), cases[i][1]);
    }
}

static void a_port_in_use_is_reported(void **state)
{
    struct site *site = *state;
    const char *listen = site_text(site, "127.0.0.1:%u", (unsigned)site->port);
    struct site *other = site_new("");
    site_stop(other);
    assert_contains(failure_to_serve(other, listen), "cannot listen on 127.0.0.1:");
    site_free(other);
}

static void a_second_portal_on_the_folder_is_refused_and_names_the_first(void **state)
{
    struct site *site = *state;
    for (int round = 0; round < 2; round++) {
        const char *holder = site_text(site, ": process %ld on ", (long)site->portal.pid);
        assert_contains(failure_to_serve(site, "127.0.0.1:0"), holder);
        assert_contains(failure_to_serve(site, site->url + strlen("https://")), holder);
        call_get(site->admin, "/v1/whoami");
        site_kill(site);
        site_start(site);
    }
}

static void deleting_a_serving_portals_files_lets_no_restore_in_beside_it(void **state)
{
    struct site *site = *state;
    const char *backup = host_backup(site, "b");
    TOOL(site, "sh", "-c", "rm -r \"$0\"/*", site->portal_folder);
    assert_contains(HOST(site, EXIT_FAILED, "restore", "--file", backup),
                    "another sandbox-portal is using");
    assert_true(folder_is_empty(site->portal_folder));
    site_kill(site);
}

static void port_0_is_any_free_one_and_the_log_names_it(void **state)
{
    struct site *site = *state;
    site_stop(site);
    AUTO_PROCESS struct process serve = process_start(
        (struct launch){.argv = WORDS("sandbox-portal", "serve", "--dir", site->portal_folder,
                                      "--listen", "127.0.0.1:0")});
    process_wait_for(&serve, "listening on https://");
    const char *start = strstr(serve.err, "https://");
    AUTO_FREE char *url = xstrndup(start, strcspn(start, "\""));
    call_get(site_caller_via(site->admin, url), "/v1/whoami");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(init_refuses_to_overwrite_a_portal),
        SITE_TEST(keys_and_the_store_are_for_the_owner_alone),
        SITE_TEST(the_store_itself_refuses_to_rewrite_events),
        SITE_TEST(a_wrong_setting_is_named_by_file_and_line),
        SITE_TEST(a_port_in_use_is_reported),
        SITE_TEST(a_second_portal_on_the_folder_is_refused_and_names_the_first),
        SITE_TEST(deleting_a_serving_portals_files_lets_no_restore_in_beside_it),
        SITE_TEST(port_0_is_any_free_one_and_the_log_names_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
