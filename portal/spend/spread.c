#include "portal/spend/spread.h"

#include "api/model/billing_day.h"
#include "base/names.h"
#include "base/text.h"
#include "portal/spend/sum_store.h"

#include <stdlib.h>

struct detail {
    const struct sku *sku;
    struct buf days;
};

struct details {
    struct detail *items;
    size_t count, capacity;
};

static struct buf *days_of(struct details *details, const struct sku *sku)
{
    for (size_t i = 0; i < details->count; i++)
        if (details->items[i].sku == sku)
            return &details->items[i].days;
    for (size_t i = 0; i < details->count; i++) {
        const struct sku *other = details->items[i].sku;
        if (text_equal(other->kind, sku->kind) && text_equal(other->model, sku->model) &&
            text_equal(other->location, sku->location))
            return &details->items[i].days;
    }
    details->items =
        array_reach(details->items, &details->capacity, details->count, sizeof *details->items);
    details->items[details->count].sku = sku;
    return &details->items[details->count++].days;
}

/* A sum over several days goes to them in equal whole cents, and the last takes the rest. */
static void spread(struct buf *days, const struct charge *charge)
{
    if (!charge_is_long(charge)) {
        series_add(days, billing_day(charge_middle(charge) * MINUTE), charge->amount);
        return;
    }
    const int first = billing_day(charge->start * MINUTE);
    const int last = billing_day(charge->end * MINUTE - 1);
    const decimal share = charge->amount / (last - first + 1) / DECIMAL_CENT * DECIMAL_CENT;
    for (int day = first; share && day < last; day++)
        series_add(days, day, share);
    series_add(days, last, charge->amount - share * (last - first));
}

bool spread_into_sums(struct store *store, int64_t generation, struct group group,
                      const struct standing *standing, const struct item *items, struct error *err)
{
    struct sum sum = {group.month, false, group.project, .currency = group.currency};
    struct details details = {0};
    AUTO_BUF struct buf total = {0};
    for (size_t i = 0; i < standing->count; i++) {
        const struct charge *charge = standing->charges[i];
        spread(&total, charge);
        spread(days_of(&details, &items[charge->item].sku), charge);
        sum.covered = GREATER(sum.covered, charge->end * MINUTE);
    }

    sum.series = series_of(&total);
    bool fine = store_retire_sums(store, generation, group, err) &&
                (!total.length || store_add_sum(store, generation, &sum, err));
    sum.detailed = true;
    for (size_t i = 0; i < details.count; i++) {
        struct detail *detail = &details.items[i];
        sum.model = detail->sku->model;
        sum.kind = detail->sku->kind;
        sum.location = detail->sku->location;
        sum.series = series_of(&detail->days);
        fine = fine && store_add_sum(store, generation, &sum, err);
        buf_free(&detail->days);
    }
    free(details.items);
    return fine;
}
