/* The receipt of a revoke or hold: what is certain, VM by VM, and what is not. It is meant to be
 * pasted into a ticket, so its times are UTC and it stands on its own. */
#include "api/model/gap.h"
#include "base/text.h"
#include "tui/devices/devices.h"
#include "tui/staff/staff.h"

#include <inttypes.h>

static bool has_status(const json_t *row, const char *status)
{
    return text_equal(json_text(row, "status"), status);
}

static bool is_settled(const json_t *line)
{
    return has_status(line, "confirmed") || has_status(line, "stopped");
}

/* The records that make up one receipt: the device, and then the same laptop's other records that
 * are blocked and have the same owner. The caller owns the list. */
static json_t *records_of(const json_t *device)
{
    json_t *records = json_pack("[O]", device);
    size_t i = 0;
    json_t *other = NULL;
    json_array_foreach (json_object_get(device, "other_records"), i, other)
        if (json_time(other, "blocked_at") &&
            text_equal(json_text(other, "user"), json_text(device, "user")))
            json_array_append(records, other);
    return records;
}

/* Every item of that member of those records. The caller owns the list. */
static json_t *gather(const json_t *device, const char *member)
{
    AUTO_JSON json_t *records = records_of(device);
    json_t *items = json_array();
    for (size_t i = 0; i < json_array_size(records); i++)
        json_array_extend(items, json_object_get(json_array_get(records, i), member));
    return items;
}

static bool is_over(const json_t *device)
{
    AUTO_JSON json_t *lines = gather(device, "receipt");
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (has_status(json_array_get(lines, i), "waiting"))
            return false;
    return true;
}

/* The caller frees the result. */
static char *words_for_line(const json_t *line)
{
    const char *locked_by = json_text(line, "locked_by");
    const int64_t sessions = json_number(line, "sessions");
    const int64_t processes = json_number(line, "processes");
    if (has_status(line, "confirmed"))
        return xasprintf("✓ confirmed in %" PRId64 " ms: %" PRId64 " session%s ended, %" PRId64
                         " process%s killed",
                         json_number(line, "milliseconds"), sessions, text_plural(sessions),
                         processes, processes == 1 ? "" : "es");
    if (has_status(line, "stopped"))
        return xstrdup(json_number(line, "milliseconds")
                           ? "✓ stopped: it has since reported that everything there has ended"
                           : "✓ stopped: nothing was running");
    if (has_status(line, "waiting"))
        return *locked_by ? xasprintf("◌ waiting: locked by %s at the latest", locked_by)
                          : xstrdup("◌ waiting for it to confirm");
    const char *revoked = json_flag(line, "out_of_service")
                              ? " The VM is revoked, and has not reported that it has stopped."
                              : "";
    if (has_status(line, "unreachable"))
        return xasprintf("✗ unreachable: locked by %s, so nothing passes. Programs there run on "
                         "until it is back in contact.%s",
                         locked_by, revoked);
    return xasprintf("✗ unbounded: unreachable, and no time is known by which it locks. Sessions "
                     "may still be open: shut the VM down at its host.%s",
                     revoked);
}

/* The lines of another record continue that record's fact, so they carry the VM's name inside. */
static void describe_lines(struct sheet *sheet, const json_t *record, bool is_other_record)
{
    size_t i = 0;
    const json_t *line = NULL;
    json_array_foreach (json_object_get(record, "receipt"), i, line) {
        AUTO_FREE char *words = words_for_line(line);
        const enum tone tone = is_settled(line)              ? TONE_GOOD
                               : has_status(line, "waiting") ? TONE_WARN
                                                             : TONE_BAD;
        if (is_other_record)
            sheet_fact(sheet, "", tone, "%s %s", json_text(line, "vm"), words);
        else
            sheet_fact(sheet, json_text(line, "vm"), tone, "%s", words);
    }
}

const char *record_age(const json_t *other, const json_t *device)
{
    const bool is_newer = json_time(other, "enrolled") > json_time(device, "enrolled") ||
                          text_equal(json_text(other, "replaces"), json_text(device, "id"));
    return is_newer ? "Newer record" : "Older record";
}

static void describe_other_record(struct sheet *sheet, const json_t *other, const json_t *device)
{
    const char *label = record_age(other, device);
    const char *id = json_text(other, "id");
    const bool same_owner = text_equal(json_text(other, "user"), json_text(device, "user"));
    if (!json_time(other, "blocked_at")) {
        sheet_fact(sheet, label, TONE_WARN,
                   "⚠ not blocked: %s of %s. If it is the same laptop: devices %s %s",
                   json_text(other, "name"), json_text(other, "user"),
                   has_status(device, "held") ? "hold" : "revoke", id);
        return;
    }
    sheet_fact(sheet, label, TONE_GOOD, "✓ %s%s: %s, %s", json_text(other, "status"),
               has_status(other, json_text(device, "status")) ? " too" : "",
               json_text(other, same_owner ? "name" : "user"), id);
    if (same_owner)
        describe_lines(sheet, other, true);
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
    describe_lines(sheet, device, false);
    if (json_array_size(lines) == 0 && json_time(device, "blocked_at"))
        sheet_fact(sheet, "VMs", TONE_PLAIN,
                   "none in service; a revoked VM is not checked once it has stopped, or if this "
                   "laptop cannot have used it");
    const json_t *others = json_object_get(device, "other_records");
    for (size_t i = 0; i < json_array_size(others) && json_time(device, "blocked_at"); i++)
        describe_other_record(sheet, json_array_get(others, i), device);
    describe_attempt(sheet, device);
}

/* A VM's own line says that it has not confirmed, and one sentence covers the files on all VMs. */
static void describe_gaps(struct sheet *sheet, const json_t *devices)
{
    AUTO_JSON json_t *said = json_object();
    bool has_files = false;
    for (size_t i = 0; i < json_array_size(devices); i++) {
        AUTO_JSON json_t *gaps = gather(json_array_get(devices, i), "not_known");
        size_t j = 0;
        const json_t *gap = NULL;
        json_array_foreach (gaps, j, gap) {
            const enum gap_kind kind = gap_kind_of(gap);
            const char *reason = json_text(gap, "reason");
            has_files |= kind == GAP_FILES;
            if (kind == GAP_FILES || kind == GAP_VM_UNCONFIRMED || json_object_get(said, reason))
                continue;
            sheet_fact(sheet, json_object_size(said) ? "" : "Not known", TONE_WARN, "%s", reason);
            json_object_set_new(said, reason, json_true());
        }
    }
    if (has_files)
        sheet_fact(sheet, json_object_size(said) ? "" : "Not known", TONE_PLAIN,
                   "Which files it changed or read. Not checked, but kept.");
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
    describe_gaps(sheet, devices);
    if (json_array_size(vms))
        sheet_fact(sheet, "To be sure", TONE_PLAIN, "Stop the sandbox too: vms stop %s",
                   one ? buf_text(&names) : "VM...");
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
    AUTO_JSON json_t *offered = json_object();
    json_array_foreach (devices, i, device) {
        describe_device_receipt(sheet, device);
        add_new(admins, json_object_get(device, "admins"));
        all_blocked &= json_time(device, "blocked_at") != 0;
        size_t j = 0;
        json_t *line = NULL;
        AUTO_JSON json_t *lines = gather(device, "receipt");
        json_array_foreach (lines, j, line) {
            const bool is_new = !json_object_get(offered, json_text(line, "vm_id"));
            json_object_set_new(offered, json_text(line, "vm_id"), json_true());
            if (is_new && !has_status(line, "stopped") && !json_flag(line, "out_of_service"))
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
    static const char *const members[] = {"receipt", "admins", "other_records", "not_known"};
    size_t lines = 0;
    for (size_t i = 0; i < json_array_size(devices); i++)
        for (size_t m = 0; m < COUNT(members); m++)
            lines += json_array_size(json_object_get(json_array_get(devices, i), members[m]));
    if (lines)
        report_in_full(devices, now, final, outcome, sheet, err);
}

/* The portal ends the wait, when the lease runs out. */
const struct status_poll receipt_of_change = {"/v1/devices/receipts", "ids", INT64_MAX, is_over,
                                              .report = report_if_more_to_say};
static const struct status_poll receipt_asked_for = {"/v1/devices/receipts", "ids", INT64_MAX,
                                                     is_over, .report = report_in_full};

static void on_receipts(struct invocation *invocation, json_t *reply)
{
    poll_status(invocation, &receipt_asked_for, json_object_get(reply, "rows"));
}

static void run_devices_receipt(struct invocation *invocation)
{
    AUTO_JSON json_t *body = json_pack("{so}", "ids", target_names(invocation));
    invocation_send(invocation, (struct api_request){receipt_asked_for.path, .body = body},
                    on_receipts);
}

const struct command devices_receipt_command = {
    "devices receipt",   "DEVICE...", "show what each VM did about a revoke or hold",
    run_devices_receipt, TAKES_MANY,  .resource = &devices_resource};
