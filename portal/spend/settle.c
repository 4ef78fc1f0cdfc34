#include "portal/spend/settle.h"

#include "api/model/billing_day.h"
#include "base/json.h"
#include "base/names.h"
#include "base/text.h"
#include "portal/spend/import_store.h"
#include "portal/spend/layers.h"
#include "portal/spend/sku.h"
#include "portal/spend/sum_store.h"

#include <stdlib.h>

/* From the charges that count to a project's sums by day. */

struct item {
    struct strlist texts; /* service, SKU and location */
    struct sku sku;
};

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

/* Writes the group's sums for the generation. The charges' items are indexes into `items`. */
static bool spread_into_sums(struct store *store, int64_t generation, struct group group,
                             const struct standing *standing, const struct item *items,
                             struct error *err)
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

struct work {
    struct settling *settling;
    struct layers layers;
    size_t layer_capacity;
};

struct tally {
    int64_t rows;
    decimal amount;
};

/* From the store's number for an item to its index in `items`. */
static bool learn_item(struct settling *settling, int32_t *item, struct error *err)
{
    char key[6] = "";
    for (int i = 0, rest = *item; rest; i++, rest >>= 7)
        key[i] = (char)(0x80 | (rest & 0x7f));
    const int known = settling->item_numbers.count;
    const int32_t number = *item;
    *item = names_add(&settling->item_numbers, key);
    if (*item < known)
        return true;
    settling->items =
        array_reach(settling->items, &settling->item_capacity, (size_t)known, sizeof(struct item));
    struct item *new = &settling->items[known];
    const bool read = store_read_item(settling->store, number, &new->texts, err);
    new->sku = sku_parse(new->texts.items[0], new->texts.items[1], new->texts.items[2]);
    return read;
}

static const struct strlist *describe_item(const void *context, int32_t item)
{
    return &((const struct settling *)context)->items[item].texts;
}

/* A download that reaches an end of its month also has the usage that was billed in it from
 * beyond that end. */
static struct layer new_layer(const struct bundle *bundle)
{
    const bool whole = bundle->kind == SOURCE_INVOICE;
    const bool in_days = bundle->kind == SOURCE_DOWNLOAD;
    const int month = bundle->group.month;
    struct layer layer = {bundle->import,
                          bundle->part,
                          xstrdup(bundle->account),
                          bundle->kind,
                          (int32_t)(bundle->span.start / MINUTE),
                          .end = (int32_t)(bundle->span.end / MINUTE)};
    if (whole || (in_days && bundle->span.start <= billing_month_start(month)))
        layer.start = 0;
    if (whole || (in_days && bundle->span.end >= billing_month_start(month + 1)))
        layer.end = INT32_MAX;
    return layer;
}

static struct layer *layer_for(struct work *work, const struct bundle *bundle)
{
    struct layers *layers = &work->layers;
    struct layer *last = layers->count ? &layers->items[layers->count - 1] : NULL;
    if (last && last->import == bundle->import && last->part == bundle->part &&
        text_equal(last->account, bundle->account))
        return last;
    layers->items =
        array_reach(layers->items, &work->layer_capacity, layers->count, sizeof *layers->items);
    layers->items[layers->count] = new_layer(bundle);
    return &layers->items[layers->count++];
}

static bool take_bundle(void *context, const struct bundle *bundle, struct error *err)
{
    struct work *work = context;
    if (!bundle->span.end)
        return fail(err, ERROR_CONFLICT, "the import's spans leave out some of its rows");
    work->settling->generation->bundles += bundle->import == work->settling->import->rowid;
    struct layer *layer = layer_for(work, bundle);
    const int32_t imported = (int32_t)(bundle->imported / MINUTE);
    for (const char *text = bundle->charges; *text;) {
        struct charge charge = {.bundle = (int32_t)(layer - work->layers.items)};
        if (!charge_take(&text, &charge))
            return fail(err, ERROR_FAILED, "an import in the portal's store is damaged");
        if (!learn_item(work->settling, &charge.item, err))
            return false;
        if (!charge.end) {
            charge.start = (int32_t)(bundle->span.start / MINUTE);
            charge.end = (int32_t)(bundle->span.end / MINUTE);
        }
        /* A download of the running month names days that were yet to come. */
        if (charge.start < imported && imported < charge.end && layer->kind >= SOURCE_STATEMENT)
            charge.end = imported;
        if (layer->count == layer->capacity) {
            layer->capacity = 2 * layer->capacity + 64;
            layer->charges = xreallocarray(layer->charges, layer->capacity, sizeof charge);
        }
        layer->charges[layer->count++] = charge;
    }
    return true;
}

static void count_charge(struct tally *tally, const struct charge *charge)
{
    tally->rows += charge->rows;
    tally->amount += charge->amount;
}

static json_t *change_for(const struct generation *generation)
{
    json_t *last = json_array_get(generation->changes, json_array_size(generation->changes) - 1);
    const struct time_text month = month_text(generation->month);
    if (text_equal(json_text(last, "month"), month.text) &&
        text_equal(json_text(last, "currency"), generation->currency))
        return last;
    last = json_pack("{ssss}", "month", month.text, "currency", generation->currency);
    json_array_append_new(generation->changes, last);
    return last;
}

/* The difference that the import makes. The figures are the same whether it is applied or undone.
 */
static void note_changes(const struct work *work, const struct standing *without,
                         const struct standing *with)
{
    const int64_t import = work->settling->import->rowid;
    struct tally offered = {0};
    struct tally added = {0};
    struct tally before = {0};
    struct tally others = {0};
    for (size_t i = 0; i < work->layers.count; i++)
        for (size_t j = 0;
             work->layers.items[i].import == import && j < work->layers.items[i].count; j++)
            count_charge(&offered, &work->layers.items[i].charges[j]);
    for (size_t i = 0; i < without->count; i++)
        count_charge(&before, without->charges[i]);
    for (size_t i = 0; i < with->count; i++)
        count_charge(work->layers.items[with->charges[i]->bundle].import == import ? &added
                                                                                   : &others,
                     with->charges[i]);

    const struct {
        const char *rows_key, *amount_key;
        struct tally tally;
    } figures[] = {
        {"added_rows", "added", added},
        {"replaced_rows", "replaced", {before.rows - others.rows, before.amount - others.amount}},
        {"left_out_rows", "left_out", {offered.rows - added.rows, offered.amount - added.amount}},
    };
    json_t *change = change_for(work->settling->generation);
    for (size_t i = 0; i < COUNT(figures); i++) {
        json_object_set_new(
            change, figures[i].rows_key,
            json_integer(json_number(change, figures[i].rows_key) + figures[i].tally.rows));
        json_set_decimal(change, figures[i].amount_key,
                         json_decimal(change, figures[i].amount_key) + figures[i].tally.amount);
    }
}

static bool lay(struct work *work, struct group group, struct error *err)
{
    const struct settling *settling = work->settling;
    const struct import *import = settling->import;
    const bool undoing = import->state == IMPORT_APPLIED;
    AUTO(standing_free) struct standing without = {0};
    AUTO(standing_free) struct standing with = {0};
    for (size_t i = 0; i < work->layers.count; i++) {
        struct layer *layer = &work->layers.items[i];
        layer->count = charges_merge(layer->charges, layer->count);
        if (layer->import != import->rowid)
            standing_apply(&without, &work->layers, i);
        standing_apply(&with, &work->layers, i);
        if (with.clashed && layer->import == import->rowid && !undoing) {
            error_set(err, ERROR_CONFLICT,
                      "in %s, a sum for project \"%s\" has some days in common with an earlier "
                      "import's sum, and neither can be split",
                      month_text(group.month).text, group.project);
            return advise(err, "Nothing was changed. Download a period that covers both, or undo "
                               "the earlier import.");
        }
    }
    note_changes(work, &without, &with);
    return import->dry_run || spread_into_sums(settling->store, settling->generation->number, group,
                                               undoing ? &without : &with, settling->items, err);
}

bool settle_group(struct settling *settling, struct error *err)
{
    const struct generation *generation = settling->generation;
    const struct group group = {generation->month, generation->currency, generation->project};
    struct work work = {settling, .layers = {.describe = describe_item, .context = settling}};
    const bool settled =
        store_each_bundle(settling->store, settling->import, group, take_bundle, &work, err) &&
        lay(&work, group, err);
    for (size_t i = 0; i < work.layers.count; i++) {
        free(work.layers.items[i].account);
        free(work.layers.items[i].charges);
    }
    free(work.layers.items);
    return settled;
}

void settling_free(struct settling *settling)
{
    for (int i = 0; i < settling->item_numbers.count; i++) {
        strlist_free(&settling->items[i].texts);
        sku_free(&settling->items[i].sku);
    }
    free(settling->items);
    names_free(&settling->item_numbers);
}
