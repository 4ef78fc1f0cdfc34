/* An agent's word of what its owner's model calls have cost. */
#include "base/clock.h"
#include "portal/spend/estimates.h"
#include "portal/spend/routes.h"

/* Far beyond any quarter of an hour's use, and far below what would overflow. */
#define MOST_DOLLARS (1000000 * DECIMAL_ONE)
#define MOST_TOKENS INT64_C(100000000000)
#define OLDEST (366 * DAY)

/* One that cannot be used is dropped, so that it holds up no other. */
bool usage_take_report(struct call *call, const json_t *report, struct error *err)
{
    static const char *const counts[TOKEN_KINDS] = {"input_tokens", "output_tokens",
                                                    "cache_read_tokens", "cache_write_tokens"};
    const int64_t now = store_now(call->store);
    struct estimate estimate = {call->holder.email, LESSER(json_time(report, "time"), now),
                                .model = json_text(report, "model")};
    estimate.priced = decimal_parse(json_text(report, "cost_usd"), &estimate.dollars);
    for (size_t i = 0; i < TOKEN_KINDS; i++)
        estimate.tokens[i] = LESSER(GREATER(json_number(report, counts[i]), 0), MOST_TOKENS);
    return estimate.time < now - OLDEST || !*estimate.model || estimate.dollars < 0 ||
           estimate.dollars > MOST_DOLLARS || estimate_add(call->store, &estimate, err);
}
