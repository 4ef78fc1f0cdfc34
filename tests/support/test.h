/* cmocka, after the headers that it needs, and what every test uses beside it. */
#pragma once

#include "base/clock.h"
#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* cmocka has a fail() too. Ours stays, and a test gives up with fail_msg. */
#pragma push_macro("fail")
#undef fail
#include <cmocka.h>
#undef fail
#pragma pop_macro("fail")
#undef fail_msg
#define fail_msg(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__))

/* Only a failing test waits this long, so it can allow for a very busy machine. */
#define WAIT_TIMEOUT (30 * SECOND)

/* Polls the condition, and fails the test if it is still false after WAIT_TIMEOUT. */
#define WAIT_UNTIL(condition)                                                                      \
    for (const int64_t wait_began = clock_steady(); !(condition);)                                 \
    test_keep_waiting(wait_began, #condition, __FILE__, __LINE__)

#define assert_contains(text, part) test_check_part(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) test_check_part(text, part, false, __FILE__, __LINE__)

/* Compares a string that the caller would have to free, and frees it. */
#define assert_made(made, expected) test_check_made(made, expected, __FILE__, __LINE__)

/* Fails with the error's own words unless the call succeeded. */
#define assert_done(call, err) test_check_done(call, err, __FILE__, __LINE__)

void test_keep_waiting(int64_t began, const char *condition, const char *file, int line);
void test_check_part(const char *text, const char *part, bool wanted, const char *file, int line);
void test_check_made(char *made, const char *expected, const char *file, int line);
void test_check_done(bool done, const struct error *err, const char *file, int line);

/* Says what cannot be tested here, and why. tests/run.sh lists these lines at the end of a run. */
#define test_note_skipped(format, ...) print_message("-- skipped: " format "\n", __VA_ARGS__)

/* A private folder that is removed when the test program exits. */
const char *test_folder(void);
