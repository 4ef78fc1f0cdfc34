#include "api/model/filter.h"

#include "base/buf.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NOW INT64_C(1772366400000) /* 2026-03-01T12:00:00Z */

static void describe(struct buf *text, const struct term *term)
{
    AUTO_FREE char *values = strlist_join(&term->values, "|");
    buf_printf(text, "[%s%s=", term->negated ? "not " : "", term->field ? term->field->name : "");
    if (term->field && term->field->kind == FIELD_TIME)
        buf_printf(text, "%s..%s]", term->low == INT64_MIN ? "" : clock_rfc3339(term->low).text,
                   term->high == INT64_MAX ? "" : clock_rfc3339(term->high).text);
    else
        buf_printf(text, "%s]", values);
}

/* The terms of a filter on devices, or the error's cause. */
static char *parsed(const char *text)
{
    AUTO_FILTER struct filter filter = {0};
    AUTO_ERROR struct error err = {0};
    if (!filter_parse(&filter, &devices_resource, text, NOW, &err))
        return xstrdup(err.cause);
    struct buf terms = {0};
    for (size_t i = 0; i < filter.count; i++)
        describe(&terms, &filter.terms[i]);
    return buf_take(&terms);
}

static void words_fields_and_quotes_become_terms(UNUSED void **state)
{
    assert_made(parsed("  "), "");
    assert_made(parsed("Μαρία !AIR"), "[=μαρια][not =air]");
    assert_made(parsed("Owner:a,\"b,c\" a,b"), "[user=a|b,c][=a,b]");
    assert_made(parsed("\"status:held\" \"still typing"), "[=status:held][=still typing]");
    assert_made(parsed("!status:h,rev"), "[not status=held|revoked]");
    assert_made(parsed("10.0.0.1:22"), "[=10.0.0.1:22]");
    AUTO_FREE char *term = filter_exact("name", "a \"b\", \\");
    assert_made(parsed(term), "[name=a \"b\", \\]");
}

static void an_age_looks_back_and_an_expiry_looks_ahead(UNUSED void **state)
{
    assert_made(parsed("seen:>7d"), "[last_seen=..2026-02-22T12:00:00Z]");
    assert_made(parsed("seen:<2h"), "[last_seen=2026-03-01T10:00:00Z..]");
    assert_made(parsed("seen:2h"), "[last_seen=2026-03-01T10:00:00Z..]");
    assert_made(parsed("seen:1h..2h"), "[last_seen=2026-03-01T10:00:00Z..2026-03-01T11:00:00Z]");
    assert_made(parsed("cert:<2h"), "[cert_expires=..2026-03-01T14:00:00Z]");
}

static void local_times_reach_the_portal_in_utc(UNUSED void **state)
{
    AUTO_ERROR struct error err = {0};
    assert_made(parsed("seen:>13:00"), "[last_seen=2026-03-01T11:00:00Z..]");
    assert_made(parsed("seen:>2026-02-01"), "[last_seen=2026-02-01T22:00:00Z..]");
    assert_made(filter_for_portal(&devices_resource, "\"a b\"  !seen:2026-02-01 cert:<2h", &err),
                "\"a b\" !last_seen:2026-01-31T22:00:00.000Z..2026-02-01T21:59:59.999Z cert:<2h");
}

static void a_fault_is_an_error_and_never_a_wider_search(UNUSED void **state)
{
    char flood[FILTER_MAX_BYTES + 2] = "";
    memset(flood, 'a', FILTER_MAX_BYTES + 1);
    assert_made(parsed(flood), "the filter is too long");
    assert_made(parsed("user:"), "user: needs a value");
    assert_made(parsed("!"), "! needs a value");
    assert_made(parsed("colour:red"), "devices have no field \"colour\"");
    assert_made(parsed("status:lost"), "status cannot be \"lost\"");
    assert_made(parsed("seen:>soon"), "seen cannot be \">soon\"");
}

/* Folding drops accents and invisible characters, and an empty text is found in every row. */
static void a_value_that_folds_to_nothing_does_not_select_everyone(UNUSED void **state)
{
    assert_made(parsed("user:\u200b"), "user:\u200b needs a value");
    assert_made(parsed("\u0301"), "\u0301 needs a value");
    assert_made(parsed("user:maria,\u200b"), "[user=maria]");
}

static void slips_that_would_match_nothing_are_caught(UNUSED void **state)
{
    AUTO_ERROR struct error err = {0};
    assert_null(filter_for_portal(&events_resource, "device:maria-mbp", &err));
    assert_string_equal(err.next, "To search by name, write just maria-mbp.");
    assert_null(filter_for_portal(&devices_resource, "seen>7d x", &err));
    assert_string_equal(err.next, "Write seen:>7d");
    assert_made(filter_for_portal(&devices_resource, "a=b", &err), "a=b");
    assert_made(filter_for_portal(&events_resource, "time:2026-03-01 14:02+00:00 x", &err),
                "time:2026-03-01T14:02:00.000Z..2026-03-01T14:02:59.999Z x");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slips_that_would_match_nothing_are_caught),
        cmocka_unit_test(words_fields_and_quotes_become_terms),
        cmocka_unit_test(an_age_looks_back_and_an_expiry_looks_ahead),
        cmocka_unit_test(local_times_reach_the_portal_in_utc),
        cmocka_unit_test(a_fault_is_an_error_and_never_a_wider_search),
        cmocka_unit_test(a_value_that_folds_to_nothing_does_not_select_everyone),
    };
    setenv("TZ", "EET-2", 1);
    tzset();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
