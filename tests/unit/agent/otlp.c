/* What the agent reads from Claude Code's telemetry, and what it writes for Claude Code. */
#include "agent/egress/otlp.h"

#include "agent/sandbox/claude.h"
#include "base/file.h"
#include "tests/support/test.h"

#include <stdlib.h>

#define NOW INT64_C(1790000000000)
#define VALUE(key, type, value) "{\"key\":\"" key "\",\"value\":{\"" type "\":" value "}}"

/* The one call of a batch with those attributes; its time is 0 if it was left out. */
static struct model_call read_one(const char *time, const char *attributes)
{
    AUTO_FREE char *text = xasprintf(
        "{\"resourceLogs\":[{\"scopeLogs\":[{\"logRecords\":[{\"timeUnixNano\":%s,\"body\":"
        "{\"stringValue\":\"claude_code.api_request\"},\"attributes\":[%s]}]}]}]}",
        time, attributes);
    AUTO_JSON json_t *logs = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);
    assert_non_null(logs);
    struct model_calls calls = {0};
    otlp_read_calls(logs, NOW, &calls);
    const struct model_call call = calls.count ? calls.items[0] : (struct model_call){0};
    free(calls.items);
    return call;
}

static void a_cost_is_exact_however_it_is_written(UNUSED void **state)
{
    static const struct {
        const char *attributes;
        int64_t picos;
    } cases[] = {
        {VALUE("cost_usd", "doubleValue", "0.0005830000000000001"), 583000000},
        {VALUE("cost_usd", "doubleValue", "1.52606e-2"), 15260600000},
        {VALUE("cost_usd", "stringValue", "\"12.1\""), 12100000000000},
        {VALUE("cost_usd", "intValue", "0"), 0},
        {VALUE("cost_usd", "doubleValue", "0.0152606") "," VALUE("cost_usd_micros", "intValue",
                                                                 "\"15261\""),
         15261000000},
        {"", UNPRICED},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_int_equal(read_one("0", cases[i].attributes).time, NOW);
        assert_int_equal(read_one("0", cases[i].attributes).cost, cases[i].picos);
    }
}

static void a_call_that_cannot_be_true_is_left_out(UNUSED void **state)
{
    static const char *const cases[] = {
        VALUE("cost_usd", "doubleValue", "-1"),        VALUE("cost_usd", "doubleValue", "\"NaN\""),
        VALUE("cost_usd", "doubleValue", "1e300"),     VALUE("cost_usd_micros", "intValue", "-1"),
        VALUE("input_tokens", "stringValue", "\"x\""), VALUE("output_tokens", "intValue", "1e19")};
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_int_equal(read_one("0", cases[i]).time, 0);
}

static void a_model_is_only_a_name_and_a_time_is_never_ahead(UNUSED void **state)
{
    assert_string_equal(
        read_one("0", VALUE("model", "stringValue", "\"claude-opus-4-5@20251101[1m]\"")).model,
        "claude-opus-4-5@20251101");
    assert_string_equal(read_one("0", VALUE("model", "stringValue", "\"the merger closes\"")).model,
                        "unknown");
    assert_int_equal(read_one("\"1784916872544000000\"", "").time, 1784916872544);
    assert_int_equal(read_one("1784916872544000000", "").time, 1784916872544);
    assert_int_equal(read_one("\"18446744073709551615\"", "").time, NOW);
}

static void without_a_location_no_settings_are_written(UNUSED void **state)
{
    static const char *const locations[] = {"", "EU", "europe", "europe-west", "eu "};
    const struct agent_settings settings = {.sshd_folder = (char *)test_folder()};
    for (size_t i = 0; i < COUNT(locations); i++) {
        AUTO_ERROR struct error err = {0};
        AUTO_JSON json_t *claude = json_pack("{ss}", "location", locations[i]);
        assert_false(claude_configure(&settings, claude, NULL, 1, NULL, &err));
        assert_contains(err.cause, "in the US");
    }
    assert_true(folder_is_empty(test_folder()));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cost_is_exact_however_it_is_written),
        cmocka_unit_test(a_call_that_cannot_be_true_is_left_out),
        cmocka_unit_test(a_model_is_only_a_name_and_a_time_is_never_ahead),
        cmocka_unit_test(without_a_location_no_settings_are_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
