#include "agent/egress/usage.h"

#include "base/clock.h"

#include <inttypes.h>
#include <string.h>

/* Every time zone's day begins on a quarter of an hour. */
#define SUM_SPAN (15 * MINUTE)
#define RELEASE_INTERVAL (SECOND / 4)
#define LARGEST_SUM (INT64_MAX / 2)

enum {
    MOST_SUMS = 500,
    MOST_REMEMBERED = 2048, /* four of an exporter's largest batches */
    RELEASED_AT_ONCE = 20,
};

static const char *const token_members[TOKEN_KINDS] = {"input_tokens", "output_tokens",
                                                       "cache_read_tokens", "cache_write_tokens"};

static json_t *dollars_of(int64_t picos)
{
    AUTO_FREE char *text =
        xasprintf("%" PRId64 ".%012" PRId64, picos / PICOS_PER_DOLLAR, picos % PICOS_PER_DOLLAR);
    size_t length = strlen(text);
    while (text[length - 1] == '0')
        length--;
    return json_stringn(text, length - (text[length - 1] == '.'));
}

static json_t *report_of(const json_t *sum)
{
    json_t *report = json_deep_copy(sum);
    json_set_text(report, "type", "usage");
    json_object_set_new(report, "time", json_from_time(json_number(sum, "time")));
    json_object_set_new(report, "cost_usd",
                        json_object_get(sum, "cost_usd") ? dollars_of(json_number(sum, "cost_usd"))
                                                         : json_null());
    return report;
}

static void release(void *context)
{
    struct usage *usage = context;
    struct spool *spool = usage->spool;
    size_t room = json_array_size(spool->reports) == 0 ? RELEASED_AT_ONCE : 0;
    for (void *first; room > 0 && (first = json_object_iter(spool->usage)); room--) {
        spool_add(spool, report_of(json_object_iter_value(first)));
        json_object_del(spool->usage, json_object_iter_key(first));
    }
    if (json_object_size(spool->usage) > 0)
        timer_start(usage->loop, &usage->timer, RELEASE_INTERVAL);
}

static bool add_call(json_t *sums, const struct model_call *call)
{
    AUTO_FREE char *key = xasprintf("%" PRId64 " %s%s", call->time / SUM_SPAN, call->model,
                                    call->cost == UNPRICED ? " unpriced" : "");
    if (!json_object_get(sums, key) && json_object_size(sums) < MOST_SUMS)
        json_object_set_new(sums, key, json_pack("{ss}", "model", call->model));
    json_t *sum = json_object_get(sums, key);
    if (!sum || json_number(sum, "cost_usd") > LARGEST_SUM)
        return false;
    json_object_set_new(sum, "time", json_integer(GREATER(json_number(sum, "time"), call->time)));
    report_add_to(sum, "calls", 1);
    for (size_t kind = 0; kind < TOKEN_KINDS; kind++)
        report_add_to(sum, token_members[kind], call->tokens[kind]);
    if (call->cost != UNPRICED)
        report_add_to(sum, "cost_usd", call->cost);
    return true;
}

/* Jansson keeps an object's members in insertion order, so the first is the oldest. */
static void remember(json_t *seen, const char *id)
{
    json_object_set_new(seen, id, json_integer(1));
    if (json_object_size(seen) > MOST_REMEMBERED)
        json_object_del(seen, json_object_iter_key(json_object_iter(seen)));
}

bool usage_take(struct usage *usage, const struct model_calls *calls)
{
    struct spool *spool = usage->spool;
    bool had_room = true;
    for (size_t i = 0; had_room && i < calls->count; i++) {
        const struct model_call *call = &calls->items[i];
        if (!otlp_call_is_valid(call) || json_object_get(spool->calls_seen, call->id))
            continue;
        had_room = add_call(spool->usage, call);
        if (had_room)
            remember(spool->calls_seen, call->id);
        spool->unsaved = spool->unsaved || had_room;
    }
    release(usage);
    AUTO_ERROR struct error logged_by_sync = {0};
    return spool_save(spool, &logged_by_sync) && had_room;
}

void usage_start(struct usage *usage)
{
    usage->timer = (struct timer){.fire = release, .context = usage};
    timer_start(usage->loop, &usage->timer, 0);
}

void usage_stop(struct usage *usage)
{
    timer_stop(&usage->timer);
}
