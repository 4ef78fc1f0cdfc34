/* What needs attention. Each line is a filter, so its count is that of the rows that it opens, and
 * a role gets just the lines whose rows it may see. */
#include "portal/backup/routes.h"
#include "api/model/billing_day.h"
#include "base/text.h"
#include "portal/dispatch/rows.h"
#include "portal/google/source_store.h"
#include "portal/overview/conditions.h"
#include "portal/query/list.h"
#include "portal/spend/state_store.h"

enum {
    TREND_DAYS = 14,
    EXAMPLES = 3,
};

enum urgency {
    ALARM,
    WARNING,
    TOTAL, /* nothing is wrong */
};

static const char *const urgency_names[] = {"alarm", "warning", "total"};

/* Sets *reason if a line's count would stay 0 whatever happened, because nothing feeds it. */
typedef bool gap_check(const struct call *call, const char **reason, struct error *err);

static bool outflow_gap(const struct call *call, const char **reason, UNUSED struct error *err)
{
    if (call->portal->settings.outflow_alert_mb == 0)
        *reason = "outflow_alert_mb is 0";
    return true;
}

static bool model_calls_gap(const struct call *call, const char **reason, struct error *err)
{
    AUTO_JSON json_t *sources = store_sources(call->store, &call->portal->settings.google, err);
    *reason = "google_logs is off";
    size_t i = 0;
    const json_t *source = NULL;
    json_array_foreach (sources, i, source)
        if (text_equal(json_text(source, "name"), "logs"))
            *reason = *json_text(source, "error")         ? "reading the logs fails"
                      : json_time(source, "last_success") ? NULL
                                                          : "the logs have not been read yet";
    return sources != NULL;
}

static bool residency_gap(const struct call *call, const char **reason, struct error *err)
{
    struct billed_month billed;
    if (!store_billed_month(call->store, billing_month(store_now(call->store)), &billed, err))
        return false;
    if (!billed.imported)
        *reason = "this month has no bill yet";
    return true;
}

static const struct {
    const char *line;
    gap_check *check;
} gaps[] = {
    {"outflow", outflow_gap},
    {"calls_outside", model_calls_gap},
    {"residency", residency_gap},
};

static const struct line {
    const char *name;
    const char *title;
    enum urgency urgency;
    const struct resource *resource;
    const char *filter;
    const char *example; /* optional: the field that names a few of its rows */
    /* Optional: the chart counts by this time the rows of `trend_filter`. */
    const char *trend_time;
    const char *trend_filter;
} lines[] = {
    {"unconfirmed", "Unconfirmed revocations", ALARM, &devices_resource, "cut:unconfirmed", "name",
     "blocked", "cut:unconfirmed"},
    {"tried_again", "Blocked laptops trying again, 24 h", ALARM, &devices_resource, "tried:<24h",
     "name", "tried", ""},
    {"rolled_back", "Portal's data rolled back, 7 days", ALARM, &events_resource,
     "type:=portal.rolled_back time:<7d", .example = "target"},
    {"outflow", "Large downloads from VMs, 24 h", ALARM, &events_resource,
     "type:=session.outflow time:<24h", "target", "time", "type:=session.outflow"},
    {"calls_outside", "Model calls out of region, 24 h", ALARM, &events_resource,
     "type:=model.called outside_allowed time:<24h", .example = "actor"},
    {"approvals", "Enrollments awaiting approval", WARNING, &enrollments_resource, "status:pending",
     .example = "user"},
    {"failed_enrollments", "Failed enrollments, 24 h", WARNING, &enrollments_resource,
     "status:failed,timed_out started:<24h", "name", "started", "status:failed,timed_out"},
    {"silent_vms", "Silent VMs", WARNING, &vms_resource,
     "status:active,expired wanted:running actual:unknown", "name", "seen",
     "status:active,expired wanted:running actual:unknown"},
    {"failed_vms", "VMs that failed to start", WARNING, &vms_resource, "actual:failed",
     .example = "name"},
    {"budgets", "Budget warnings, 7 days", WARNING, &events_resource,
     "type:=budget.warning,budget.spent time:<7d", "target", "time",
     "type:=budget.warning,budget.spent"},
    {"residency", "Models used outside, 30 days", WARNING, &events_resource,
     "type:=residency.flagged time:<30d", "target", "time", "type:=residency.flagged"},
    {"expiring_staff", "Staff certificates near expiry", WARNING, &admins_resource,
     "status:active cert:<14d", .example = "email"},

    {"stragglers", "Not yet on the new authority", WARNING, &stragglers_resource, "",
     .example = "name"},
    {"laptops", "Laptops in use", TOTAL, &devices_resource, "status:active", NULL, "enrolled", ""},
    {"held", "Laptops on hold", TOTAL, &devices_resource, "status:held", NULL, "blocked",
     "status:held"},
    {"sessions", "Open SSH sessions", TOTAL, &sessions_resource, "status:open", NULL, "started",
     ""},
    {"people", "People", TOTAL, &users_resource, "status:active", NULL, "added", "status:active"},
};

static bool add_examples(const struct call *call, const struct line *line, json_t *row,
                         struct error *err)
{
    const char *sort = line->resource == &events_resource ? "-seq" : NULL;
    AUTO_JSON json_t *rows = store_first_rows(call->store, rows_visible(call, line->resource),
                                              line->filter, sort, EXAMPLES, err);
    json_t *examples = json_object_get(row, "examples");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *name = json_object_get(json_array_get(rows, i), line->example);
        bool repeated = false;
        for (size_t j = 0; j < json_array_size(examples); j++)
            repeated |= json_equal(name, json_array_get(examples, j));
        if (!repeated)
            json_array_append(examples, name);
    }
    return rows != NULL;
}

static bool add_trend(const struct call *call, const struct line *line, json_t *row,
                      struct error *err)
{
    AUTO_FILTER struct filter filter = {0};
    struct selection selection = rows_visible(call, line->resource);
    selection.filter = &filter;
    return filter_parse(&filter, line->resource, line->trend_filter, store_now(call->store), err) &&
           json_object_set_new(row, "trend",
                               store_trend(call->store, &selection,
                                           resource_field(line->resource, line->trend_time),
                                           TREND_DAYS, err)) == 0;
}

static bool add_line(const struct call *call, const struct line *line, struct error *err)
{
    AUTO_FILTER struct filter filter = {0};
    struct selection selection = rows_visible(call, line->resource);
    selection.filter = &filter;
    int64_t count = 0;
    if (!filter_parse(&filter, line->resource, line->filter, store_now(call->store), err) ||
        !store_count(call->store, &selection, &count, err))
        return false;
    json_t *row =
        json_pack("{sssssssIsssss[]s[]}", "name", line->name, "title", line->title, "urgency",
                  urgency_names[line->urgency], "count", (json_int_t)count, "resource",
                  line->resource->name, "filter", line->filter, "examples", "trend");
    json_array_append_new(json_object_get(call->reply, "rows"), row);
    const char *gap = NULL;
    for (size_t i = 0; i < COUNT(gaps); i++)
        if (text_equal(gaps[i].line, line->name) && !gaps[i].check(call, &gap, err))
            return false;
    json_set_text(row, "not_known", gap ? gap : "");
    const bool charted = line->trend_time && text_equal(call_parameter(call, "trends"), "on");
    return (!count || !line->example || add_examples(call, line, row, err)) &&
           (!charted || add_trend(call, line, row, err));
}

static bool overview_show(struct call *call, struct error *err)
{
    call->reply = json_pack("{s[]so}", "rows", "conditions",
                            conditions_for_roles(call->portal, call->store, call->holder.roles));
    if (!restored_describe(call, err))
        return false;
    for (const struct line *line = lines; line < lines + COUNT(lines); line++)
        if (roles_permit(call->holder.roles, line->resource->permit) &&
            (line->resource != &stragglers_resource || keys_overlap(portal_keys(call->portal))) &&
            !add_line(call, line, err))
            return false;
    return !roles_permit(call->holder.roles, sources_resource.permit) ||
           json_object_set_new(call->reply, "sources",
                               store_sources(call->store, &call->portal->settings.google, err)) ==
               0;
}

const struct route overview_routes[] = {
    {GET, "/v1/overview", READS, overview_show, .resource = &concerns_resource, .costly = true,
     TAKES("trends")},
    {0},
};
