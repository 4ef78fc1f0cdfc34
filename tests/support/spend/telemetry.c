#include "tests/support/spend/telemetry.h"

#include <inttypes.h>

static json_t *attribute(const char *key, const char *type, json_t *value)
{
    return json_pack("{sss{so}}", "key", key, "value", type, value);
}

static json_t *number(const char *key, int64_t value)
{
    return attribute(key, "intValue", json_integer(value));
}

static json_t *record(const char *event, int64_t time, json_t *attributes)
{
    json_array_append_new(attributes,
                          attribute("prompt", "stringValue", json_string(SECRET_PROMPT)));
    return json_pack("{sos{ss}so}", "timeUnixNano", json_sprintf("%" PRId64 "000000", time), "body",
                     "stringValue", event, "attributes", attributes);
}

const char *telemetry_batch(struct site *site, const char *model, int64_t time, int first,
                            int count, int64_t micros_each)
{
    json_t *records = json_pack("[o]", record("claude_code.user_prompt", time, json_array()));
    for (int i = first; i < first + count; i++)
        json_array_append_new(
            records, record("claude_code.api_request", time,
                            json_pack("[ooooooo]", number("event.sequence", i),
                                      attribute("model", "stringValue", json_string(model)),
                                      number("input_tokens", 100), number("output_tokens", 20),
                                      number("cache_read_tokens", 3000),
                                      number("cache_creation_tokens", 400),
                                      number("cost_usd_micros", micros_each))));
    AUTO_JSON json_t *logs =
        json_pack("{s[{s[{so}]}]}", "resourceLogs", "scopeLogs", "logRecords", records);
    AUTO_FREE char *text = json_encode(logs);
    return site_text(site, "%s", text);
}

const char *telemetry_command(struct site *site, const char *body, const char *curl_options)
{
    return site_text(site,
                     "printf %%s '%s' | curl -s -o /dev/null -w '%%{http_code} ' %s "
                     "-H 'Content-Type: application/json' --data-binary @- $HTTPS_PROXY/v1/logs",
                     body, curl_options);
}

void telemetry_post(const struct laptop *laptop, const char *body)
{
    assert_string_equal(laptop_output(laptop, telemetry_command(laptop->vm->site, body, "")),
                        "200 ");
}
