/* The one request that a revoked VM may still make: its report that everything there has ended. */
#include "base/text.h"
#include "portal/dispatch/call.h"
#include "portal/vms/reports.h"
#include "portal/vms/store.h"

/* A revoked VM may still say what happened there, but it can no longer add to anyone's spend. */
static json_t *without_usage(const json_t *reports)
{
    json_t *kept = json_array();
    for (size_t i = 0; i < json_array_size(reports); i++) {
        json_t *report = json_array_get(reports, i);
        if (!text_equal(json_text(report, "type"), "usage"))
            json_array_append(kept, report);
    }
    return kept;
}

static bool agent_final_report(struct call *call, struct error *err)
{
    if (call->holder.status == STATUS_ACTIVE) {
        error_set(err, ERROR_CONFLICT, "%s has not been revoked", call->holder.name);
        return advise(err, "A VM that is in service reports with /v1/agent/sync.");
    }
    bool is_awaited = false;
    if (!store_awaits_final_report(call->store, &call->holder, &is_awaited, err))
        return false;
    call->reply = json_pack("{sb}", "changed", is_awaited);
    AUTO_JSON json_t *reports = without_usage(json_object_get(call->body, "reports"));
    return !is_awaited || (reports_take(call, reports, err) &&
                           store_note_final_report(call->store, &call->holder,
                                                   report_amount(call->body, "spooled"), err));
}

const struct route final_report_routes[] = {
    {POST, "/v1/agent/final-report", WRITES, agent_final_report, FOR_VM, .takes_revoked = true,
     .locks_out = true},
    {0},
};
