#include "portal/spend/layers.h"

#include "base/text.h"

#include <stdlib.h>

enum {
    LONGEST_DAY_MINUTES = 25 * 60
};

struct stretch {
    int32_t start, end;
};

struct laying {
    struct standing *standing;
    const struct layers *layers;
    const struct layer *layer;
    struct stretch guarded; /* by earlier sums that the layer covers only in part */
    bool *outranked;        /* by index into the layer's charges */
};

bool charge_is_long(const struct charge *charge)
{
    return charge->end - charge->start > LONGEST_DAY_MINUTES;
}

int32_t charge_middle(const struct charge *charge)
{
    return charge->start + (charge->end - charge->start) / 2;
}

static bool lies_within(const struct charge *charge, struct stretch stretch)
{
    return charge->start >= stretch.start && charge->end <= stretch.end;
}

static bool overlaps(const struct charge *charge, struct stretch stretch)
{
    return charge->start < stretch.end && charge->end > stretch.start;
}

/* Sources cut days in different zones, so a short row goes where most of it lies. */
static bool belongs_in(const struct charge *charge, struct stretch stretch)
{
    const int32_t middle = charge_middle(charge);
    return charge_is_long(charge) ? lies_within(charge, stretch)
                                  : middle >= stretch.start && middle < stretch.end;
}

/* A file may leave a column out. */
static bool may_be_same(const char *a, const char *b)
{
    return !*a || !*b || text_equal(a, b);
}

/* NULL if the earlier charge is none of this layer's business. */
static const struct layer *rival_layer(const struct laying *laying, const struct charge *old)
{
    const struct layer *theirs = &laying->layers->items[old->bundle];
    const struct layer *ours = laying->layer;
    const bool same_part = theirs->import == ours->import && theirs->part == ours->part;
    return !same_part && may_be_same(theirs->account, ours->account) ? theirs : NULL;
}

static bool must_stand(const struct laying *laying, const struct charge *old)
{
    const struct layer *theirs = rival_layer(laying, old);
    const struct stretch span = {laying->layer->start, laying->layer->end};
    if (!theirs || theirs->kind == SOURCE_EXPORT)
        return false;
    if (laying->layer->kind == SOURCE_EXPORT)
        return overlaps(old, laying->guarded) || (overlaps(old, span) && !lies_within(old, span));
    return charge_is_long(old) &&
           (overlaps(old, laying->guarded) || (overlaps(old, span) && !lies_within(old, span)));
}

static void find_guarded(struct laying *laying)
{
    struct stretch *guarded = &laying->guarded;
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < laying->standing->count; i++) {
            const struct charge *old = laying->standing->charges[i];
            if (lies_within(old, *guarded) || !must_stand(laying, old))
                continue;
            *guarded = (struct stretch){LESSER(guarded->start, old->start),
                                        GREATER(guarded->end, old->end)};
            grew = true;
        }
    }
}

/* An invoice overrides any export of its month, even a later one. */
static bool yields_to_invoice(const struct laying *laying)
{
    for (size_t i = 0; laying->layer->kind == SOURCE_EXPORT && i < laying->standing->count; i++) {
        const struct layer *theirs = rival_layer(laying, laying->standing->charges[i]);
        if (theirs && theirs->kind == SOURCE_INVOICE)
            return true;
    }
    return false;
}

static bool is_same_row(const struct layers *layers, const struct charge *a, const struct charge *b)
{
    if (a->exported && b->exported && a->exported != b->exported)
        return false;
    if (a->item == b->item)
        return true;
    const struct strlist *ours = layers->describe(layers->context, a->item);
    const struct strlist *theirs = layers->describe(layers->context, b->item);
    for (size_t i = 0; i < ours->count; i++)
        if (!may_be_same(ours->items[i], theirs->items[i]))
            return false;
    return true;
}

static size_t first_starting_at(const struct layer *layer, int32_t start)
{
    size_t low = 0;
    for (size_t high = layer->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (layer->charges[middle].start < start)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* An export never loses a row, so one that has fewer of a kind than before was cut short. */
static bool is_exported_again(struct laying *laying, const struct charge *old)
{
    const struct layer *layer = laying->layer;
    struct charge sought = *old;
    sought.bundle = (int32_t)(layer - laying->layers->items);
    const struct charge *twin =
        layer->count ? bsearch(&sought, layer->charges, layer->count, sizeof sought, charge_order)
                     : NULL;
    if (twin && twin->rows >= old->rows)
        return true;

    /* The two files may not have the same columns. */
    const size_t first = first_starting_at(layer, old->start);
    size_t end = first;
    int64_t rows = 0;
    bool summed = false; /* by a query that left a column out */
    for (; end < layer->count && layer->charges[end].start == old->start; end++) {
        if (is_same_row(laying->layers, old, &layer->charges[end])) {
            rows += layer->charges[end].rows;
            summed |= layer->charges[end].item != old->item;
        }
    }
    if (summed || rows >= old->rows)
        return true;
    for (size_t i = first; rows && i < end; i++)
        laying->outranked[i] |= is_same_row(laying->layers, old, &layer->charges[i]);
    return false;
}

static bool is_replaced(struct laying *laying, const struct charge *old)
{
    const struct layer *theirs = rival_layer(laying, old);
    if (!theirs || belongs_in(old, laying->guarded))
        return false;
    if (theirs->kind == SOURCE_EXPORT && laying->layer->kind == SOURCE_EXPORT)
        return is_exported_again(laying, old);
    return belongs_in(old, (struct stretch){laying->layer->start, laying->layer->end});
}

void standing_apply(struct standing *standing, const struct layers *layers, size_t index)
{
    const struct layer *layer = &layers->items[index];
    struct laying laying = {standing, layers, layer, .guarded = {INT32_MAX, INT32_MIN}};
    standing->clashed = false;
    if (yields_to_invoice(&laying))
        return;
    find_guarded(&laying);
    laying.outranked = xcalloc(layer->count + 1, sizeof(bool));

    size_t kept = 0;
    for (size_t i = 0; i < standing->count; i++)
        if (!is_replaced(&laying, standing->charges[i]))
            standing->charges[kept++] = standing->charges[i];

    standing->charges = xreallocarray(standing->charges, kept + layer->count + 1, sizeof(void *));
    for (size_t i = 0; i < layer->count; i++) {
        const struct charge *new = &layer->charges[i];
        if (laying.outranked[i] || belongs_in(new, laying.guarded))
            continue;
        if (charge_is_long(new) && overlaps(new, laying.guarded)) {
            standing->clashed = true;
            continue;
        }
        standing->charges[kept++] = new;
    }
    standing->count = kept;
    free(laying.outranked);
}

void standing_free(struct standing *standing)
{
    free(standing->charges);
    *standing = (struct standing){0};
}
