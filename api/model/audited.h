/* The rows that `audit verify` compares with the audit log, as GET /v1/audit/rows sends them. */
#pragma once

#include <stddef.h>

enum audited_kind {
    AUDITED_DEVICES,
    AUDITED_USERS,
    AUDITED_ADMINS,
    AUDITED_VMS,
    AUDITED_KIND_COUNT,
};

enum {
    AUDITED_MOST_FIELDS = 9
};

struct audited {
    const char *name;       /* of the resource: "devices" */
    const char *one, *many; /* for people: "laptop", "laptops" */

    /* The members of a row besides its `id`, ended by NULL. Each is text, and the first is
     * "status". A list is sent as compact JSON text. */
    const char *fields[AUDITED_MOST_FIELDS + 1];
};

extern const struct audited audited_kinds[AUDITED_KIND_COUNT];

/* The `egress` of a VM that follows the portal's setting, which the log does not record. */
#define AUDITED_DEFAULT_EGRESS "default"
