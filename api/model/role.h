/* Roles and what each permits. The portal enforces this; the console only reads it. */
#pragma once

#include "base/error.h"
#include "base/json.h"

enum permit {
    PERMIT_NONE,
    PERMIT_READ_DEVICES,
    PERMIT_READ_USERS,
    PERMIT_READ_ALL_TEAMS, /* without it, only the holder's own teams are seen */
    PERMIT_READ_ADMINS,
    PERMIT_READ_AUDIT,
    PERMIT_VERIFY_AUDIT, /* and export it */
    PERMIT_IMPORT_USERS,
    PERMIT_REVOKE,
    PERMIT_HOLD, /* and release one's own hold */
    PERMIT_RELEASE_ANY,
    PERMIT_ADD_USER,
    PERMIT_CHANGE_USER,
    PERMIT_SUSPEND, /* and restore */
    PERMIT_OFFBOARD,
    PERMIT_INVITE, /* someone who never had a device */
    PERMIT_INVITE_ANY,
    PERMIT_READ_ENROLLMENTS,
    PERMIT_APPROVE,
    PERMIT_ADD_ADMIN,
    PERMIT_READ_VMS, /* and sessions */
    PERMIT_ADD_VM,
    PERMIT_START_VM,
    PERMIT_STOP_VM,
    PERMIT_SET_EGRESS,
    PERMIT_SHAPE_VM, /* its limits and folders */
    PERMIT_END_SESSION,
    PERMIT_READ_SPEND,
    PERMIT_READ_ALL_SPEND, /* without it, only that of the holder's own teams */
    PERMIT_IMPORT_SPEND,
    PERMIT_SET_BUDGET, /* in the holder's own teams */
    PERMIT_SET_ANY_BUDGET,
    PERMIT_PROVISION,
    PERMIT_IMPORT_CALLS,
    PERMIT_ROTATE,
    PERMIT_PROVE_RECOVERY_KEY,
};

enum role {
    ROLE_ADMIN,
    ROLE_SECURITY,
    ROLE_HELPDESK,
    ROLE_MANAGER,
    ROLE_AUDITOR,
    ROLE_COUNT,
};

/* A set of roles: bit `1 << role` for each. */
struct roles {
    unsigned bits;
};

/* Indexed by role, ended by NULL. */
extern const char *const role_names[];

bool roles_include(struct roles roles, enum role role);
bool roles_permit(struct roles roles, enum permit permit);

/* As roles_permit, with an error that names the roles that would do. */
bool roles_require(struct roles roles, enum permit permit, struct error *err);

/* Reads a list of names. Unknown ones are an error, but the known ones are still set. */
bool roles_from_json(const json_t *names, struct roles *roles, struct error *err);
json_t *roles_to_json(struct roles roles);
