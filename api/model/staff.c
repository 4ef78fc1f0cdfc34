/* Staff certificates, and the roles that they carry. */
#include "api/model/staff.h"

#include "api/model/descriptor.h"
#include "api/model/role.h"
#include "base/text.h"

#include <stddef.h>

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

const char *const staff_source_names[] = {"request", "sign_in", "card", NULL};

#define ADMIN (1U << ROLE_ADMIN)
#define SECURITY (1U << ROLE_SECURITY)
#define HELPDESK (1U << ROLE_HELPDESK)
#define MANAGER (1U << ROLE_MANAGER)
#define AUDITOR (1U << ROLE_AUDITOR)

const char *const role_names[] = {"admin", "security", "helpdesk", "manager", "auditor", NULL};

static const struct {
    const char *action;
    struct roles roles;
} permits[] = {
    [PERMIT_READ_DEVICES] = {"see devices", {ADMIN | SECURITY | HELPDESK | AUDITOR}},
    [PERMIT_READ_USERS] = {"see users", {ADMIN | SECURITY | HELPDESK | MANAGER | AUDITOR}},
    [PERMIT_READ_ALL_TEAMS] = {"see every team", {ADMIN | SECURITY | HELPDESK | AUDITOR}},
    [PERMIT_READ_ADMINS] = {"see admins", {ADMIN | SECURITY | AUDITOR}},
    [PERMIT_READ_AUDIT] = {"read the audit log", {ADMIN | SECURITY | AUDITOR}},
    [PERMIT_VERIFY_AUDIT] = {"verify or export the audit log", {ADMIN | AUDITOR}},
    [PERMIT_IMPORT_USERS] = {"import users", {ADMIN}},
    [PERMIT_REVOKE] = {"revoke", {ADMIN | SECURITY}},
    [PERMIT_HOLD] = {"hold or release a device", {ADMIN | SECURITY | HELPDESK}},
    [PERMIT_RELEASE_ANY] = {"release someone else's hold", {ADMIN | SECURITY}},
    [PERMIT_ADD_USER] = {"add a user", {ADMIN | HELPDESK}},
    [PERMIT_CHANGE_USER] = {"change a user", {ADMIN}},
    [PERMIT_SUSPEND] = {"suspend or restore a user", {ADMIN | SECURITY}},
    [PERMIT_OFFBOARD] = {"offboard a user", {ADMIN}},
    [PERMIT_INVITE] = {"invite", {ADMIN | SECURITY | HELPDESK}},
    [PERMIT_INVITE_ANY] = {"invite someone who has had a device", {ADMIN | SECURITY}},
    [PERMIT_READ_ENROLLMENTS] = {"see enrollments", {ADMIN | SECURITY | HELPDESK | AUDITOR}},
    [PERMIT_APPROVE] = {"approve an enrollment", {ADMIN | SECURITY}},
    [PERMIT_ADD_ADMIN] = {"add an admin", {ADMIN}},
    [PERMIT_READ_VMS] = {"see VMs and sessions", {ADMIN | SECURITY | HELPDESK | AUDITOR}},
    [PERMIT_ADD_VM] = {"add a VM", {ADMIN}},
    [PERMIT_START_VM] = {"start a VM", {ADMIN | SECURITY | HELPDESK}},
    [PERMIT_STOP_VM] = {"stop a VM", {ADMIN | SECURITY}},
    [PERMIT_SET_EGRESS] = {"set egress", {ADMIN | SECURITY}},
    [PERMIT_SHAPE_VM] = {"set a sandbox's limits or folders", {ADMIN}},
    [PERMIT_END_SESSION] = {"end a session", {ADMIN | SECURITY}},
    [PERMIT_READ_SPEND] = {"see spend", {ADMIN | MANAGER | AUDITOR}},
    [PERMIT_READ_ALL_SPEND] = {"see every team's spend", {ADMIN | AUDITOR}},
    [PERMIT_IMPORT_SPEND] = {"import a bill or undo an import", {ADMIN}},
    [PERMIT_SET_BUDGET] = {"set a budget", {ADMIN | MANAGER}},
    [PERMIT_SET_ANY_BUDGET] = {"set another team's budget", {ADMIN}},
    [PERMIT_PROVISION] = {"provision in Google Cloud, or check it", {ADMIN}},
    [PERMIT_IMPORT_CALLS] = {"import model calls", {ADMIN}},
    [PERMIT_PROVE_RECOVERY_KEY] = {"prove that they hold the recovery key", {ADMIN | SECURITY}},
    [PERMIT_ROTATE] = {"rotate the authorities", {ADMIN}},
};

bool roles_include(struct roles roles, enum role role)
{
    return roles.bits & (1U << role);
}

bool roles_permit(struct roles roles, enum permit permit)
{
    return permit == PERMIT_NONE || (roles.bits & permits[permit].roles.bits);
}

static char *roles_text(struct roles roles, const char *separator)
{
    struct buf text = {0};
    for (enum role role = 0; role < ROLE_COUNT; role++)
        if (roles_include(roles, role))
            buf_join(&text, separator, role_names[role]);
    return buf_take(&text);
}

bool roles_require(struct roles roles, enum permit permit, struct error *err)
{
    if (roles_permit(roles, permit))
        return true;
    AUTO_FREE char *held = roles_text(roles, ", ");
    AUTO_FREE char *needed = roles_text(permits[permit].roles, " or ");
    error_set(err, ERROR_ROLE, "your role (%s) may not %s", held, permits[permit].action);
    return advise(err, "Ask someone with the role %s.", needed);
}

bool roles_from_json(const json_t *names, struct roles *roles, struct error *err)
{
    *roles = (struct roles){0};
    bool all_known = true;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        enum role role = 0;
        while (role < ROLE_COUNT && !text_equal(name, role_names[role]))
            role++;
        if (role < ROLE_COUNT) {
            roles->bits |= 1U << role;
            continue;
        }
        AUTO_FREE char *known = roles_text((struct roles){~0U}, ", ");
        error_set(err, ERROR_USAGE, "\"%s\" is not a role", name ? name : "");
        all_known = advise(err, "The roles are: %s.", known);
    }
    return all_known;
}

json_t *roles_to_json(struct roles roles)
{
    json_t *names = json_array();
    for (enum role role = 0; role < ROLE_COUNT; role++)
        if (roles_include(roles, role))
            json_array_append_new(names, json_string(role_names[role]));
    return names;
}
