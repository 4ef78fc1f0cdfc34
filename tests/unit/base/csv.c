#include "base/tabular/csv.h"

#include "tests/support/test.h"

static char *cell(const char *text)
{
    struct buf line = {0};
    csv_add_cell(&line, text);
    return buf_take(&line);
}

static void a_cell_is_quoted_only_when_it_must_be(UNUSED void **state)
{
    assert_made(cell(""), "");
    assert_made(cell("maria-mbp@Αθήνα"), "maria-mbp@Αθήνα");
    assert_made(cell("a,b"), "\"a,b\"");
    assert_made(cell("13\" Air"), "\"13\"\" Air\"");
    assert_made(cell("a\r\nb"), "a\\x0d\\x0ab");
}

static void a_cell_cannot_become_a_formula(UNUSED void **state)
{
    assert_made(cell("=1+1"), "'=1+1");
    assert_made(cell("+1"), "'+1");
    assert_made(cell("-1"), "'-1");
    assert_made(cell("-12.50"), "-12.50");
    assert_made(cell("-1.5+A1"), "'-1.5+A1");
    assert_made(cell("@SUM(A1)"), "'@SUM(A1)");
    assert_made(cell("  =1"), "'  =1");
    assert_made(cell("＝1"), "'＝1");
    assert_made(cell("\t=1"), "\\x09=1");
    assert_made(cell("a;=1"), "\"a;'=1\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_is_quoted_only_when_it_must_be),
        cmocka_unit_test(a_cell_cannot_become_a_formula),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
