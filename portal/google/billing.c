/* The scheduled pull of the billing export, through the importer that files go through. Its place
 * is {month, pulled, latest, minutes}: `minutes` has the rows taken of each recent one. A minute
 * that is taken twice, as after a crash, replaces itself. */
#include "api/model/billing_day.h"
#include "base/text.h"
#include "portal/google/bigquery.h"
#include "portal/google/export.h"
#include "portal/google/source_store.h"
#include "portal/google/workers.h"
#include "portal/spend/importer.h"

#include <stdlib.h>

/* A row may turn up this long after others that claim to have been exported later. */
#define OVERLAP (7 * DAY)

enum {
    EARLIER_MONTHS = 2,  /* that the first pull reaches back */
    MOST_ROWS = 1000000, /* in one import, unless one minute has more */
    MOST_MINUTES = 5000,
};

struct pull {
    const struct worker_context *worker;
    json_t *place;
    json_t *minutes; /* to take now */
    int64_t rows;
    bool has_more;
    struct upload *upload;
    char *import;    /* its id, once it is open */
    json_t *message; /* to or from the importer */
    struct error fault;
};

static void pull_free(struct pull *pull)
{
    json_decref(pull->place);
    json_decref(pull->minutes);
    json_decref(pull->message);
    upload_free(pull->upload);
    free(pull->import);
    error_clear(&pull->fault);
}

static bool in_store(struct pull *pull, pool_task *task, struct error *err)
{
    return pool_call(pull->worker->pool, LANE_WRITE, task, pull, err);
}

static bool read_place(void *context, struct store *store, struct error *err)
{
    struct pull *pull = context;
    const char *table = pull->worker->client->settings->billing_table;
    if (!(pull->place = store_pull_place(store, GOOGLE_BILLING, err)))
        return false;
    if (!text_equal(json_text(pull->place, "table"), table)) {
        json_decref(pull->place);
        pull->place = json_pack("{sssis{}}", "table", table, "month",
                                billing_month(store_now(store)) - EARLIER_MONTHS, "minutes");
    }
    return true;
}

static int64_t window_start(const json_t *place)
{
    return GREATER(billing_month_start((int)json_number(place, "month")),
                   json_number(place, "latest") - OVERLAP);
}

static bool consider_minute(void *context, const json_t *row, UNUSED struct error *err)
{
    struct pull *pull = context;
    const int64_t rows = export_number(row, "charges");
    if (rows == json_number(json_object_get(pull->place, "minutes"), json_text(row, "exported")))
        return true;
    pull->has_more |= pull->rows && (pull->rows + rows > MOST_ROWS ||
                                     json_array_size(pull->minutes) == MOST_MINUTES);
    if (!pull->has_more) {
        json_array_append_new(pull->minutes, json_deep_copy(row));
        pull->rows += rows;
    }
    return true;
}

static bool stage(void *context, struct store *store, struct error *err)
{
    struct pull *pull = context;
    AUTO_JSON json_t *names = json_pack("[s]", "BigQuery export");
    return (pull->import || (pull->import = importer_open(store, BY_PORTAL, names, false, err))) &&
           importer_stage(store, pull->import, pull->message, err);
}

static bool stage_held(struct pull *pull, struct error *err)
{
    for (;;) {
        json_release(&pull->message);
        if (!(pull->message = upload_take_piece(pull->upload)))
            return true;
        if (!client_pause(pull->worker->client, 0, err) || !in_store(pull, stage, err))
            return false;
    }
}

static bool take_charge(void *context, const json_t *row, struct error *err)
{
    struct pull *pull = context;
    struct bill_row charge;
    if (!export_read_charge(row, &charge, err))
        return false;
    upload_add(pull->upload, upload_part(pull->upload, SOURCE_EXPORT), &charge);
    return !upload_is_full(pull->upload) || stage_held(pull, err);
}

static bool close_import(void *context, struct store *store, struct error *err)
{
    const struct pull *pull = context;
    AUTO_JSON json_t *summary = upload_summary(pull->upload);
    return importer_close(store, pull->import, summary, err);
}

/* A conflict drops the import, and that must be kept. */
static bool settle(void *context, struct store *store, struct error *err)
{
    struct pull *pull = context;
    json_release(&pull->message);
    pull->message =
        importer_settle(store, &(struct change){BY_PORTAL, pull->import, .reason = ""}, err);
    return pull->message || err->code == ERROR_CONFLICT;
}

static bool import_minutes(struct pull *pull, struct error *err)
{
    struct client *client = pull->worker->client;
    AUTO_FREE char *query = export_charges_query(client->settings->billing_table, pull->minutes,
                                                 (int)json_number(pull->place, "month"));
    pull->upload = upload_new();
    if (!bigquery_run(client, query, take_charge, pull, err) || !stage_held(pull, err))
        return false;
    if (!pull->import)
        return true;
    bool fine = in_store(pull, close_import, err);
    while (fine && !json_flag(pull->message, "done"))
        fine = client_pause(client, json_flag(pull->message, "waiting") ? SECOND : 0, err) &&
               in_store(pull, settle, err) && pull->message;
    return fine;
}

static void advance(struct pull *pull)
{
    json_t *taken = json_object_get(pull->place, "minutes");
    int64_t latest = json_number(pull->place, "latest");
    size_t i = 0;
    json_t *row = NULL;
    json_array_foreach (pull->minutes, i, row) {
        json_object_set_new(taken, json_text(row, "exported"),
                            json_integer(export_number(row, "charges")));
        latest =
            GREATER(latest, LESSER(export_number(row, "exported"), clock_now() / SECOND) * SECOND);
    }
    json_object_set_new(pull->place, "latest", json_integer(latest));
    json_object_set_new(pull->place, "pulled", json_integer(pull->has_more ? 0 : clock_now()));
    const char *key = NULL;
    void *next = NULL;
    json_object_foreach_safe (taken, next, key, row) {
        int64_t second = 0;
        if (!text_to_number(key, &second) || second < (window_start(pull->place) - MINUTE) / SECOND)
            json_object_del(taken, key);
    }
}

static bool conclude(void *context, struct store *store, struct error *err)
{
    const struct pull *pull = context;
    const bool fine = pull->fault.code == ERROR_NONE;
    return store_note_pull(store, GOOGLE_BILLING, fine, fine ? NULL : &pull->fault, err) &&
           store_set_pull_place(store, GOOGLE_BILLING, pull->place, err);
}

bool billing_round(const struct worker_context *worker, int64_t *delay, struct error *err)
{
    const struct google_settings *settings = worker->client->settings;
    AUTO(pull_free) struct pull pull = {worker, .minutes = json_array()};
    if (!pool_call(worker->pool, LANE_READ, read_place, &pull, err))
        return false;
    *delay = json_number(pull.place, "pulled") + settings->billing_every - clock_now();
    if (*delay > 0)
        return true;

    AUTO_FREE char *query = export_minutes_query(settings->billing_table, window_start(pull.place));
    if (bigquery_run(worker->client, query, consider_minute, &pull, &pull.fault) &&
        (!pull.rows || import_minutes(&pull, &pull.fault)))
        advance(&pull);
    if (pull.fault.code != ERROR_CANCELLED && !in_store(&pull, conclude, err))
        return false;
    error_copy(err, &pull.fault);
    return err->code == ERROR_NONE;
}
