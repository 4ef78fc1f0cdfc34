/* Exact amounts, dates and numbers as people write them, billing days, and SKU names. */
#include "api/model/billing_day.h"
#include "base/tabular/notation.h"
#include "portal/spend/locations.h"
#include "portal/spend/sku.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <time.h>

static decimal parsed(const char *text)
{
    decimal value = 0;
    if (!decimal_parse(text, &value))
        fail_msg("%s was refused", text);
    return value;
}

static void sums_are_exact_to_twelve_places_at_any_size(UNUSED void **state)
{
    assert_string_equal(decimal_exact(parsed("0.1") + parsed("0.2")).text, "0.30");
    assert_string_equal(decimal_exact(parsed("987654321098.000000000001") + parsed("35.2E-7")).text,
                        "987654321098.000003520001");
    assert_string_equal(decimal_exact(parsed("-5e-13")).text, "-0.000000000001");
    assert_string_equal(decimal_exact(parsed("4e-13") + parsed("1e-400") + parsed("0e999")).text,
                        "0.00");
    assert_string_equal(decimal_exact(decimal_times(parsed("1.5e9"), parsed("16250.5"))).text,
                        "24375750000000.00");
    assert_string_equal(decimal_shown(parsed("-1234567.005"), 2).text, "-1,234,567.01");
    assert_string_equal(decimal_shown(parsed("-0.004"), 2).text, "0.00");

    static const char *const wrong[] = {"", ".", "-", "1e", "1e18", "1e99999", "NaN", "1 ", "0x1"};
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_false(decimal_parse(wrong[i], &(decimal){0}));
}

static char *number(const char *seen, const char *text)
{
    AUTO_ERROR struct error err = {0};
    struct notation notation = {0};
    decimal value = 0;
    notation_learn_number(&notation, seen);
    return xstrdup(notation_number(&notation, text, &value, &err) ? decimal_exact(value).text
                                                                  : err.cause);
}

static void a_number_is_read_as_its_file_is_written_or_refused(UNUSED void **state)
{
    assert_made(number("", "45.625,35"), "45625.35");
    assert_made(number("", "$1,564.84"), "1564.84");
    assert_made(number("", "(R$ 1\u202f000,5)"), "-1000.50");
    assert_made(number("", "12,34,567.8 INR"), "1234567.80");
    assert_made(number("", "−0,125"), "-0.125");
    assert_made(number("", "5,28E-04"), "0.000528");
    assert_made(number("", "3.50-"), "-3.50");
    assert_made(number("0,5", "1.234"), "1234.00");
    assert_made(number("0.5", "21,235"), "21235.00");
    assert_made(number("7", "1,234"), "\"1,234\" could be 1234.00 or 1.234");
    assert_made(number("", "1.2.3"), "\"1.2.3\" is not a number");
    assert_made(number("", "1-2"), "\"1-2\" is not a number");
    assert_made(number("", "1 2"), "\"1 2\" is not a number");
}

static char *moment(const char *seen, const char *text)
{
    AUTO_ERROR struct error err = {0};
    struct notation notation = {0};
    struct moment read;
    notation_learn_date(&notation, seen);
    return xstrdup(notation_moment(&notation, text, &read, &err) ? clock_rfc3339(read.time).text
                                                                 : err.cause);
}

static void a_date_is_read_in_any_spelling_or_refused(UNUSED void **state)
{
    static const char *const same[] = {"2026-08-13 15:00:00.227 UTC",
                                       "2026-08-13T17:00:00+02:00",
                                       "2026/08/13 08:00:00-0700",
                                       "8/13/2026 3:00 PM",
                                       "8/13/2026\u00a03:00\u202fPM",
                                       "13.08.26 15:00",
                                       "Thu, 13 Aug 2026 15:00:00 GMT",
                                       "August 13th, 2026 15:00",
                                       "1.7866332E9",
                                       "46247.625"};
    for (size_t i = 0; i < COUNT(same); i++)
        assert_made(moment("", same[i]), "2026-08-13T15:00:00Z");
    assert_made(moment("31/01/2026", "03/04/2026"), "2026-04-03T00:00:00Z");
    assert_made(moment("2026-01-31", "03/04/2026"),
                "\"03/04/2026\" could be 2026-04-03 or 2026-03-04");
    assert_made(moment("", "2026-02-29"), "\"2026-02-29\" is not a date");
    assert_made(moment("", "2026-08-13 15:00 PST"), "\"2026-08-13 15:00 PST\" is not a date");
}

static void billing_days_agree_with_the_zone_database(UNUSED void **state)
{
    setenv("TZ", BILLING_ZONE, 1);
    tzset();
    for (time_t hour = 1700000000 / 3600; hour < 1900000000 / 3600; hour++) {
        struct tm local;
        localtime_r(&(time_t){hour * 3600}, &local);
        const int day =
            day_of_date((struct date){local.tm_year + 1900, local.tm_mon + 1, local.tm_mday});
        assert_int_equal(billing_day(hour * HOUR), day);
        assert_int_equal(billing_day_start(day) == hour * HOUR, local.tm_hour == 0);
        assert_int_equal(date_of_day(day).day, local.tm_mday);
    }
}

static char *sku(const char *service, const char *description)
{
    AUTO_SKU struct sku read = sku_parse(service, description, "US");
    return xasprintf("%s|%s|%s", read.model, read.kind, read.location);
}

static void dotted_spaced_and_legacy_names_and_ids_are_one_model(UNUSED void **state)
{
    assert_made(sku("Claude Sonnet 4.6",
                    "Claude Sonnet 4.6 — Input Tokens — global — Context Window "
                    "Size from 0 to 200000 Tokens"),
                "Claude Sonnet 4.6|input|global");
    assert_made(
        sku("Resold", "Claude Opus 4 8 — Input Cache Write Tokens (TTL 3600 seconds) — us-east5"),
        "Claude Opus 4.8|cache write|us-east5");
    assert_made(sku("", "Claude 3 Haiku Input Tokens"), "Claude 3 Haiku|input|us");
    assert_made(sku("Compute Engine", "Network Input"), "Compute Engine||");
    assert_made(model_name("claude-opus-4-8"), "Claude Opus 4.8");
    assert_made(model_name("claude-sonnet-4@20250514"), "Claude Sonnet 4");
    assert_made(model_name("claude-haiku-4-5-20251001"), "Claude Haiku 4.5");
    assert_made(model_name("claude-3-5-sonnet-v2"), "Claude 3.5 Sonnet");
}

static void the_union_has_neither_london_nor_global(UNUSED void **state)
{
    assert_true(location_is_allowed("eu", "europe-west1"));
    assert_false(location_is_allowed("eu", "europe-west2"));
    assert_false(location_is_allowed("eu", "global"));
    assert_true(location_is_allowed("EU, europe-west6", "europe-west6"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_are_exact_to_twelve_places_at_any_size),
        cmocka_unit_test(a_number_is_read_as_its_file_is_written_or_refused),
        cmocka_unit_test(a_date_is_read_in_any_spelling_or_refused),
        cmocka_unit_test(billing_days_agree_with_the_zone_database),
        cmocka_unit_test(dotted_spaced_and_legacy_names_and_ids_are_one_model),
        cmocka_unit_test(the_union_has_neither_london_nor_global),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
