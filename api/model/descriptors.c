/* The fields of every resource. */
#include "api/model/egress.h"
#include "api/model/enrollment.h"
#include "api/model/resource.h"
#include "api/model/staff.h"
#include "api/model/user.h"

#define SORTS FIELD_SORTS
#define FILTERS FIELD_FILTERS
#define FINDS (FIELD_FILTERS | FIELD_SEARCHED)
#define BRIEF FIELD_BRIEF
#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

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

static const struct field enrollment_fields[] = {
    {"reference", "Reference", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"started", "Started", FIELD_TIME, .traits = FILTERS | SORTS | BRIEF},
    {"user", "Person", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF, .alias = "owner"},
    {"name", "Laptop", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"model", "Model", FIELD_TEXT, .traits = FINDS},
    {"os", "System", FIELD_TEXT, .traits = FINDS},
    {"serial", "Serial", FIELD_TEXT, .traits = FINDS},
    {"address", "Address", FIELD_TEXT, .traits = FINDS},
    {"method", "Method", FIELD_CHOICE, .traits = FILTERS, .choices = enrollment_method_names},
    {"step", "Step", FIELD_CHOICE, .traits = FILTERS | BRIEF, .choices = enrollment_step_names},
    {"status", "Status", FIELD_CHOICE, .traits = FILTERS | BRIEF,
     .choices = enrollment_status_names},
    {"reason", "Reason", FIELD_TEXT, .traits = FILTERS | BRIEF},
    {"expires", "Time limit", FIELD_TIME, .traits = FILTERS | FIELD_AHEAD},
    {"approved_by", "Approved by", FIELD_TEXT, .traits = FILTERS, .alias = "by"},
    {"clock_skew", "Clock ahead (s)", FIELD_NUMBER, .traits = FILTERS, .alias = "skew"},
    {"old_device", "Had the key of", FIELD_TEXT, .traits = FINDS},
    {"device", "Device", FIELD_TEXT, .traits = FINDS, .id_prefix = "dev_"},
};

const struct resource enrollments_resource = {
    .name = "enrollments",
    .singular = "enrollment",
    .key = "reference",
    .default_sort = "-started",
    .permit = PERMIT_READ_ENROLLMENTS,
    .fields = enrollment_fields,
    .field_count = COUNT(enrollment_fields),
};

static const struct field user_fields[] = {
    {"email", "Email", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF},
    {"name", "Name", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF},
    {"team", "Team", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF},
    {"project", "Project", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"added", "Added", FIELD_TIME, .traits = FILTERS | SORTS},
    {"status", "Status", FIELD_CHOICE, .traits = FILTERS | SORTS | BRIEF,
     .choices = user_status_names},
    {"blocked_at", "Blocked", FIELD_TIME, .traits = FILTERS, .alias = "blocked"},
    {"blocked_by", "Blocked by", FIELD_TEXT, .traits = FILTERS, .alias = "by"},
};

const struct resource users_resource = {
    .name = "users",
    .singular = "user",
    .key = "email",
    .named_by = "email",
    .default_sort = "email",
    .permit = PERMIT_READ_USERS,
    .fields = user_fields,
    .field_count = COUNT(user_fields),
};

static const struct field admin_fields[] = {
    {"id", "Id", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"email", "Email", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF},
    {"roles", "Roles", FIELD_JSON, .traits = FINDS | BRIEF, .alias = "role"},
    {"teams", "Teams", FIELD_JSON, .traits = FINDS | BRIEF, .alias = "team"},
    {"status", "Status", FIELD_CHOICE, .traits = FILTERS | BRIEF,
     .choices = CHOICES("active", "pending", "expired", "revoked")},
    {"cert_expires", "Certificate ends", FIELD_TIME,
     .traits = FILTERS | SORTS | BRIEF | FIELD_AHEAD, .alias = "cert"},
    {"added", "Added", FIELD_TIME, .traits = FILTERS | SORTS},
    {"added_by", "Added by", FIELD_TEXT, .traits = FILTERS, .alias = "by"},
    {"source", "Source", FIELD_CHOICE, .traits = FILTERS, .choices = staff_source_names},
    {"fingerprint", "Card", FIELD_TEXT, .traits = FILTERS},
};

const struct resource admins_resource = {
    .name = "admins",
    .singular = "admin",
    .key = "id",
    .named_by = "id or email",
    .default_sort = "email",
    .permit = PERMIT_READ_ADMINS,
    .fields = admin_fields,
    .field_count = COUNT(admin_fields),
};

static const struct field vm_fields[] = {
    {"id", "Id", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"name", "Name", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF},
    {"user", "Owner", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF, .alias = "owner"},
    {"address", "Address", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"kind", "Kind", FIELD_CHOICE, .traits = FILTERS | BRIEF,
     .choices = CHOICES("container", "vm")},
    {"account", "Account", FIELD_TEXT, .traits = FILTERS},
    {"status", "Status", FIELD_CHOICE, .traits = FILTERS | SORTS | BRIEF,
     .choices = CHOICES("pending", "active", "expired", "revoked")},
    {"wanted", "Wanted", FIELD_CHOICE, .traits = FILTERS | SORTS | BRIEF,
     .choices = CHOICES("running", "stopped")},
    {"actual", "Actual", FIELD_CHOICE, .traits = FILTERS | SORTS | BRIEF,
     .choices = CHOICES("running", "stopped", "failed", "unknown")},
    {"detail", "Because", FIELD_TEXT, .traits = FILTERS},
    {"sessions", "Open sessions", FIELD_NUMBER, .traits = FILTERS, .alias = "ssh"},
    {"last_seen", "Agent last seen", FIELD_TIME, .traits = FILTERS | SORTS, .alias = "seen"},
    {"cert_expires", "Certificate ends", FIELD_TIME, .traits = FILTERS | SORTS | FIELD_AHEAD,
     .alias = "cert"},
    {"added", "Added", FIELD_TIME, .traits = FILTERS | SORTS},
    {"difference", "Not as wanted", FIELD_TEXT, .traits = FILTERS},
    {"stop", "Stop", FIELD_CHOICE, .traits = FILTERS, .choices = CHOICES("owner", "idle", "staff")},
    {"stopped_by", "Stopped by", FIELD_TEXT, .traits = FILTERS},
    {"stop_reason", "Stopped because", FIELD_TEXT, .traits = FILTERS},
    {"home", "Home", FIELD_CHOICE, .traits = FILTERS, .choices = CHOICES("lasting", "ephemeral")},
    {"set_aside", "Homes set aside", FIELD_JSON, .traits = 0},
    {"egress", "Egress", FIELD_CHOICE, .traits = FILTERS | SORTS | BRIEF,
     .choices = egress_level_names},
    {"egress_source", "Egress is", FIELD_CHOICE, .traits = FILTERS,
     .choices = CHOICES("default", "own")},
    {"egress_hosts", "Named hosts", FIELD_JSON, .traits = 0},
    {"limits", "Own limits", FIELD_JSON, .traits = 0},
    {"folders", "Folders", FIELD_JSON, .traits = 0},
    {"policy", "Policy", FIELD_CHOICE, .traits = FILTERS, .choices = CHOICES("applied", "pending")},
    {"in_force", "In force", FIELD_JSON, .traits = 0},
    {"started", "Started", FIELD_TIME, .traits = FILTERS | SORTS, .alias = "up"},
    {"cpu_percent", "CPU (%)", FIELD_NUMBER, .traits = FILTERS | SORTS, .alias = "cpu"},
    {"memory_bytes", "Memory", FIELD_NUMBER, .traits = FILTERS | SORTS, .alias = "memory"},
    {"disk_bytes", "Disk", FIELD_NUMBER, .traits = FILTERS | SORTS, .alias = "disk"},
    {"disk_state", "Disk is", FIELD_CHOICE, .traits = FILTERS,
     .choices = CHOICES("ok", "over_limit", "host_full", "unknown")},
    {"machine", "Machine", FIELD_TEXT, .traits = FINDS},
    {"machine_status", "Machine is", FIELD_TEXT, .traits = FILTERS},
    {"machine_error", "Machine's error", FIELD_TEXT, .traits = FILTERS},
    {"who_can_start", "Who can start it", FIELD_CHOICE, .traits = FILTERS,
     .choices = CHOICES("owner", "helpdesk", "security")},
};

const struct resource vms_resource = {
    .name = "vms",
    .singular = "vm",
    .key = "id",
    .named_by = "id or name",
    .default_sort = "name",
    .permit = PERMIT_READ_VMS,
    .fields = vm_fields,
    .field_count = COUNT(vm_fields),
};

static const struct field host_fields[] = {
    {"id", "Id", FIELD_TEXT, .traits = FILTERS},
    {"host", "Host", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF},
    {"vm", "VM", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF},
    {"vm_id", "VM id", FIELD_TEXT, .traits = FINDS, .id_prefix = "vm_"},
    {"user", "Owner", FIELD_TEXT, .traits = FINDS, .alias = "owner"},
    {"status", "Latest", FIELD_CHOICE, .traits = FILTERS | SORTS | BRIEF,
     .choices = CHOICES("reached", "refused")},
    {"reached", "Reached", FIELD_NUMBER, .traits = FILTERS | SORTS | BRIEF},
    {"refused", "Refused", FIELD_NUMBER, .traits = FILTERS | SORTS | BRIEF},
    {"last_seen", "Last tried", FIELD_TIME, .traits = FILTERS | SORTS | BRIEF, .alias = "seen"},
    {"reason", "Reason", FIELD_TEXT, .traits = FILTERS | BRIEF},
};

const struct resource hosts_resource = {
    .name = "hosts",
    .singular = "host",
    .key = "id",
    .default_sort = "-last_seen",
    .permit = PERMIT_READ_VMS,
    .fields = host_fields,
    .field_count = COUNT(host_fields),
};

static const struct field session_fields[] = {
    {"id", "Id", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"user", "Person", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF},
    {"device_name", "Laptop", FIELD_TEXT, .traits = FINDS | BRIEF, .alias = "laptop"},
    {"device", "Device", FIELD_TEXT, .traits = FINDS, .id_prefix = "dev_"},
    {"vm", "VM", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF},
    {"vm_id", "VM id", FIELD_TEXT, .traits = FINDS, .id_prefix = "vm_"},
    {"address", "Address", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"status", "Status", FIELD_CHOICE, .traits = FILTERS | SORTS | BRIEF,
     .choices = CHOICES("open", "ending", "closed", "unknown")},
    {"started", "Started", FIELD_TIME, .traits = FILTERS | SORTS | BRIEF},
    {"ended", "Ended", FIELD_TIME, .traits = FILTERS},
    {"end_reason", "Ended because", FIELD_TEXT, .traits = FILTERS, .alias = "reason"},
    {"bytes_in", "Bytes to the VM", FIELD_NUMBER, .traits = FILTERS | SORTS | BRIEF, .alias = "in"},
    {"bytes_out", "Bytes to the laptop", FIELD_NUMBER, .traits = FILTERS | SORTS | BRIEF,
     .alias = "out"},
    {"certificate", "SSH certificate", FIELD_TEXT, .traits = FINDS},
};

const struct resource sessions_resource = {
    .name = "sessions",
    .singular = "session",
    .key = "id",
    .named_by = "id",
    .default_sort = "-started",
    .permit = PERMIT_READ_VMS,
    .fields = session_fields,
    .field_count = COUNT(session_fields),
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

static const struct field event_fields[] = {
    {"seq", "Seq", FIELD_NUMBER, .traits = FILTERS | SORTS | BRIEF},
    {"time", "Time", FIELD_TIME, .traits = FILTERS | BRIEF},
    {"type", "Type", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"actor", "Actor", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"target", "Target", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"outcome", "Outcome", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"user", "About", FIELD_TEXT, .traits = FINDS},
    {"device", "Device", FIELD_TEXT, .traits = FINDS, .id_prefix = "dev_"},
    {"address", "Address", FIELD_TEXT, .traits = FINDS},
    {"detail", "Detail", FIELD_JSON, .traits = FIELD_SEARCHED | BRIEF},
    {"hash", "Hash", FIELD_TEXT, .traits = 0},
};

const struct resource events_resource = {
    .name = "events",
    .singular = "event",
    .key = "seq",
    .default_sort = "seq",
    .permit = PERMIT_READ_AUDIT,
    .word_match = MATCH_WORD_START,
    .fields = event_fields,
    .field_count = COUNT(event_fields),
};

static const struct field match_fields[] = {
    {"kind", "Kind", FIELD_TEXT, .traits = BRIEF},
    {"name", "Name", FIELD_TEXT, .traits = BRIEF},
    {"user", "Person", FIELD_TEXT, .traits = BRIEF},
    {"status", "Status", FIELD_TEXT, .traits = BRIEF},
    {"detail", "Detail", FIELD_TEXT, .traits = BRIEF},
    {"id", "Id", FIELD_TEXT, .traits = BRIEF},
};

const struct resource matches_resource = {
    .name = "search",
    .singular = "match",
    .key = "id",
    .fields = match_fields,
    .field_count = COUNT(match_fields),
    .spans = (const struct resource *const[]){&devices_resource, &users_resource, &vms_resource,
                                              &admins_resource, &enrollments_resource,
                                              &sessions_resource, NULL},
};

static const struct field concern_fields[] = {
    {"name", "Name", FIELD_TEXT, .traits = 0},
    {"title", "Title", FIELD_TEXT, .traits = 0},
    {"urgency", "Urgency", FIELD_CHOICE, .choices = CHOICES("alarm", "warning", "total")},
    {"count", "Count", FIELD_NUMBER, .traits = 0},
    {"resource", "Resource", FIELD_TEXT, .traits = 0},
    {"filter", "Filter", FIELD_TEXT, .traits = 0},
    {"examples", "Examples", FIELD_JSON, .traits = 0},
    {"trend", "Trend", FIELD_JSON, .traits = 0},
    {"not_known", "Not known", FIELD_TEXT, .traits = 0},
};

const struct resource concerns_resource = {
    .name = "overview",
    .singular = "concern",
    .key = "name",
    .fields = concern_fields,
    .field_count = COUNT(concern_fields),
};

static const struct field source_fields[] = {
    {"name", "Name", FIELD_CHOICE,
     .choices = CHOICES("provisioning", "compute", "billing", "logs")},
    {"title", "Title", FIELD_TEXT, .traits = 0},
    {"last_success", "Last success", FIELD_TIME, .traits = 0},
    {"error", "Error", FIELD_TEXT, .traits = 0},
};

const struct resource sources_resource = {
    .name = "sources",
    .singular = "source",
    .key = "name",
    .permit = PERMIT_READ_VMS,
    .fields = source_fields,
    .field_count = COUNT(source_fields),
};
