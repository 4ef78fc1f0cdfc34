#include "api/model/upload.h"

#include "api/model/billing_day.h"
#include "base/json.h"
#include "base/names.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_HELD = 1 << 20,
    MOST_GATHERED = 1 << 16,
    MOST_NAME_BYTES = 8 << 20,
    PIECE_BYTES = 160 << 10,
    JSON_OVERHEAD_BYTES = 100,
};

/* Texts are joined into one key by a byte that UTF-8 never holds. */
#define JOINT '\xff'

/* What one part has for one account, month and currency. */
struct span {
    const struct bill_part *part;
    char *account, *currency;
    int month;
    struct period usage;
    decimal rate;
};

struct charge_list {
    const char *key;
    uint32_t latest; /* a charge, plus one */
};

struct upload {
    struct bill_part **parts;
    size_t part_count;
    struct names span_keys;
    struct span *spans;
    size_t span_capacity;
    int64_t rows;

    /* The rows that are held. A bundle is a span's number and a project. */
    struct names bundles, items;
    struct charge *charges;
    uint32_t *earlier; /* by charge: the one before it in its bundle, plus one */
    size_t count;
    struct charge_list *lists; /* by bundle, until the first piece is taken */
    size_t list_capacity;

    /* While pieces are taken: the lists are sorted, and some charges of the current list are
     * merged. */
    bool is_draining;
    int next_list;
    const char *gathered_key;
    struct charge *gathered;
    size_t gathered_count, taken;

    struct buf key;
};

struct upload *upload_new(void)
{
    struct upload *upload = xcalloc(1, sizeof *upload);
    upload->charges = xcalloc(MOST_HELD, sizeof *upload->charges);
    upload->earlier = xcalloc(MOST_HELD, sizeof *upload->earlier);
    upload->gathered = xcalloc(MOST_GATHERED, sizeof *upload->gathered);
    return upload;
}

static void drop_held(struct upload *upload)
{
    names_free(&upload->bundles);
    names_free(&upload->items);
    upload->count = 0;
    upload->is_draining = false;
    upload->next_list = 0;
}

void upload_free(struct upload *upload)
{
    if (!upload)
        return;
    drop_held(upload);
    for (int i = 0; i < upload->span_keys.count; i++) {
        free(upload->spans[i].account);
        free(upload->spans[i].currency);
    }
    for (size_t i = 0; i < upload->part_count; i++)
        free(upload->parts[i]);
    free(upload->parts);
    names_free(&upload->span_keys);
    free(upload->spans);
    free(upload->charges);
    free(upload->earlier);
    free(upload->lists);
    free(upload->gathered);
    buf_free(&upload->key);
    free(upload);
}

struct bill_part *upload_part(struct upload *upload, enum source_kind kind)
{
    for (size_t i = 0; kind <= SOURCE_STATEMENT && i < upload->part_count; i++)
        if (upload->parts[i]->kind == kind)
            return upload->parts[i];
    struct bill_part *part = xcalloc(1, sizeof *part);
    *part = (struct bill_part){(int)upload->part_count, kind, .month = MONTH_OF_PART};
    upload->parts = xreallocarray(upload->parts, upload->part_count + 1, sizeof(void *));
    return upload->parts[upload->part_count++] = part;
}

/* Backwards, as it is only compared and read back. */
static void add_number(struct buf *key, int number)
{
    for (; number > 0; number /= 10)
        buf_add_char(key, (char)('0' + number % 10));
    buf_add_char(key, JOINT);
}

static int take_number(const char **key)
{
    int number = 0;
    for (int weight = 1; **key != JOINT; weight *= 10)
        number += weight * (*(*key)++ - '0');
    ++*key;
    return number;
}

static int name_key(struct upload *upload, struct names *names, const char *const *texts)
{
    for (; *texts; texts++) {
        buf_add(&upload->key, *texts);
        if (texts[1])
            buf_add_char(&upload->key, JOINT);
    }
    const int number = names_add(names, upload->key.data);
    buf_truncate(&upload->key, 0);
    return number;
}

static int note_span(struct upload *upload, const struct bill_part *part,
                     const struct bill_row *row)
{
    add_number(&upload->key, part->number);
    add_number(&upload->key, row->month + 1);
    const int number =
        name_key(upload, &upload->span_keys, (const char *[]){row->account, row->currency, NULL});
    upload->spans =
        array_reach(upload->spans, &upload->span_capacity, (size_t)number, sizeof *upload->spans);
    struct span *span = &upload->spans[number];
    if (!span->part)
        *span =
            (struct span){part, xstrdup(row->account), xstrdup(row->currency), .month = row->month};
    if (row->usage.end && (!span->usage.end || row->usage.start < span->usage.start))
        span->usage.start = row->usage.start;
    if (row->rate > 0 && (!span->rate || row->usage.end >= span->usage.end))
        span->rate = row->rate;
    span->usage.end = GREATER(span->usage.end, row->usage.end);
    return number;
}

void upload_add(struct upload *upload, const struct bill_part *part, const struct bill_row *row)
{
    if (upload_is_full(upload))
        fatal("a row was added to a full upload");
    struct charge *charge = &upload->charges[upload->count++];
    *charge = (struct charge){row->amount, .rows = 1, .start = (int32_t)(row->usage.start / MINUTE),
                              .end = (int32_t)(row->usage.end / MINUTE),
                              .exported = (int32_t)(row->exported / MINUTE)};
    add_number(&upload->key, note_span(upload, part, row));
    const int bundle = name_key(upload, &upload->bundles, (const char *[]){row->project, NULL});
    upload->lists =
        array_reach(upload->lists, &upload->list_capacity, (size_t)bundle, sizeof *upload->lists);
    upload->earlier[upload->count - 1] = upload->lists[bundle].latest;
    upload->lists[bundle].latest = (uint32_t)upload->count;
    charge->item = name_key(upload, &upload->items,
                            (const char *[]){row->service, row->sku, row->location, NULL});
    upload->rows++;
}

int upload_span_count(const struct upload *upload)
{
    return upload->span_keys.count;
}

bool upload_is_full(const struct upload *upload)
{
    return upload->is_draining || upload->count == MOST_HELD ||
           upload->items.texts.length + upload->bundles.texts.length > MOST_NAME_BYTES;
}

static int month_of(const struct span *span)
{
    return span->month == MONTH_OF_PART ? span->part->month : span->month;
}

static json_t *name_span(const struct span *span)
{
    return json_pack("{sisssoss}", "part", span->part->number, "month",
                     month_text(month_of(span)).text, "account", json_from_text(span->account),
                     "currency", span->currency);
}

/* A piece lists the items that it uses, and numbers them afresh. */
struct piece_builder {
    json_t *items;
    int32_t *numbers; /* by the upload's number: the piece's, plus one */
    size_t bytes;
};

static int32_t place_item(const struct upload *upload, struct piece_builder *builder, int32_t item)
{
    if (!builder->numbers[item]) {
        json_t *texts = json_array();
        for (const char *key = names_text(&upload->items, item); key;) {
            const char *joint = strchr(key, JOINT);
            AUTO_FREE char *text = joint ? xstrndup(key, (size_t)(joint - key)) : xstrdup(key);
            json_array_append_new(texts, json_from_text(text));
            key = joint ? joint + 1 : NULL;
        }
        AUTO_FREE char *encoded = json_encode(texts);
        builder->bytes += strlen(encoded) + 1;
        json_array_append_new(builder->items, texts);
        builder->numbers[item] = (int32_t)json_array_size(builder->items);
    }
    return builder->numbers[item] - 1;
}

static int by_key(const void *left, const void *right)
{
    return strcmp(((const struct charge_list *)left)->key,
                  ((const struct charge_list *)right)->key);
}

/* In the order of projects, which is also that of the portal's indexes. */
static void start_draining(struct upload *upload)
{
    for (int i = 0; i < upload->bundles.count; i++)
        upload->lists[i].key = names_text(&upload->bundles, i);
    if (upload->bundles.count)
        qsort(upload->lists, (size_t)upload->bundles.count, sizeof *upload->lists, by_key);
    upload->is_draining = true;
}

/* False if no charge is left to take. */
static bool gather(struct upload *upload)
{
    if (upload->taken < upload->gathered_count)
        return true;
    if (upload->next_list == upload->bundles.count)
        return false;
    struct charge_list *list = &upload->lists[upload->next_list];
    size_t count = 0;
    for (; list->latest && count < MOST_GATHERED; list->latest = upload->earlier[list->latest - 1])
        upload->gathered[count++] = upload->charges[list->latest - 1];
    upload->next_list += !list->latest;
    upload->gathered_key = list->key;
    upload->gathered_count = charges_merge(upload->gathered, count);
    upload->taken = 0;
    return true;
}

static json_t *take_bundle(struct upload *upload, struct piece_builder *builder)
{
    const char *project = upload->gathered_key;
    const struct span *span = &upload->spans[take_number(&project)];
    AUTO_BUF struct buf text = {0};
    do {
        struct charge charge = upload->gathered[upload->taken++];
        charge.item = place_item(upload, builder, charge.item);
        charge_write(&text, &charge);
    } while (upload->taken < upload->gathered_count && builder->bytes + text.length < PIECE_BYTES);
    builder->bytes += text.length + JSON_OVERHEAD_BYTES + strlen(project) + strlen(span->account);

    json_t *bundle = name_span(span);
    json_set_text(bundle, "project", project);
    json_object_set_new(bundle, "charges", json_stringn_nocheck(text.data, text.length));
    return bundle;
}

json_t *upload_take_piece(struct upload *upload)
{
    if (!upload->is_draining)
        start_draining(upload);
    if (!gather(upload)) {
        drop_held(upload);
        return NULL;
    }
    struct piece_builder builder = {
        json_array(), .numbers = xcalloc((size_t)upload->items.count, sizeof(int32_t))};
    json_t *bundles = json_array();
    while (builder.bytes < PIECE_BYTES && gather(upload))
        json_array_append_new(bundles, take_bundle(upload, &builder));
    free(builder.numbers);
    return json_pack("{soso}", "items", builder.items, "bundles", bundles);
}

json_t *upload_summary(const struct upload *upload)
{
    json_t *spans = json_array();
    for (int i = 0; i < upload->span_keys.count; i++) {
        const struct span *span = &upload->spans[i];
        const struct period month = {billing_month_start(month_of(span)),
                                     billing_month_start(month_of(span) + 1)};
        struct period period = span->usage.end ? span->usage : month;
        const struct period said = span->part->period;
        if (said.end > month.start && said.start < month.end)
            period = (struct period){GREATER(said.start, month.start), LESSER(said.end, month.end)};

        json_t *entry = name_span(span);
        json_set_text(entry, "kind", source_kind_names[span->part->kind]);
        json_object_set_new(entry, "start", json_from_time(period.start));
        json_object_set_new(entry, "end", json_from_time(period.end));
        json_set_decimal(entry, "rate", span->rate);
        json_array_append_new(spans, entry);
    }
    return json_pack("{sIso}", "rows", (json_int_t)upload->rows, "spans", spans);
}
