/* Polling the logs of up to a hundred projects a request. Each has its own place, so one that
 * cannot be read holds up no other, and loses nothing meanwhile. */
#include "portal/google/logs.h"

#include "api/model/model_call.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "portal/google/calls.h"
#include "portal/google/source_store.h"
#include "portal/google/workers.h"

#include <string.h>

/* An entry that Google has received may take this long to be found. */
#define OVERLAP (5 * MINUTE)
#define FIRST_REACH DAY

enum {
    MOST_RESOURCES = 100,
    PAGE_ENTRIES = 1000,
    MOST_REFUSALS = 12, /* a round: seven find the one in a hundred */
};

struct poll {
    const struct worker_context *worker;
    json_t *cursors;
    json_t *batch; /* the names that are being read */
    int64_t from, through;
    json_t *calls;
    bool has_read;
    struct error fault; /* the first */
};

static void poll_free(struct poll *poll)
{
    json_decref(poll->cursors);
    json_decref(poll->batch);
    json_decref(poll->calls);
    error_clear(&poll->fault);
}

/* Only `timestamp` is indexed, and only `receiveTimestamp` spares reading everything again. */
struct request logs_request(const struct google_settings *settings, json_t *resources,
                            int64_t through, const char *token)
{
    AUTO_FREE char *filter = xasprintf("log_id(\"cloudaudit.googleapis.com/data_access\")"
                                       " AND protoPayload.serviceName=\"aiplatform.googleapis.com\""
                                       " AND protoPayload.methodName:\"PredictionService\""
                                       " AND timestamp>=\"%s\" AND receiveTimestamp>=\"%s\"",
                                       clock_rfc3339(through - settings->logs_late).text,
                                       clock_rfc3339(through - OVERLAP).text);
    json_t *body = json_pack("{sOsssssi}", "resourceNames", resources, "filter", filter, "orderBy",
                             "timestamp asc", "pageSize", PAGE_ENTRIES);
    json_set_nonempty(body, "pageToken", token);
    const bool is_view = strstr(settings->logs, "/views/") != NULL;
    return (struct request){API_LOGGING,
                            is_view ? "logging.views.access"
                                    : "logging.logEntries.list and logging.privateLogEntries.list",
                            .body = body};
}

/* A person's project is free text, and Google would refuse for ever one that is not a valid id. */
static bool read_cursors(void *context, struct store *store, struct error *err)
{
    struct poll *poll = context;
    const char *named = poll->worker->client->settings->logs;
    AUTO_JSON json_t *all =
        store_log_cursors(store, text_equal(named, LOGS_OF_PROJECTS) ? NULL : named, err);
    size_t i = 0;
    json_t *cursor = NULL;
    json_array_foreach (all, i, cursor) {
        AUTO_ERROR struct error unfit = {0};
        if (text_equal(json_text(cursor, "resource"), named) ||
            google_check_project(json_text(cursor, "resource") + strlen("projects/"), &unfit))
            json_array_append(poll->cursors, cursor);
    }
    return all != NULL;
}

static bool record_calls(void *context, struct store *store, struct error *err)
{
    const struct poll *poll = context;
    AUTO_JSON json_t *counts =
        calls_record(store, &poll->worker->portal->settings, poll->calls, NULL, err);
    return counts != NULL;
}

static bool advance(void *context, struct store *store, struct error *err)
{
    const struct poll *poll = context;
    return store_advance_log_cursors(store, poll->batch, poll->through, err);
}

static bool set_aside(void *context, struct store *store, struct error *err)
{
    const struct poll *poll = context;
    return store_refuse_log_cursors(store, poll->batch, poll->from, err);
}

static bool conclude(void *context, struct store *store, struct error *err)
{
    const struct poll *poll = context;
    const bool fine = poll->fault.code == ERROR_NONE;
    return store_note_pull(store, GOOGLE_LOGS, poll->has_read, fine ? NULL : &poll->fault, err);
}

static bool take_entries(struct poll *poll, const json_t *entries, struct error *err)
{
    for (size_t i = 0; i < json_array_size(entries);) {
        json_array_clear(poll->calls);
        while (i < json_array_size(entries) &&
               json_array_size(poll->calls) < MODEL_CALLS_PER_PIECE) {
            AUTO_ERROR struct error unfit = {0};
            json_t *call = NULL;
            if (!model_call_from_entry(json_array_get(entries, i++), &call, &unfit))
                log_line("warning: a log entry is left out: %s", unfit.cause);
            if (call)
                json_array_append_new(poll->calls, call);
        }
        if (!pool_call(poll->worker->pool, LANE_WRITE, record_calls, poll, err))
            return false;
    }
    return true;
}

/* A page without entries is not the end, if it has a token. */
static bool read_batch(struct poll *poll, struct error *err)
{
    struct client *client = poll->worker->client;
    AUTO_FREE char *token = xstrdup("");
    poll->through = clock_now();
    do {
        struct request request = logs_request(client->settings, poll->batch, poll->from, token);
        request.quota = poll->worker->log_quota;
        AUTO_JSON json_t *page = client_call(client, request, err, LOGS_PATH);
        if (!page || !take_entries(poll, json_object_get(page, "entries"), err))
            return false;
        string_set(&token, json_text(page, "nextPageToken"));
    } while (*token);
    poll->has_read = true;
    return pool_call(poll->worker->pool, LANE_WRITE, advance, poll, err);
}

/* New and refused resources are batched separately, because their queries reach further back. */
static size_t choose_batch(struct poll *poll, size_t start, size_t most)
{
    const json_t *first = json_array_get(poll->cursors, start);
    json_array_clear(poll->batch);
    poll->from = clock_now();
    for (size_t i = start; i < LESSER(start + most, json_array_size(poll->cursors)); i++) {
        const json_t *cursor = json_array_get(poll->cursors, i);
        const int64_t through = json_number(cursor, "through");
        if (json_flag(cursor, "refused") != json_flag(first, "refused") ||
            !through != !json_number(first, "through"))
            break;
        poll->from = LESSER(poll->from, through ? through : clock_now() - FIRST_REACH);
        json_array_append(poll->batch, json_object_get(cursor, "resource"));
    }
    return json_array_size(poll->batch);
}

/* One resource that is refused fails its whole request, so a refused batch is halved. */
static bool read_all(struct poll *poll, struct error *err)
{
    size_t most = MOST_RESOURCES;
    for (size_t at = 0, refusals = 0;
         at < json_array_size(poll->cursors) && refusals < MOST_REFUSALS;) {
        const size_t count = choose_batch(poll, at, most);
        if (read_batch(poll, err)) {
            at += count;
            most = count < most ? MOST_RESOURCES : LESSER(most * 2, MOST_RESOURCES);
            continue;
        }
        if (err->code != ERROR_ROLE && err->code != ERROR_NOT_FOUND && err->code != ERROR_USAGE)
            return false;
        refusals++;
        most = (count + 1) / 2;
        if (count == 1 && poll->fault.code == ERROR_NONE) {
            error_copy(&poll->fault, err);
            error_prefix(&poll->fault, "%s", json_string_value(json_array_get(poll->batch, 0)));
        }
        error_clear(err);
        if (count == 1 && !pool_call(poll->worker->pool, LANE_WRITE, set_aside, poll, err))
            return false;
        at += count == 1;
    }
    return true;
}

bool logs_round(const struct worker_context *worker, int64_t *delay, struct error *err)
{
    AUTO(poll_free) struct poll poll = {worker, json_array(), json_array(), .calls = json_array()};
    AUTO_ERROR struct error unsaved = {0};
    *delay = worker->client->settings->logs_every;
    const bool fine =
        pool_call(worker->pool, LANE_SEARCH, read_cursors, &poll, err) && read_all(&poll, err);
    if (!fine)
        error_copy(&poll.fault, err);
    return err->code != ERROR_CANCELLED &&
           pool_call(worker->pool, LANE_WRITE, conclude, &poll, fine ? err : &unsaved) && fine;
}
