/* The fields of the resources that a rotation of the authorities is followed by. */
#include "api/model/resource.h"

#define SHOWN (FIELD_FILTERS | FIELD_SORTS | FIELD_BRIEF)

static const char *const standings[] = {"current", "outgoing", "retired", NULL};

static const struct field authority_fields[] = {
    {"generation", "Generation", FIELD_NUMBER, .traits = 0},
    {"status", "Status", FIELD_CHOICE, .choices = standings},
    {"fingerprint", "Fingerprint", FIELD_TEXT, .traits = 0},
    {"issuer", "Signed by", FIELD_TEXT, .traits = 0},
    {"expires", "Ends", FIELD_TIME, .traits = FIELD_AHEAD},
    {"certificate", "Certificate", FIELD_TEXT, .traits = 0},
};

const struct resource authorities_resource = {
    .name = "authorities",
    .singular = "authority",
    .key = "fingerprint",
    .permit = PERMIT_READ_ADMINS,
    .fields = authority_fields,
    .field_count = COUNT(authority_fields),
};

static const char *const kinds[] = {"laptop", "vm", "staff", NULL};
static const char *const statuses[] = {"active", "expired", "held", NULL};

static const struct field straggler_fields[] = {
    {"id", "Id", FIELD_TEXT, .traits = FIELD_FILTERS | FIELD_SEARCHED},
    {"kind", "Kind", FIELD_CHOICE, .traits = SHOWN, .choices = kinds},
    {"name", "Name", FIELD_TEXT, .traits = SHOWN | FIELD_SEARCHED},
    {"user", "Owner", FIELD_TEXT, .traits = SHOWN | FIELD_SEARCHED, .alias = "owner"},
    {"status", "Status", FIELD_CHOICE, .traits = SHOWN, .choices = statuses},
    {"last_seen", "Last seen", FIELD_TIME, .traits = SHOWN, .alias = "seen"},
    {"cert_expires", "Certificate ends", FIELD_TIME,
     .traits = FIELD_FILTERS | FIELD_SORTS | FIELD_AHEAD, .alias = "cert"},
};

const struct resource stragglers_resource = {
    .name = "stragglers",
    .singular = "straggler",
    .key = "id",
    .default_sort = "user",
    .permit = PERMIT_READ_ADMINS,
    .fields = straggler_fields,
    .field_count = COUNT(straggler_fields),
};
