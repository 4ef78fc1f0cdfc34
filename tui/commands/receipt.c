#include "tui/commands/receipt.h"

#include "base/text.h"
#include "tui/commands/handlers.h"

#include <inttypes.h>

static bool has_status(const json_t *row, const char *status)
{
    return text_equal(json_text(row, "status"), status);
}

static bool is_settled(const json_t *line)
{
    return has_status(line, "confirmed") || has_status(line, "stopped");
}

static bool is_over(const json_t *device)
{
    const json_t *lines = json_object_get(device, "receipt");
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (has_status(json_array_get(lines, i), "waiting"))
            return false;
    return true;
}

static void describe_line(struct sheet *sheet, const char *label, const json_t *line)
{
    const char *locked_by = json_text(line, "locked_by");
    const int64_t sessions = json_number(line, "sessions");
    const int64_t processes = json_number(line, "processes");
    if (has_status(line, "confirmed"))
        sheet_fact(sheet, label, TONE_GOOD,
                   "✓ confirmed in %" PRId64 " ms: %" PRId64 " session%s ended, %" PRId64
                   " process%s killed",
                   json_number(line, "milliseconds"), sessions, text_plural(sessions), processes,
                   processes == 1 ? "" : "es");
    else if (has_status(line, "stopped"))
        sheet_fact(sheet, label, TONE_GOOD, "✓ stopped: nothing was running");
    else if (has_status(line, "waiting") && *locked_by)
        sheet_fact(sheet, label, TONE_WARN, "◌ waiting: locked by %s at the latest", locked_by);
    else if (has_status(line, "waiting"))
        sheet_fact(sheet, label, TONE_WARN, "◌ waiting for it to confirm");
    else if (has_status(line, "unreachable"))
        sheet_fact(sheet, label, TONE_BAD,
                   "✗ unreachable: locked by %s, so nothing passes. Programs there run on until "
                   "it is back in contact.",
                   locked_by);
    else
        sheet_fact(sheet, label, TONE_BAD,
                   "✗ unbounded: unreachable, and the lease is off. Sessions may still be open: "
                   "shut the VM down at its host.");
}

static void describe_portal(struct sheet *sheet, const json_t *device)
{
    const char *reason = json_text(device, "reason");
    if (!json_time(device, "blocked_at")) {
        sheet_fact(sheet, "Portal", TONE_WARN, "not blocked: this laptop is %s",
                   json_text(device, "status"));
        return;
    }
    sheet_fact(sheet, has_status(device, "held") ? "Held" : "Revoked", TONE_PLAIN, "%s by %s%s%s",
               json_text(device, "blocked_at"), json_text(device, "blocked_by"),
               *reason ? ": " : "", reason);
    sheet_fact(sheet, "Portal", TONE_GOOD, "✓ blocked: every certificate is refused");
}

static void describe_device_receipt(struct sheet *sheet, const json_t *device)
{
    const json_t *lines = json_object_get(device, "receipt");
    const char *serial = json_text(device, "serial");
    sheet_gap(sheet);
    sheet_fact(sheet, "Laptop", TONE_STRONG, "%s%s%s, %s", json_text(device, "name"),
               *serial ? ", " : "", serial, json_text(device, "id"));
    sheet_fact(sheet, "Owner", TONE_PLAIN, "%s", json_text(device, "user"));
    describe_portal(sheet, device);
    for (size_t i = 0; i < json_array_size(lines); i++)
        describe_line(sheet, json_text(json_array_get(lines, i), "vm"), json_array_get(lines, i));
    if (json_array_size(lines) == 0 && json_time(device, "blocked_at"))
        sheet_fact(sheet, "VMs", TONE_PLAIN, "none in service; a revoked VM is not checked");
    describe_attempt(sheet, device);
}

static void describe_next_steps(struct sheet *sheet, const json_t *devices, const json_t *vms,
                                const json_t *admins)
{
    const bool one = json_array_size(devices) == 1;
    AUTO_BUF struct buf names = {0};
    for (size_t i = 0; i < json_array_size(vms) && one; i++)
        buf_join(&names, " ", json_text(json_array_get(vms, i), "name"));
    sheet_gap(sheet);
    AUTO_FREE char *command = command_to_revoke(admins);
    if (json_array_size(admins))
        sheet_fact(sheet, "Still works", TONE_WARN,
                   "The owner's staff certificate. If its key is on the laptop: %s", command);
    if (json_array_size(vms)) {
        sheet_fact(sheet, "Not checked", TONE_PLAIN,
                   "Files that the laptop changed or read; they are kept.");
        sheet_fact(sheet, "To be sure", TONE_PLAIN, "Stop the sandbox too: vms stop %s",
                   one ? buf_text(&names) : "VM...");
    }
}

static void describe_way_back(struct sheet *sheet, const json_t *devices)
{
    const json_t *device = json_array_get(devices, 0);
    const bool one = json_array_size(devices) == 1;
    if (has_status(device, "held"))
        sheet_fact(sheet, "Wrong laptop?", TONE_PLAIN, "Lift the hold: devices release %s",
                   one ? json_text(device, "id") : "DEVICE");
    else if (has_status(device, "revoked"))
        sheet_fact(sheet, "Wrong laptop?", TONE_PLAIN,
                   "Revoke the right one first. Then let this one enroll again: users invite %s",
                   one ? json_text(device, "user") : "EMAIL");
}

static void add_new(json_t *rows, const json_t *more)
{
    for (size_t i = 0; i < json_array_size(more); i++) {
        size_t at = 0;
        while (at < json_array_size(rows) &&
               !json_equal(json_array_get(rows, at), json_array_get(more, i)))
            at++;
        if (at == json_array_size(rows))
            json_array_append(rows, json_array_get(more, i));
    }
}

static void report_in_full(const json_t *devices, UNUSED int64_t now, bool final,
                           struct outcome *outcome, struct sheet *sheet, struct error *err)
{
    AUTO_STRLIST struct strlist unconfirmed = {0};
    json_t *vms = json_array();
    json_t *admins = json_array();
    outcome->offers = json_pack("{sososo}", "vms stop", vms, "admins revoke", admins,
                                "devices timeline", json_copy((json_t *)devices));
    size_t i = 0;
    json_t *device = NULL;
    bool all_blocked = true;
    json_array_foreach (devices, i, device) {
        describe_device_receipt(sheet, device);
        add_new(admins, json_object_get(device, "admins"));
        all_blocked &= json_time(device, "blocked_at") != 0;
        size_t j = 0;
        json_t *line = NULL;
        json_array_foreach (json_object_get(device, "receipt"), j, line) {
            if (!has_status(line, "stopped"))
                json_array_append_new(vms, json_pack("{ssss}", "id", json_text(line, "vm_id"),
                                                     "name", json_text(line, "vm")));
            if (!is_settled(line) && !strlist_has(&unconfirmed, json_text(line, "vm")))
                strlist_add(&unconfirmed, json_text(line, "vm"));
        }
    }
    describe_next_steps(sheet, devices, vms, admins);
    if (outcome->resource == &devices_resource)
        describe_way_back(sheet, devices);
    outcome->sheet = sheet;
    outcome->title = "Receipt";
    if (!final || unconfirmed.count == 0)
        return;
    AUTO_FREE char *names = strlist_join(&unconfirmed, ", ");
    error_set(err, ERROR_UNCONFIRMED, "%s%.200s has not confirmed",
              all_blocked ? "blocked at the portal, but " : "", names);
    error_set_next(
        err, "The VM cuts the laptop when it is back in contact. See 'devices receipt %s'.",
        json_array_size(devices) == 1 ? json_text(json_array_get(devices, 0), "id") : "DEVICE");
}

static void report_if_more_to_say(const json_t *devices, int64_t now, bool final,
                                  struct outcome *outcome, struct sheet *sheet, struct error *err)
{
    size_t lines = 0;
    for (size_t i = 0; i < json_array_size(devices); i++)
        lines += json_array_size(json_object_get(json_array_get(devices, i), "receipt")) +
                 json_array_size(json_object_get(json_array_get(devices, i), "admins"));
    if (lines)
        report_in_full(devices, now, final, outcome, sheet, err);
}

/* The portal ends the wait, when the lease runs out. */
const struct aftermath receipt_of_change = {"/v1/devices/receipts", "ids", INT64_MAX, is_over,
                                            .report = report_if_more_to_say};
static const struct aftermath receipt_asked_for = {"/v1/devices/receipts", "ids", INT64_MAX,
                                                   is_over, .report = report_in_full};

static void on_receipts(struct invocation *invocation, json_t *reply)
{
    watch_aftermath(invocation, &receipt_asked_for, json_object_get(reply, "rows"));
}

void run_devices_receipt(struct invocation *invocation)
{
    AUTO_JSON json_t *body = json_pack("{so}", "ids", target_names(invocation));
    invocation_send(invocation, (struct api_request){receipt_asked_for.path, .body = body},
                    on_receipts);
}
