#include "portal/spend/estimates.h"

#include "api/model/billing_day.h"
#include "portal/spend/sku.h"
#include "portal/spend/sum_store.h"

/* A VM names its models, and could name any number. */
enum {
    MOST_MODELS = 40
};

static const char *const token_kinds[TOKEN_KINDS] = {KIND_INPUT, KIND_OUTPUT, KIND_CACHE_READ,
                                                     KIND_CACHE_WRITE};

bool estimate_add(struct store *store, const struct estimate *estimate, struct error *err)
{
    const int month = billing_month(estimate->time);
    const int64_t start = billing_month_start(month);
    const int hour = (int)((estimate->time - start) / HOUR);
    const int midnight = (int)((billing_day_start(billing_day(estimate->time)) - start) / HOUR);
    const decimal dollars = estimate->priced ? estimate->dollars : 0;
    AUTO_FREE char *name = model_name(estimate->model);
    struct sum sum = {month, false, .owner = estimate->user};
    if (!store_add_estimate(store, &sum, hour, dollars, err))
        return false;

    sum.detailed = true;
    sum.model = name ? name : estimate->model;
    int64_t others = 0;
    if (!store_count_other_models(store, &sum, &others, err))
        return false;
    if (others >= MOST_MODELS)
        sum.model = "unknown";
    if (!store_add_estimate(store, &sum, hour, dollars, err))
        return false;
    for (size_t i = 0; i < TOKEN_KINDS; i++) {
        sum.kind = token_kinds[i];
        if (estimate->tokens[i] &&
            !store_add_estimate(store, &sum, midnight, estimate->tokens[i], err))
            return false;
    }
    sum.kind = KIND_UNPRICED;
    return estimate->priced || store_add_estimate(store, &sum, midnight, 1, err);
}
