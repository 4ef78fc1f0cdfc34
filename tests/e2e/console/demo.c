/* `sandbox-admin demo`, as someone who has just built it. */
#include "base/file.h"
#include "tests/support/console.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NOBODY = 65534
};

/* The demo leaves the terminal's session, but has its folder among its arguments. */
static bool a_process_mentions(const char *folder)
{
    glob_t paths = {0};
    bool found = false;
    assert_int_equal(glob("/proc/[0-9]*/cmdline", 0, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc && !found; i++) {
        char words[4096];
        const int fd = open(paths.gl_pathv[i], O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            continue;
        const ssize_t length = read(fd, words, sizeof words);
        found = length > 0 && memmem(words, (size_t)length, folder, strlen(folder));
        close(fd);
    }
    globfree(&paths);
    return found;
}

/* With that folder as both its home and its place for temporary files. */
static struct terminal *start_demo(const char *folder, const char *program, uid_t uid)
{
    AUTO_ERROR struct error err = {0};
    assert_done(folder_create(folder, &err), &err);
    assert_true(uid == 0 || chown(folder, uid, uid) == 0);
    AUTO_FREE char *temporary = xasprintf("TMPDIR=%s", folder);
    AUTO_FREE char *home = xasprintf("HOME=%s", folder);
    struct terminal *console = console_open((struct seat){
        NULL, WORDS("demo"), 80, 24, WORDS(temporary, home, "XDG_STATE_HOME="), program, uid});
    terminal_wait_for(console, " DEMO ");
    assert_true(a_process_mentions(folder));
    assert_false(folder_is_empty(folder));
    return console;
}

static void follow_the_hint_and_quit(const char *folder, const char *program, uid_t uid)
{
    AUTO_TERMINAL struct terminal *console = start_demo(folder, program, uid);
    terminal_wait_for(console, "Type  /maria-mbp  Enter  R  yes  Enter");
    terminal_type(console, "/maria-mbp\rRyes\r");
    console_await_revoke(console, "maria-mbp");
    terminal_wait_for(console, " ms: 1 session ended");
    terminal_wait_for(console, "revoked laptop tried again from 127.0.0.1");
    console_press(console, "4", "EGRESS");
    WATCH_UNTIL(console, strstr(terminal_row_with(console, "running  unknown"), "model"));
    console_press(console, "8/type:device.revoked maria-mbp\r", "1 of ");
    terminal_type(console, "q");
    assert_int_equal(terminal_wait_exit(console), EXIT_DONE);
    assert_true(terminal_is_restored(console));
    assert_string_equal(terminal_errors(console), "");
    assert_false(a_process_mentions(folder));
    assert_true(folder_is_empty(folder));
}

static void the_hint_revokes_a_laptop_and_quitting_leaves_nothing_behind(UNUSED void **state)
{
    AUTO_FREE char *folder = path_join(test_folder(), "quit");
    follow_the_hint_and_quit(folder, NULL, 0);
}

static void a_killed_console_leaves_nothing_behind_either(UNUSED void **state)
{
    AUTO_FREE char *folder = path_join(test_folder(), "killed");
    AUTO_TERMINAL struct terminal *console = start_demo(folder, NULL, 0);
    terminal_signal(console, SIGKILL);
    assert_int_equal(terminal_wait_exit(console), 128 + SIGKILL);
    WAIT_UNTIL(!a_process_mentions(folder));
    assert_true(folder_is_empty(folder));
    assert_string_equal(terminal_errors(console), "");
}

/* Neither the checkout nor the test's own folder need be open to another user. */
static char open_folder[] = "/tmp/sandbox-test-XXXXXX";

static void remove_open_folder(void)
{
    folder_remove(open_folder);
}

static void it_works_for_an_ordinary_user_too(UNUSED void **state)
{
    if (geteuid() != 0)
        return; /* the other tests have just shown it */
    assert_non_null(mkdtemp(open_folder));
    assert_int_equal(atexit(remove_open_folder), 0);
    assert_int_equal(chmod(open_folder, 0755), 0);
    programs_copy("sandbox-", open_folder);

    AUTO_FREE char *program = path_join(open_folder, "bin/sandbox-admin");
    AUTO_FREE char *folder = path_join(open_folder, "home");
    follow_the_hint_and_quit(folder, program, NOBODY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hint_revokes_a_laptop_and_quitting_leaves_nothing_behind),
        cmocka_unit_test(a_killed_console_leaves_nothing_behind_either),
        cmocka_unit_test(it_works_for_an_ordinary_user_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
