#include "api/model/email.h"

#include "tests/support/test.h"

static void an_address_is_trimmed_and_put_in_lower_case(UNUSED void **state)
{
    AUTO_ERROR struct error err = {0};
    assert_made(email_normalise(" M.O'Neil+x@Example.COM\t", &err), "m.o'neil+x@example.com");
}

static void what_could_pass_for_another_address_is_refused(UNUSED void **state)
{
    AUTO_FREE char *too_long = xasprintf("%0250d@example.com", 0);
    const char *const wrong[] = {"",
                                 "maria",
                                 "@example.com",
                                 "maria@",
                                 "a@b@example.com",
                                 "a b@example.com",
                                 "m\u0430ria@example.com",
                                 "a@example.com\n",
                                 "a/b@example.com",
                                 too_long};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        AUTO_ERROR struct error err = {0};
        assert_null(email_normalise(wrong[i], &err));
        assert_int_equal(err.code, ERROR_USAGE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_is_trimmed_and_put_in_lower_case),
        cmocka_unit_test(what_could_pass_for_another_address_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
