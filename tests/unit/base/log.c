#include "base/log.h"

#include "base/clock.h"
#include "base/file.h"
#include "tests/support/test.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* What the statement logs, after the time. The caller frees it. */
#define LOGGED(statement) (begin_capture(), (statement), end_capture())

static int usual_stderr;

static void begin_capture(void)
{
    AUTO_FREE char *path = path_join(test_folder(), "log");
    const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, FILE_PRIVATE);
    usual_stderr = dup(STDERR_FILENO);
    dup2(file, STDERR_FILENO);
    close(file);
}

static char *end_capture(void)
{
    dup2(usual_stderr, STDERR_FILENO);
    close(usual_stderr);
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *text = file_read_in(test_folder(), "log", &err);
    assert_done(text, &err);
    char *rest = strchr(text, ' ');
    if (!rest)
        return xstrdup(text);
    *rest = '\0';
    assert_true(clock_parse_rfc3339(text + strlen("time="), &(int64_t){0}));
    return xstrdup(rest + 1);
}

static void an_entry_is_one_line_of_fields(UNUSED void **state)
{
    assert_made(LOGGED(LOG(INFO, "laptop cut", LOG_TEXT("device", "dev_1"), LOG_TEXT("none", NULL),
                           LOG_TEXT("empty", ""), LOG_NUMBER("sessions", 0))),
                "level=info msg=\"laptop cut\" device=dev_1 empty=\"\" sessions=0\n");
    assert_made(LOGGED(log_line("warning: %d left", 3)), "level=warning msg=\"3 left\"\n");
    assert_made(LOGGED(log_error(&(struct error){ERROR_FAILED, "full", "Make room."})),
                "level=error msg=full code=failed next=\"Make room.\"\n");
}

static void no_text_can_add_a_line_or_a_field(UNUSED void **state)
{
    assert_made(LOGGED(log_line("x\" level=error\nb\\")),
                "level=info msg=\"x\\\" level=error\\\\x0ab\\\\\"\n");
    assert_made(LOGGED(log_line("\033[2J\xffΜαρία")),
                "level=info msg=\"\\\\x1b[2J\\\\xffΜαρία\"\n");
    AUTO_FREE char *endless = LOGGED(log_line("%0100000d", 0));
    assert_in_range(strlen(endless), 1000, 1100);
}

static void the_level_leaves_out_what_is_below_it(UNUSED void **state)
{
    assert_made(LOGGED(log_write(LOG_LEVEL_DEBUG, "a", NULL)), "");
    log_set_level("error");
    assert_made(LOGGED(log_line("warning: a")), "");
    assert_made(LOGGED(log_line("error: a")), "level=error msg=a\n");
    log_set_level("debug");
    assert_made(LOGGED(log_write(LOG_LEVEL_DEBUG, "a", NULL)), "level=debug msg=a\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_entry_is_one_line_of_fields),
        cmocka_unit_test(no_text_can_add_a_line_or_a_field),
        cmocka_unit_test(the_level_leaves_out_what_is_below_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
