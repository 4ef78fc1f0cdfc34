/* Showing, revoking, holding and releasing laptops. */
#include "base/clock.h"
#include "base/text.h"
#include "tui/command/rows.h"
#include "tui/devices/devices.h"

static const struct option_spec option_alone = {
    "alone", .help = "only this record, and not the same laptop's older or newer ones"};

static void describe_exposure(struct sheet *sheet, const json_t *found, int64_t now)
{
    const json_t *vms = json_object_get(found, "vms");
    const json_t *sessions = json_object_get(found, "sessions");
    for (size_t i = 0; i < json_array_size(vms); i++) {
        const json_t *vm = json_array_get(vms, i);
        const json_t *latest = NULL;
        int64_t open = 0;
        for (size_t j = 0; j < json_array_size(sessions); j++) {
            const json_t *session = json_array_get(sessions, j);
            if (!text_equal(json_text(session, "vm_id"), json_text(vm, "id")))
                continue;
            open++;
            if (json_time(session, "started") >= json_time(latest, "started"))
                latest = session;
        }
        const char *label = i ? "" : "Will cut";
        const bool silent =
            text_equal(json_text(vm, "actual"), "unknown") && json_time(vm, "last_seen");
        if (latest)
            sheet_fact(sheet, label, TONE_WARN, "%s: %lld open session%s, %sfor %s from %s%s",
                       json_text(vm, "name"), (long long)open, text_plural(open),
                       open > 1 ? "the latest " : "",
                       clock_span_short(now - json_time(latest, "started")).text,
                       json_text(latest, "address"), silent ? "; the VM is silent" : "");
        else
            sheet_fact(sheet, label, TONE_PLAIN,
                       "%s: no open session, but any program that it left%s", json_text(vm, "name"),
                       silent ? "; the VM is silent" : "");
    }
}

static bool goes_with(const json_t *device, const char *id)
{
    size_t i = 0;
    const json_t *record = NULL;
    json_array_foreach (json_object_get(device, "other_records"), i, record)
        if (text_equal(json_text(record, "id"), id))
            return json_flag(record, "goes_with_it");
    return false;
}

static void describe_others(struct sheet *sheet, const json_t *found, int64_t now)
{
    AUTO_JSON json_t *others = json_array();
    size_t at = 0;
    json_t *other = NULL;
    json_array_foreach (json_object_get(found, "others"), at, other)
        if (!goes_with(json_array_get(json_object_get(found, "rows"), 0), json_text(other, "id")))
            json_array_append(others, other);
    sheet_gap(sheet);
    sheet_text(sheet, TONE_QUIET,
               !found ? "Looking for its sessions and the owner's other laptops…"
               : json_array_size(others) ? "The owner's other laptops, which stay as they are:"
                                         : "The owner has no other laptop.");
    for (size_t i = 0; i < json_array_size(others); i++)
        describe_device_in_a_line(sheet, json_array_get(others, i), now);
    if (json_flag(found, "more_others"))
        sheet_text(sheet, TONE_QUIET, "These were seen last. The owner may have more.");
}

static void describe_staff_certificates(struct sheet *sheet, const json_t *found,
                                        UNUSED int64_t now)
{
    const json_t *admins = json_object_get(found, "admins");
    AUTO_FREE char *roles = json_display(json_object_get(json_array_get(admins, 0), "roles"));
    if (json_array_size(admins))
        sheet_text(sheet, TONE_WARN,
                   "⚠ The owner also holds a staff certificate (%s), which this does not "
                   "stop. The receipt offers to revoke it.",
                   roles);
}

static void describe_other_records(struct sheet *sheet, const json_t *found, int64_t now)
{
    AUTO_SHEET struct sheet records = {0};
    size_t i = 0;
    const json_t *device = NULL;
    json_array_foreach (json_object_get(found, "rows"), i, device) {
        size_t j = 0;
        const json_t *record = NULL;
        json_array_foreach (json_object_get(device, "other_records"), j, record)
            if (json_flag(record, "goes_with_it") &&
                !text_equal(json_text(record, "status"), "revoked"))
                describe_device_in_a_line(&records, record, now);
    }
    if (records.count)
        sheet_text(sheet, TONE_WARN,
                   "⚠ The same laptop enrolled more than once. Unless you gave --alone, this also "
                   "blocks:");
    sheet_append(sheet, &records);
}

static void describe_found(struct sheet *sheet, const json_t *found, int64_t now)
{
    describe_other_records(sheet, found, now);
    describe_staff_certificates(sheet, found, now);
}

static void describe_block(struct sheet *sheet, const json_t *row, const json_t *found, int64_t now)
{
    describe_device_briefly(sheet, row, now);
    describe_exposure(sheet, found, now);
    describe_others(sheet, found, now);
}

static void describe_release(struct sheet *sheet, const json_t *row, const json_t *found,
                             int64_t now)
{
    describe_device_briefly(sheet, row, now);
    describe_others(sheet, found, now);
}

/* A release also lifts the hold on records that were held with the device, and no other. */
static void say_other_records(struct invocation *invocation, json_t *rows)
{
    AUTO_BUF struct buf summary = {0};
    buf_add(&summary, invocation->summary);
    size_t i = 0;
    const json_t *device = NULL;
    json_array_foreach (rows, i, device) {
        size_t j = 0;
        const json_t *record = NULL;
        json_array_foreach (json_object_get(device, "other_records"), j, record)
            buf_printf(&summary, " %s %s is %s.", record_age(record, device),
                       json_text(record, "id"), json_text(record, "status"));
    }
    invocation_succeed(invocation,
                       &(struct outcome){&devices_resource, rows, .summary = buf_text(&summary)});
}

static const struct change device_revoking = {
    .verb = "revoke",
    .noun = "laptop",
    .name_field = "name",
    .title = "Revoke",
    .doing = "Revoking",
    .done = "Revoked",
    .unchanged = "Already revoked:",
    .tone = TONE_BAD,
    .default_reason = "lost",
    .effect = "Certificates are refused, SSH sessions and their programs are ended, and open "
              "invites are cancelled. Revoking is permanent; a hold is not.",
    .describe_one = describe_block,
    .describe_in_a_line = describe_device_with_owner,
    .describe_found = describe_found,
    .passed_switch = &option_alone,
    .poll = &receipt_of_change,
};

static const struct change device_holding = {
    .verb = "hold",
    .noun = "laptop",
    .name_field = "name",
    .title = "Hold",
    .doing = "Holding",
    .done = "Held",
    .takes_all = true,
    .unchanged = "Already blocked:",
    .tone = TONE_WARN,
    .default_reason = "",
    .effect = "Certificates are refused until the hold is released. SSH sessions and their "
              "programs are ended, and open invites are cancelled.",
    .describe_one = describe_block,
    .describe_in_a_line = describe_device_with_owner,
    .describe_found = describe_found,
    .passed_switch = &option_alone,
    .poll = &receipt_of_change,
};

static const struct change device_releasing = {
    .verb = "release",
    .noun = "laptop",
    .name_field = "name",
    .title = "Release",
    .doing = "Releasing",
    .done = "Released",
    .unchanged = "Was not on hold:",
    .tone = TONE_ACCENT,
    .default_reason = "",
    .effect = "Access returns at once. Be sure of who has the laptop.",
    .describe_one = describe_release,
    .then = say_other_records,
    .describe_in_a_line = describe_device_with_owner,
};

const struct command *const device_commands[] = {
    COMMAND("devices list", "[FILTER]", "list laptops", LIST_OF(devices_resource)),
    COMMAND("devices show", "DEVICE", "show a laptop, named by id, name or serial", run_show_named,
            TAKES_ONE, .resource = &devices_resource),
    COMMAND("devices revoke", "DEVICE...", "block laptops for good, and cut their sessions",
            run_change, TAKES_MANY, &devices_resource, PERMIT_REVOKE,
            COMMAND_CHANGES | COMMAND_ASKS,
            OPTIONS(&option_reason, &option_yes, &option_owner, &option_alone),
            .change = &device_revoking),
    COMMAND("devices hold", "DEVICE...", "the same, until they are released", run_change,
            TAKES_MANY, &devices_resource, PERMIT_HOLD, COMMAND_CHANGES | COMMAND_ASKS,
            OPTIONS(&option_reason, &option_yes, &option_owner, &option_alone),
            .change = &device_holding),
    COMMAND("devices release", "DEVICE...", "lift a hold", run_change, TAKES_MANY,
            &devices_resource, PERMIT_HOLD, COMMAND_CHANGES, OPTIONS(&option_reason, &option_yes),
            .change = &device_releasing),
    &devices_receipt_command,
    &devices_timeline_command,
    NULL,
};
