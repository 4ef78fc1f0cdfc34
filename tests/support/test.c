#include "tests/support/test.h"

#include "base/file.h"
#include "base/program.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum {
    POLL_MILLISECONDS = 5
};

static char *folder;

/* The code under test expects what every main of ours does first. */
__attribute__((constructor)) static void start_as_a_program(void)
{
    program_start("test");
}

void test_keep_waiting(int64_t began, const char *condition, const char *file, int line)
{
    if (clock_steady() - began > WAIT_TIMEOUT) {
        print_error("gave up waiting until %s\n", condition);
        _fail(file, line);
    }
    poll(NULL, 0, POLL_MILLISECONDS);
}

void test_check_part(const char *text, const char *part, bool wanted, const char *file, int line)
{
    if (text && (strstr(text, part) != NULL) == wanted)
        return;
    print_error("\"%s\" should %sbe in:\n%s\n", part, wanted ? "" : "not ", text ? text : "(null)");
    _fail(file, line);
}

void test_check_made(char *made, const char *expected, const char *file, int line)
{
    AUTO_FREE char *owned = made;
    _assert_string_equal(owned ? owned : "(null)", expected, file, line);
}

void test_check_done(bool done, const struct error *err, const char *file, int line)
{
    if (done)
        return;
    print_error("%s: %s\n", error_code_name(err->code), err->cause ? err->cause : "");
    _fail(file, line);
}

static void remove_folder(void)
{
    folder_remove(folder);
    string_release(&folder);
}

const char *test_folder(void)
{
    AUTO_ERROR struct error err = {0};
    if (!folder) {
        folder = folder_create_temporary("sandbox-test", &err);
        assert_done(folder, &err);
        assert_int_equal(atexit(remove_folder), 0);
    }
    return folder;
}
