/* Reading spend. */
#include "portal/spend/routes.h"

#include "api/model/billing_day.h"
#include "api/model/charge.h"
#include "base/text.h"
#include "portal/spend/alerts.h"
#include "portal/spend/report.h"

#include <string.h>

/* Seeing every team's people, as security does, is not seeing their money. */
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

bool spend_report(struct call *call, struct error *err)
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

bool spend_alerts(struct call *call, struct error *err)
{
    int month = 0;
    json_t *rows =
        spend_month(call, call_parameter(call, "month"), &month, err)
            ? alerts_find(call->store, &call->portal->settings, month, spend_scope(call), err)
            : NULL;
    return rows && (call->reply = json_pack("{so}", "rows", rows));
}
