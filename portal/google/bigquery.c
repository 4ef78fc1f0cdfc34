#include "portal/google/bigquery.h"

#include "base/clock.h"
#include "base/crypto/secret.h"
#include "base/net/url.h"
#include "base/text.h"
#include "portal/google/operations.h"

#include <inttypes.h>
#include <string.h>

#define JOB_TIMEOUT (30 * MINUTE)
#define PERMISSIONS "bigquery.jobs.create on the export's project, and bigquery.tables.getData"

enum {
    PAGE_ROWS = 5000,
    WAIT_MILLISECONDS = 10000,
};

static bool visit_page(const json_t *page, row_fn *visit, void *context, int64_t *count,
                       struct error *err)
{
    const json_t *fields = json_object_get(json_object_get(page, "schema"), "fields");
    size_t i = 0;
    const json_t *given = NULL;
    json_array_foreach (json_object_get(page, "rows"), i, given) {
        AUTO_JSON json_t *row = json_object();
        for (size_t column = 0; column < json_array_size(fields); column++) {
            const json_t *cell = json_array_get(json_object_get(given, "f"), column);
            json_set_nonempty(row, json_text(json_array_get(fields, column), "name"),
                              json_text(cell, "v"));
        }
        if (!visit(context, row, err))
            return false;
        ++*count;
    }
    return true;
}

static json_t *next_page(struct client *client, const char *queries, const json_t *job,
                         const char *token, struct error *err)
{
    AUTO_FREE char *id = url_escape(json_text(job, "jobId"));
    AUTO_FREE char *location = url_escape(json_text(job, "location"));
    AUTO_FREE char *escaped = url_escape(token);
    return client_call(client, (struct request){API_BIGQUERY, .permission = PERMISSIONS}, err,
                       "%s/%s?location=%s&maxResults=%d&timeoutMs=%d%s%s", queries, id, location,
                       PAGE_ROWS, WAIT_MILLISECONDS, *token ? "&pageToken=" : "", escaped);
}

/* `errors` may hold plain warnings, so it is the count of rows that tells. */
static bool check_whole(const json_t *page, int64_t count, struct error *err)
{
    int64_t total = 0;
    if (text_to_number(json_text(page, "totalRows"), &total) && total == count)
        return true;
    const char *why = json_text(json_array_get(json_object_get(page, "errors"), 0), "message");
    return fail(err, ERROR_FAILED, "BigQuery gave %" PRId64 " rows, which is not all%s%.200s",
                count, *why ? ": " : "", why);
}

bool bigquery_run(struct client *client, const char *query, row_fn *visit, void *context,
                  struct error *err)
{
    const char *table = client->settings->billing_table;
    AUTO_FREE char *queries =
        xasprintf("/bigquery/v2/projects/%.*s/queries", (int)strcspn(table, "."), table);
    AUTO_FREE char *request_id = secret_token();
    json_t *body = json_pack("{sssbsbsisissso}", "query", query, "useLegacySql", false, "dryRun",
                             !visit, "maxResults", PAGE_ROWS, "timeoutMs", WAIT_MILLISECONDS,
                             "requestId", request_id, "maximumBytesBilled",
                             json_sprintf("%" PRId64, client->settings->billing_max_mb * 1000000));
    AUTO_JSON json_t *page = client_call(
        client, (struct request){API_BIGQUERY, PERMISSIONS, .body = body}, err, "%s", queries);
    AUTO_JSON json_t *job = json_incref(json_object_get(page, "jobReference"));
    const int64_t began = clock_steady();
    for (int64_t count = 0; page && visit;) {
        const bool complete = json_flag(page, "jobComplete");
        const int64_t age = clock_steady() - began;
        if (!complete && age > JOB_TIMEOUT)
            return fail(err, ERROR_UNREACHABLE, "BigQuery did not finish the query in time");
        if (complete ? !visit_page(page, visit, context, &count, err)
                     : !client_pause(client, operation_pause(age), err))
            return false;
        if (complete && !*json_text(page, "pageToken"))
            return check_whole(page, count, err);
        AUTO_JSON json_t *previous = page;
        page = next_page(client, queries, job, json_text(previous, "pageToken"), err);
    }
    return page != NULL;
}
