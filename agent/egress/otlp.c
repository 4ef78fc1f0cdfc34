#include "agent/egress/otlp.h"

#include "base/alloc.h"
#include "base/crypto/secret.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MODEL_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._@:/-"
#define MOST_TOKENS INT64_C(1000000000)
#define MOST_DOLLARS 10000
#define INVALID INT64_C(-2)

static const char *const token_attributes[TOKEN_KINDS] = {
    "input_tokens", "output_tokens", "cache_read_tokens", "cache_creation_tokens"};

/* Returns the attribute's value, of any type, or NULL if the record lacks it. */
static const json_t *attribute(const json_t *record, const char *key)
{
    size_t i = 0;
    const json_t *pair = NULL;
    json_array_foreach (json_object_get(record, "attributes"), i, pair)
        if (text_equal(json_text(pair, "key"), key))
            return json_object_iter_value(json_object_iter(json_object_get(pair, "value")));
    return NULL;
}

/* Exporters write a number bare or quoted. Negative if it is neither. */
static double number_of(const json_t *value)
{
    if (json_is_number(value))
        return json_number_value(value);
    const char *text = json_string_value(value);
    char *end = NULL;
    const double number = text ? strtod(text, &end) : -1;
    return text && *text && !*end ? number : -1;
}

static int64_t count_of(const json_t *value, int64_t most)
{
    const double number = value ? number_of(value) : 0;
    return number >= 0 && number <= (double)most ? (int64_t)number : INVALID;
}

/* Printing twelve places drops the noise of a double, as in 0.0005830000000000001. */
static int64_t cost_of(const json_t *record)
{
    const json_t *micros = attribute(record, "cost_usd_micros");
    const json_t *dollars = attribute(record, "cost_usd");
    if (micros)
        return count_of(micros, MOST_DOLLARS * INT64_C(1000000)) * 1000000;
    if (!dollars)
        return UNPRICED;
    if (count_of(dollars, MOST_DOLLARS) == INVALID)
        return INVALID;
    AUTO_FREE char *text = xasprintf("%.12f", number_of(dollars));
    char *point = NULL;
    const int64_t whole = strtoll(text, &point, 10);
    return whole * PICOS_PER_DOLLAR + strtoll(point + 1, NULL, 10);
}

static int64_t time_of(const json_t *record, int64_t now)
{
    const double time = number_of(json_object_get(record, "timeUnixNano")) / 1e6 + 0.5;
    return time >= 1 && time < (double)now ? (int64_t)time : now;
}

static bool is_model(const char *name, size_t size)
{
    const size_t length = strnlen(name, size);
    return length > 0 && length < size && strspn(name, MODEL_CHARACTERS) == length;
}

/* "[1m]" after a name asks for the long context of the same model. */
static void name_model(struct model_call *call, const json_t *record)
{
    const char *given = json_string_value(attribute(record, "model"));
    AUTO_FREE char *name = given ? xstrndup(given, strcspn(given, "[")) : xstrdup("");
    snprintf(call->model, sizeof call->model, "%s",
             is_model(name, sizeof call->model) ? name : "unknown");
}

/* Hashes the whole record, since request ids are optional and sessions can share an id. */
static void identify(struct model_call *call, const json_t *record)
{
    AUTO_FREE char *text = json_encode(record);
    memcpy(call->id, secret_hash(text).text, sizeof call->id - 1);
}

bool otlp_call_is_valid(const struct model_call *call)
{
    for (size_t kind = 0; kind < TOKEN_KINDS; kind++)
        if (call->tokens[kind] < 0 || call->tokens[kind] > MOST_TOKENS)
            return false;
    return is_model(call->model, sizeof call->model) && is_model(call->id, sizeof call->id) &&
           call->time > 0 && call->cost >= UNPRICED &&
           call->cost <= MOST_DOLLARS * PICOS_PER_DOLLAR;
}

static void read_record(const json_t *record, int64_t now, struct model_calls *calls)
{
    if (!text_equal(json_text(json_object_get(record, "body"), "stringValue"),
                    "claude_code.api_request"))
        return;
    struct model_call call = {.time = time_of(record, now), .cost = cost_of(record)};
    for (size_t kind = 0; kind < TOKEN_KINDS; kind++)
        call.tokens[kind] = count_of(attribute(record, token_attributes[kind]), MOST_TOKENS);
    name_model(&call, record);
    identify(&call, record);
    if (!otlp_call_is_valid(&call))
        return;
    calls->items = xreallocarray(calls->items, calls->count + 1, sizeof call);
    calls->items[calls->count++] = call;
}

void otlp_read_calls(const json_t *logs, int64_t now, struct model_calls *calls)
{
    size_t r = 0, s = 0, i = 0;
    const json_t *resource = NULL, *scope = NULL, *record = NULL;
    json_array_foreach (json_object_get(logs, "resourceLogs"), r, resource)
        json_array_foreach (json_object_get(resource, "scopeLogs"), s, scope)
            json_array_foreach (json_object_get(scope, "logRecords"), i, record)
                read_record(record, now, calls);
}
