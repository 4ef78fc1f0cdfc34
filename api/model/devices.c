/* Laptops, and the receipt of a revocation. */
#include "api/model/descriptor.h"
#include "api/model/gap.h"
#include "base/text.h"

#include <stdarg.h>

static const struct field device_fields[] = {
    {"id", "Id", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"name", "Name", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF},
    {"user", "Owner", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF, .alias = "owner"},
    {"user_name", "Person", FIELD_TEXT, .traits = FINDS, .alias = "person"},
    {"model", "Model", FIELD_TEXT, .traits = FINDS | SORTS},
    {"os", "System", FIELD_TEXT, .traits = FINDS},
    {"serial", "Serial", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF},
    {"status", "Status", FIELD_CHOICE, .traits = FILTERS | SORTS | BRIEF,
     .choices = CHOICES("active", "expired", "held", "revoked")},
    {"last_seen", "Last seen", FIELD_TIME, .traits = FILTERS | SORTS | BRIEF, .alias = "seen"},
    {"last_address", "Last address", FIELD_TEXT, .traits = FINDS, .alias = "address"},
    {"cert_expires", "Certificate ends", FIELD_TIME, .traits = FILTERS | SORTS | FIELD_AHEAD,
     .alias = "cert"},
    {"sessions", "Open sessions", FIELD_NUMBER, .traits = FILTERS, .alias = "ssh"},
    {"refused_at", "Tried again", FIELD_TIME, .traits = FILTERS, .alias = "tried"},
    {"refused_address", "Tried from", FIELD_TEXT, .traits = FILTERS},
    {"enrolled", "Enrolled", FIELD_TIME, .traits = FILTERS | SORTS},
    {"signed_in", "Signed in", FIELD_TIME, .traits = FILTERS},
    {"clock_skew", "Clock ahead (s)", FIELD_NUMBER, .traits = FILTERS, .alias = "skew"},
    {"replaces", "Older record", FIELD_TEXT, .traits = FINDS},
    {"replaced_by", "Newer record", FIELD_TEXT, .traits = FINDS},
    {"blocked_at", "Blocked", FIELD_TIME, .traits = FILTERS, .alias = "blocked"},
    {"blocked_by", "Blocked by", FIELD_TEXT, .traits = FILTERS, .alias = "by"},
    {"reason", "Reason", FIELD_TEXT, .traits = FILTERS},
    {"cut", "Cut", FIELD_CHOICE, .traits = FILTERS,
     .choices = CHOICES("none", "unconfirmed", "confirmed", "unknown")},
};

const struct resource devices_resource = {
    .name = "devices",
    .singular = "device",
    .key = "id",
    .named_by = "id, name or serial",
    .default_sort = "name",
    .permit = PERMIT_READ_DEVICES,
    .fields = device_fields,
    .field_count = COUNT(device_fields),
};

static const struct field receipt_fields[] = {
    {"vm", "VM", FIELD_TEXT, .traits = 0},
    {"vm_id", "VM id", FIELD_TEXT, .traits = 0},
    {"status", "Status", FIELD_CHOICE,
     .choices = CHOICES("waiting", "confirmed", "stopped", "unreachable", "unbounded")},
    {"sessions", "Sessions ended", FIELD_NUMBER, .traits = 0},
    {"processes", "Processes killed", FIELD_NUMBER, .traits = 0},
    {"milliseconds", "Milliseconds", FIELD_NUMBER, .traits = 0},
    {"started", "Ordered", FIELD_TIME, .traits = 0},
    {"locked_by", "Locked by", FIELD_TIME, .traits = 0},
};

const struct resource receipts_resource = {
    .name = "receipts",
    .singular = "receipt",
    .permit = PERMIT_READ_DEVICES,
    .fields = receipt_fields,
    .field_count = COUNT(receipt_fields),
};

static const char *const kind_names[GAP_KINDS] = {
    [GAP_VM_UNCONFIRMED] = "vm_unconfirmed",
    [GAP_OTHER_LAPTOPS] = "other_laptops",
    [GAP_FILES] = "files",
    [GAP_LOST_PERIOD] = "lost_period",
    [GAP_SOURCE_NOT_SET_UP] = "source_not_set_up",
    [GAP_SOURCE_FAILING] = "source_failing",
    [GAP_SOURCE_BEHIND] = "source_behind",
    [GAP_VM_OUT_OF_CONTACT] = "vm_out_of_contact",
    [GAP_REPORTS_SPOOLED] = "reports_spooled",
    [GAP_EVENTS_ARCHIVED] = "events_archived",
    [GAP_SESSIONS_DELETED] = "sessions_deleted",
    [GAP_NOT_CHECKED] = "not_checked",
};

void gap_add(json_t *list, struct gap gap, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *reason = xvasprintf(format, arguments);
    va_end(arguments);
    json_array_append_new(
        list, json_pack("{sssosososo}", "kind", kind_names[gap.kind], "subject",
                        json_from_text(gap.subject), "since", json_from_time(gap.since), "until",
                        json_from_time(gap.until), "reason", json_from_text(reason)));
}

enum gap_kind gap_kind_of(const json_t *gap)
{
    enum gap_kind kind = 0;
    while (kind < GAP_KINDS && !text_equal(kind_names[kind], json_text(gap, "kind")))
        kind++;
    return kind;
}
