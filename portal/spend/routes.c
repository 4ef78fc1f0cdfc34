/* The routes of spend reports and imports. */
#include "portal/spend/routes.h"

#include "api/model/billing_day.h"
#include "api/model/charge.h"
#include "base/clock.h"
#include "base/text.h"
#include "portal/jobs/scheduler.h"
#include "portal/spend/alerts.h"
#include "portal/spend/estimates.h"
#include "portal/spend/import_store.h"
#include "portal/spend/importer.h"
#include "portal/spend/report.h"

#include <string.h>

/* Reading spend. */

/* A role that may see every team's people, such as security, may still not see their spend. */
const char *spend_scope(const struct call *call)
{
    return roles_permit(call->holder.roles, PERMIT_READ_ALL_SPEND) ? NULL : call->holder.teams;
}

bool spend_month(const struct call *call, const char *text, int *month, struct error *err)
{
    *month = billing_month(store_now(call->store));
    if (!text || !*text || (month_parse(text, month) && *month >= billing_month(EARLIEST_USAGE)))
        return true;
    error_set(err, ERROR_USAGE, "\"%.40s\" is not a month", text);
    return advise(err, "Write it like %s.", month_text(billing_month(store_now(call->store))).text);
}

static bool read_switch(const struct call *call, const char *name, bool *on, struct error *err)
{
    const char *text = call_parameter(call, name);
    *on = text_equal(text, "on");
    if (!text || *on || text_equal(text, "off"))
        return true;
    error_set(err, ERROR_USAGE, "%s cannot be \"%s\"", name, text);
    return advise(err, "It can be on or off.");
}

static bool spend_report(struct call *call, struct error *err)
{
    struct spend_query query = {.scope = spend_scope(call),
                                .user = call_parameter(call, "user"),
                                .team = call_parameter(call, "team"),
                                .project = call_parameter(call, "project"),
                                .model = call_parameter(call, "model")};
    struct report_request request = {call_parameter(call, "q"), call_parameter(call, "sort"),
                                     .limit = INT32_MAX};
    if (request.words && strlen(request.words) > NAME_MAX_BYTES) {
        error_set(err, ERROR_BAD_FILTER, "the filter is too long");
        return advise(err, "Keep it within %d bytes.", NAME_MAX_BYTES);
    }
    AUTO_LEDGER struct ledger ledger = {0};
    return spend_month(call, call_parameter(call, "month"), &query.month, err) &&
           spend_by_named(call_parameter(call, "by"), &query.by, err) &&
           read_switch(call, "outside", &query.outside, err) &&
           read_switch(call, "daily", &request.daily, err) &&
           call_number(call, "offset", 0, INT32_MAX, &request.offset, err) &&
           call_number(call, "limit", 0, INT32_MAX, &request.limit, err) &&
           ledger_read(&ledger, call->store, &call->portal->settings, &query, err) &&
           (call->reply = report_compose(&ledger, call->store, &request, err));
}

static bool spend_alerts(struct call *call, struct error *err)
{
    int month = 0;
    json_t *rows =
        spend_month(call, call_parameter(call, "month"), &month, err)
            ? alerts_find(call->store, &call->portal->settings, month, spend_scope(call), err)
            : NULL;
    return rows && (call->reply = json_pack("{so}", "rows", rows));
}

/* Importing bills, and undoing that. */

static bool imports_list(struct call *call, struct error *err)
{
    json_t *rows = store_list_imports(call->store, NULL, err);
    return rows && (call->reply = json_pack("{so}", "rows", rows));
}

static bool imports_show(struct call *call, struct error *err)
{
    struct import import;
    AUTO_JSON json_t *rows = store_find_import(call->store, call->path_key, &import, err)
                                 ? store_list_imports(call->store, import.id, err)
                                 : NULL;
    return (call->reply = json_incref(json_array_get(rows, 0))) != NULL;
}

static bool imports_open(struct call *call, struct error *err)
{
    const json_t *files = call_texts(call, "files", REQUIRED, PAGE_MAX_ROWS, err);
    AUTO_FREE char *id = files ? importer_open(call->store, &call->actor, files,
                                               json_flag(call->body, "dry_run"), err)
                               : NULL;
    return id && (call->reply = json_pack("{ss}", "id", id));
}

static bool imports_stage(struct call *call, struct error *err)
{
    call->reply = json_object();
    return importer_stage(call->store, call->path_key, call->body, err);
}

static bool imports_close(struct call *call, struct error *err)
{
    call->reply = json_object();
    return importer_close(call->store, call->path_key, call->body, err);
}

static bool take_step(struct call *call,
                      json_t *(*step)(struct store *, const struct change *, struct error *),
                      struct error *err)
{
    const struct change change = {&call->actor, call->path_key,
                                  .reason =
                                      call_text(call, "reason", OPTIONAL, REASON_MAX_BYTES, err)};
    call->reply = change.reason ? step(call->store, &change, err) : NULL;
    call->keep_changes = err->code == ERROR_CONFLICT;
    if (!json_flag(call->reply, "done"))
        return call->reply != NULL;
    call->follow_up = &spend_review_job;
    return true;
}

static bool imports_settle(struct call *call, struct error *err)
{
    return take_step(call, importer_settle, err);
}

static bool imports_undo(struct call *call, struct error *err)
{
    return take_step(call, importer_undo, err);
}

/* An agent's report of what its owner's model calls have cost. */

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

#define IMPORT(step) WRITES_ONCE, step, .permit = PERMIT_IMPORT_SPEND

const struct route spend_routes[] = {
    {GET, "/v1/spend", READS, spend_report, .resource = &spend_resources[BY_USER], .bulky = true,
     TAKES("month", "by", "user", "team", "project", "model", "outside", "q", "sort", "offset",
           "limit", "daily")},
    {GET, "/v1/spend/alerts", READS, spend_alerts, .resource = &spend_alerts_resource,
     .bulky = true, TAKES("month")},
    {GET, "/v1/spend/imports", READS, imports_list, .resource = &spend_imports_resource},
    {GET, "/v1/spend/imports/{id}", READS, imports_show, .resource = &spend_imports_resource},
    {POST, "/v1/spend/imports", IMPORT(imports_open)},
    {POST, "/v1/spend/imports/{id}/pieces", IMPORT(imports_stage)},
    {POST, "/v1/spend/imports/{id}/close", IMPORT(imports_close)},
    {POST, "/v1/spend/imports/{id}/settle", IMPORT(imports_settle)},
    {POST, "/v1/spend/imports/{id}/undo", IMPORT(imports_undo)},
    {0},
};
