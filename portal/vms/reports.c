/* What an agent reports in a sync: sessions, cuts, refusals, visits and usage. */
#include "portal/vms/reports.h"

#include "api/model/egress.h"
#include "base/text.h"
#include "portal/devices/receipts.h"
#include "portal/devices/store.h"
#include "portal/sessions/store.h"
#include "portal/spend/routes.h"
#include "portal/vms/sandbox_store.h"
#include "portal/vms/set_aside.h"
#include "portal/vms/store.h"

enum {
    MOST_REPORTS = 200,
    LONGEST_TEXT = 300, /* in a report: a host and its port */
};

typedef bool report_handler(struct call *call, const struct holder *device, const json_t *report,
                            struct error *err);

int64_t report_amount(const json_t *report, const char *key)
{
    return GREATER(json_number(report, key), 0);
}

static bool take_session(struct call *call, const struct holder *device, const json_t *report,
                         struct error *err)
{
    const struct session_report session = {
        .id = json_text(report, "id"),
        .address = json_text(report, "address"),
        .certificate = json_text(report, "certificate"),
        .started = json_time(report, "started"),
        .ended = json_time(report, "ended"),
        .bytes_in = report_amount(report, "bytes_in"),
        .bytes_out = report_amount(report, "bytes_out"),
        .end_reason = json_text(report, "end_reason"),
    };
    return !text_starts_with(session.id, "ses_") ||
           store_report_session(call->store, &call->holder, device, &session,
                                call->portal->settings.outflow_alert_mb * 1000000, err);
}

static bool take_cut(struct call *call, const struct holder *device, const json_t *report,
                     struct error *err)
{
    const struct cut_report cut = {
        report_amount(report, "cuts"), report_amount(report, "sessions"),
        report_amount(report, "processes"),
        json_object_get(report, "others") ? report_amount(report, "others") : -1};
    return store_confirm_cut(call->store, &call->holder, device, &cut, err);
}

static bool take_refusal(struct call *call, const struct holder *device, const json_t *report,
                         struct error *err)
{
    const struct actor person = {device->email, .address = json_text(report, "address")};
    const char *why =
        device->status == STATUS_ACTIVE ? "not admitted yet" : holder_status_name(device->status);
    const int64_t time = LESSER(json_time(report, "time"), store_now(call->store));
    return store_note_refused_device(call->store, device->id, person.address, time, err) &&
           store_record_ssh(call->store, &person, EVENT_SESSION_REFUSED, &call->holder, device,
                            json_pack("{ssso}", "reason", why, "last_try", json_from_time(time)),
                            err);
}

static bool take_visit(struct call *call, const json_t *report, struct error *err)
{
    const struct host_report visit = {json_text(report, "host"),
                                      json_flag(report, "refused") ? json_text(report, "reason")
                                                                   : NULL,
                                      LESSER(report_amount(report, "count"), INT32_MAX),
                                      LESSER(json_time(report, "time"), store_now(call->store))};
    AUTO_ERROR struct error no_host = {0};
    if (*visit.host == '*' ||
        (*visit.host && !egress_host_parse(visit.host, &(struct endpoint){0}, &no_host)))
        return true;
    return store_note_host(call->store, &call->holder, &visit, err);
}

static bool take_set_aside(struct call *call, const json_t *report, struct error *err)
{
    const json_t *ids = json_object_get(report, "homes");
    return store_note_set_aside(call->store, &call->holder, ids,
                                call->portal->settings.set_aside_retention, err);
}

static bool is_modest(json_t *report)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (report, key, value)
        if (json_string_length(value) > LONGEST_TEXT)
            return false;
    return true;
}

/* A VM speaks only of itself and its owner's devices. A report that cannot be used is still
 * acknowledged, or it would block every report behind it, confirmations of cuts included. */
static bool take_report(struct call *call, json_t *report, struct error *err)
{
    static const struct {
        const char *type;
        report_handler *of_device;
        bool (*of_vm)(struct call *call, const json_t *report, struct error *err);
    } kinds[] = {
        {"session", .of_device = take_session}, {"cut", .of_device = take_cut},
        {"refused", .of_device = take_refusal}, {"egress", .of_vm = take_visit},
        {"usage", .of_vm = usage_take_report},  {"set_aside", .of_vm = take_set_aside},
    };

    bool is_new = false;
    if (!store_take_report(call->store, &call->holder, json_number(report, "seq"), &is_new, err))
        return false;
    size_t i = 0;
    while (i < COUNT(kinds) && !text_equal(kinds[i].type, json_text(report, "type")))
        i++;
    if (!is_new || i == COUNT(kinds) || !is_modest(report))
        return true;
    if (kinds[i].of_vm)
        return kinds[i].of_vm(call, report, err);
    AUTO_HOLDER struct holder device = {0};
    return store_find_holder(call->store, HOLDER_DEVICE, json_text(report, "device"), &device,
                             err) &&
           (!text_equal(device.email, call->holder.email) ||
            kinds[i].of_device(call, &device, report, err));
}

bool reports_take(struct call *call, const json_t *reports, struct error *err)
{
    if (json_array_size(reports) > MOST_REPORTS) {
        error_set(err, ERROR_USAGE, "there are more than %d reports", MOST_REPORTS);
        return advise(err, "Send them in several requests.");
    }
    for (size_t i = 0; i < json_array_size(reports); i++)
        if (!take_report(call, json_array_get(reports, i), err))
            return false;
    return true;
}
