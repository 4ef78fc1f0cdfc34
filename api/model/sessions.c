/* SSH sessions. */
#include "api/model/descriptor.h"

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
