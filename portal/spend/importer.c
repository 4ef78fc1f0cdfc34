#include "portal/spend/importer.h"

#include "api/model/upload.h"
#include "base/crypto/secret.h"
#include "base/date.h"
#include "base/json.h"
#include "portal/audit/store.h"
#include "portal/spend/settle.h"

#include <stdlib.h>
#include <string.h>

/* As long as a revocation may have to wait. */
#define STEP_TIME INT64_C(15)

static bool refuse(const char *what, struct error *err)
{
    error_set(err, ERROR_USAGE, "the import has %s", what);
    return advise(err, "docs/openapi.yaml describes each request.");
}

char *importer_open(struct store *store, const struct actor *by, const json_t *files, bool dry_run,
                    struct error *err)
{
    AUTO_FREE char *random = secret_random(8);
    AUTO_FREE char *id = xasprintf("imp_%s", random);
    return store_open_import(store, by, id, files, dry_run, err) ? string_take(&id) : NULL;
}

static bool find_staging(struct store *store, const char *id, struct import *import,
                         struct error *err)
{
    if (!store_find_import(store, id, import, err))
        return false;
    if (import->state == IMPORT_STAGING)
        return true;
    error_set(err, ERROR_CONFLICT, "import %s takes no more rows", id);
    return advise(err, "Start another.");
}

static bool read_bundle(const json_t *given, struct bundle *bundle, struct error *err)
{
    *bundle = (struct bundle){
        {.currency = json_text(given, "currency"), .project = json_text(given, "project")},
        json_number(given, "part"),
        .account = json_text(given, "account")};
    return (month_parse(json_text(given, "month"), &bundle->group.month) &&
            currency_is_valid(bundle->group.currency) &&
            strlen(bundle->group.project) <= BILL_TEXT_MAX_BYTES &&
            strlen(bundle->account) <= BILL_TEXT_MAX_BYTES) ||
           refuse("a month, currency, project or account that cannot be one", err);
}

static bool number_items(struct store *store, const json_t *items, int32_t *numbers,
                         struct error *err)
{
    for (size_t i = 0; i < json_array_size(items); i++) {
        const char *texts[3];
        for (size_t j = 0; j < COUNT(texts); j++) {
            texts[j] = json_string_value(json_array_get(json_array_get(items, i), j));
            if (!texts[j] || strlen(texts[j]) > BILL_TEXT_MAX_BYTES)
                return refuse("an item that is not a service, a SKU and a location", err);
        }
        if (!store_number_item(store, texts, &numbers[i], err))
            return false;
    }
    return true;
}

static bool stage_bundle(struct store *store, struct import *import, const json_t *given,
                         const int32_t *numbers, size_t item_count, struct error *err)
{
    struct bundle bundle;
    if (!read_bundle(given, &bundle, err))
        return false;
    AUTO_BUF struct buf renumbered = {0};
    for (const char *text = json_text(given, "charges"); *text;) {
        const char *start = text;
        struct charge charge;
        if (!charge_take(&text, &charge) || (size_t)charge.item >= item_count ||
            (charge.end && charge.start < EARLIEST_USAGE / MINUTE))
            return refuse("a charge that cannot be read", err);
        charge_renumber(&renumbered, start, text, numbers[charge.item]);
        import->rows += charge.rows;
    }
    bundle.charges = buf_text(&renumbered);
    import->bundles++;
    return store_add_bundle(store, import, &bundle, err);
}

bool importer_stage(struct store *store, const char *id, const json_t *piece, struct error *err)
{
    const json_t *items = json_object_get(piece, "items");
    const json_t *bundles = json_object_get(piece, "bundles");
    struct import import;
    if (!find_staging(store, id, &import, err))
        return false;
    if (!json_is_array(items) || !json_is_array(bundles))
        return refuse("a piece without items and bundles", err);
    int32_t *numbers = xcalloc(json_array_size(items) + 1, sizeof *numbers);
    bool fine = number_items(store, items, numbers, err);
    for (size_t i = 0; fine && i < json_array_size(bundles); i++)
        fine = stage_bundle(store, &import, json_array_get(bundles, i), numbers,
                            json_array_size(items), err);
    free(numbers);
    return fine && store_save_import(store, &import, err);
}

static bool add_span(struct store *store, const struct import *import, const json_t *given,
                     struct error *err)
{
    struct bundle bundle;
    if (!read_bundle(given, &bundle, err))
        return false;
    const decimal rate = json_decimal(given, "rate");
    bundle.span = (struct period){json_time(given, "start"), json_time(given, "end")};
    if (!source_kind_named(json_text(given, "kind"), &bundle.kind) ||
        bundle.span.start < EARLIEST_USAGE || bundle.span.end < bundle.span.start ||
        bundle.span.end > LATEST_USAGE)
        return refuse("a span without its kind, start and end", err);
    return store_add_span(store, import, &bundle, rate > 0 && rate < LARGEST_RATE ? rate : 0, err);
}

bool importer_close(struct store *store, const char *id, const json_t *summary, struct error *err)
{
    const json_t *spans = json_object_get(summary, "spans");
    struct import import;
    if (!find_staging(store, id, &import, err))
        return false;
    if (!json_is_array(spans) || json_number(summary, "rows") != import.rows)
        return refuse("not as many rows as its summary says", err);
    for (size_t i = 0; i < json_array_size(spans); i++)
        if (!add_span(store, &import, json_array_get(spans, i), err))
            return false;
    import.state = IMPORT_CLOSED;
    return store_save_import(store, &import, err);
}

static json_t *outcome(struct store *store, const struct import *import, struct error *err)
{
    AUTO_JSON json_t *rows = store_list_imports(store, import->id, err);
    json_t *row = json_incref(json_array_get(rows, 0));
    json_object_set_new(row, "done", json_true());
    return row;
}

static json_t *finish(struct store *store, const struct change *change, struct import *import,
                      const struct generation *generation, struct error *err)
{
    const bool undone = import->state == IMPORT_APPLIED;
    import->state = undone ? IMPORT_UNDONE : import->dry_run ? IMPORT_DROPPED : IMPORT_APPLIED;
    AUTO_JSON json_t *row =
        store_end_generation(store, import, generation, err) ? outcome(store, import, err) : NULL;
    if (!row || import->dry_run)
        return json_incref(row);
    if (undone)
        json_object_set(row, "changes", generation->changes);
    json_t *detail = change_detail(change);
    json_object_set(detail, "months", json_object_get(row, "months"));
    json_object_set(detail, "rows", json_object_get(row, "rows"));
    return store_record(store, change->by,
                        (struct event_draft){undone ? EVENT_SPEND_UNDONE : EVENT_SPEND_IMPORTED,
                                             import->id, .detail = detail},
                        err)
               ? json_incref(row)
               : NULL;
}

static json_t *progress(const struct import *import, const struct generation *generation)
{
    return json_pack("{sbsIsb}", "done", false, "percent",
                     (json_int_t)(100 * generation->bundles / GREATER(import->bundles, 1)),
                     "waiting", generation->number == 0);
}

static json_t *step(struct store *store, const struct change *change, struct import *import,
                    struct error *err)
{
    const int64_t deadline = clock_steady() + STEP_TIME;
    AUTO_GENERATION struct generation generation = {0};
    AUTO_SETTLING struct settling settling = {store, import, .generation = &generation};
    if (!store_take_generation(store, import, &generation, err) ||
        (generation.is_new && import->state == IMPORT_CLOSED &&
         !store_pad_invoices(store, import, err)) ||
        !store_save_import(store, import, err))
        return NULL;
    if (generation.number == 0)
        return progress(import, &generation);
    do {
        bool found = false;
        if (!store_next_group(store, import, &generation, &found, err))
            return NULL;
        if (!found)
            return finish(store, change, import, &generation, err);
        if (!settle_group(&settling, err)) {
            import->state = IMPORT_DROPPED;
            if (err->code == ERROR_CONFLICT)
                store_end_generation(store, import, &generation, err);
            return NULL;
        }
    } while (clock_steady() < deadline);
    return store_save_generation(store, &generation, err) ? progress(import, &generation) : NULL;
}

/* Asking again once it is done only repeats the outcome. */
static json_t *move_on(struct store *store, const struct change *change, enum import_state from,
                       enum import_state to, struct error *err)
{
    struct import import;
    if (!store_find_import(store, change->id, &import, err))
        return NULL;
    if (import.state == from)
        return step(store, change, &import, err);
    if (import.state == to)
        return outcome(store, &import, err);
    error_set(err, ERROR_CONFLICT, "import %s is not %s", change->id,
              from == IMPORT_CLOSED ? "waiting to be settled" : "in force");
    error_set_next(err, "See 'sandbox-admin spend imports'.");
    return NULL;
}

json_t *importer_settle(struct store *store, const struct change *change, struct error *err)
{
    return move_on(store, change, IMPORT_CLOSED, IMPORT_APPLIED, err);
}

json_t *importer_undo(struct store *store, const struct change *change, struct error *err)
{
    return move_on(store, change, IMPORT_APPLIED, IMPORT_UNDONE, err);
}
