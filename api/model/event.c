#include "api/model/event.h"

#include "api/model/spend.h"
#include "base/text.h"

#define SPEND &spend_resources[BY_USER]
#define ATTEMPTS &enrollments_resource
#define SESSION_LISTS &sessions_resource, &devices_resource, &vms_resource

static const struct event_kind kinds[] = {
    [EVENT_UNKNOWN] = {"", "", EVENT_ROUTINE, {NULL}},
    [EVENT_PORTAL_CREATED] = {"portal.created", "ok", EVENT_ROUTINE, {NULL}},
    [EVENT_AUTHORITY_REQUESTED] = {"authority.requested", "ok", EVENT_WARNS, {NULL}},
    [EVENT_AUTHORITY_ROTATED] = {"authority.rotated", "ok", EVENT_ALARMS, {&stragglers_resource}},
    [EVENT_AUTHORITY_ADOPTED] = {"authority.adopted", "ok", EVENT_ROUTINE, {&stragglers_resource}},
    [EVENT_AUTHORITY_RETIRED] = {"authority.retired", "ok", EVENT_ALARMS, {&stragglers_resource}},
    [EVENT_AUTHORITY_REPLACED] = {"authority.replaced", "ok", EVENT_ALARMS, {&stragglers_resource}},
    [EVENT_BACKUP_MADE] = {"backup.made", "ok", EVENT_WARNS, {NULL}},
    [EVENT_RECOVERY_KEY_SET] = {"recovery_key.set", "ok", EVENT_ALARMS, {NULL}},
    [EVENT_RECOVERY_KEY_PROVED] = {"recovery_key.proved", "ok", EVENT_ROUTINE, {NULL}},
    [EVENT_PORTAL_RESTORED] = {"portal.restored", "ok", EVENT_ALARMS, {NULL}},
    [EVENT_PORTAL_ROLLED_BACK] = {"portal.rolled_back", "ok", EVENT_ALARMS, {SESSION_LISTS}},
    [EVENT_RESTORE_REPLAYED] = {"restore.replayed", "ok", EVENT_WARNS, {NULL}},
    [EVENT_RESTORE_ACCEPTED] = {"restore.risk_accepted", "ok", EVENT_ALARMS, {NULL}},
    [EVENT_AUDIT_ARCHIVED] = {"audit.archived", "ok", EVENT_WARNS, {NULL}},
    [EVENT_PORTAL_DISK_FULL] = {"portal.disk_full", "failed", EVENT_ALARMS, {NULL}},
    [EVENT_PORTAL_DISK_FREED] = {"portal.disk_freed", "ok", EVENT_ROUTINE, {NULL}},
    [EVENT_PORTAL_CLOCK_JUMPED] = {"portal.clock_jumped", "ok", EVENT_ALARMS, {NULL}},
    [EVENT_ADMIN_ADDED] = {"admin.added", "ok", EVENT_WARNS, {&admins_resource}},
    [EVENT_ADMIN_REVOKED] = {"admin.revoked", "ok", EVENT_ALARMS, {&admins_resource}},
    [EVENT_ADMIN_RECOVERED] = {"admin.recovered", "ok", EVENT_ALARMS, {&admins_resource}},
    [EVENT_ADMIN_SIGNED_IN] = {"admin.signed_in", "ok", EVENT_WARNS, {&admins_resource, ATTEMPTS}},
    [EVENT_ADMIN_RENEWED] = {"admin.renewed", "ok", EVENT_ROUTINE, {&admins_resource}},
    [EVENT_USER_ADDED] = {"user.added", "ok", EVENT_GRANTS, {&users_resource}},
    [EVENT_USER_CHANGED] = {"user.changed",
                            "ok",
                            EVENT_ROUTINE,
                            {&users_resource, &devices_resource}},
    [EVENT_USER_SUSPENDED] = {"user.suspended", "ok", EVENT_ALARMS, {&users_resource}},
    [EVENT_USER_RESTORED] = {"user.restored", "ok", EVENT_GRANTS, {&users_resource}},
    [EVENT_USER_OFFBOARDED] = {"user.offboarded", "ok", EVENT_ALARMS, {&users_resource}},
    [EVENT_USER_INVITED] = {"user.invited", "ok", EVENT_GRANTS, {NULL}},
    [EVENT_ENROLLMENT_STARTED] = {"enrollment.started", "ok", EVENT_ROUTINE, {ATTEMPTS}},
    [EVENT_ENROLLMENT_PENDING] = {"enrollment.pending", "ok", EVENT_WARNS, {ATTEMPTS}},
    [EVENT_ENROLLMENT_APPROVED] = {"enrollment.approved", "ok", EVENT_GRANTS, {ATTEMPTS}},
    [EVENT_ENROLLMENT_FAILED] = {"enrollment.failed", "failed", EVENT_WARNS, {ATTEMPTS}},
    [EVENT_DEVICE_ENROLLED] = {"device.enrolled",
                               "ok",
                               EVENT_GRANTS,
                               {&devices_resource, ATTEMPTS}},
    [EVENT_DEVICE_RENEWED] = {"device.renewed", "ok", EVENT_ROUTINE, {&devices_resource}},
    [EVENT_DEVICE_SEEN] = {"device.seen", "ok", EVENT_ROUTINE, {&devices_resource}},
    [EVENT_DEVICE_HELD] = {"device.held", "ok", EVENT_WARNS, {&devices_resource}},
    [EVENT_DEVICE_RELEASED] = {"device.released", "ok", EVENT_GRANTS, {&devices_resource}},
    [EVENT_DEVICE_REVOKED] = {"device.revoked", "ok", EVENT_ALARMS, {&devices_resource}},
    [EVENT_DEVICE_CUT] = {"device.cut", "ok", EVENT_WARNS, {&devices_resource}},
    [EVENT_VM_ADDED] = {"vm.added", "ok", EVENT_GRANTS, {&vms_resource}},
    [EVENT_VM_JOINED] = {"vm.joined", "ok", EVENT_GRANTS, {&vms_resource}},
    [EVENT_VM_RENEWED] = {"vm.renewed", "ok", EVENT_ROUTINE, {&vms_resource}},
    [EVENT_VM_START_WANTED] = {"vm.start_requested", "ok", EVENT_ROUTINE, {&vms_resource}},
    [EVENT_VM_STOP_WANTED] = {"vm.stop_requested", "ok", EVENT_WARNS, {&vms_resource}},
    [EVENT_VM_STARTED] = {"vm.started", "ok", EVENT_ROUTINE, {&vms_resource}},
    [EVENT_VM_STOPPED] = {"vm.stopped", "ok", EVENT_ROUTINE, {&vms_resource}},
    [EVENT_VM_FAILED] = {"vm.failed", "failed", EVENT_WARNS, {&vms_resource}},
    [EVENT_VM_REVOKED] = {"vm.revoked", "ok", EVENT_ALARMS, {&vms_resource, &sessions_resource}},
    [EVENT_VM_EGRESS_SET] = {"vm.egress_set", "ok", EVENT_WARNS, {&vms_resource}},
    [EVENT_VM_LIMITS_SET] = {"vm.limits_set", "ok", EVENT_ROUTINE, {&vms_resource}},
    [EVENT_VM_FOLDER_CONNECTED] = {"vm.connected", "ok", EVENT_GRANTS, {&vms_resource}},
    [EVENT_VM_FOLDER_DISCONNECTED] = {"vm.disconnected", "ok", EVENT_ROUTINE, {&vms_resource}},
    [EVENT_VM_HOME_SET_ASIDE] = {"vm.home_set_aside", "ok", EVENT_WARNS, {&vms_resource}},
    [EVENT_VM_DISCARD_WANTED] = {"vm.discard_requested", "ok", EVENT_WARNS, {&vms_resource}},
    [EVENT_VM_HOME_DISCARDED] = {"vm.home_discarded", "ok", EVENT_ROUTINE, {&vms_resource}},
    [EVENT_EGRESS_REFUSED] = {"egress.refused", "refused", EVENT_WARNS, {&hosts_resource}},
    [EVENT_SSH_ISSUED] = {"ssh.issued", "ok", EVENT_ROUTINE, {NULL}},
    [EVENT_SESSION_OPENED] = {"session.opened", "ok", EVENT_GRANTS, {SESSION_LISTS}},
    [EVENT_SESSION_CLOSED] = {"session.closed", "ok", EVENT_ROUTINE, {SESSION_LISTS}},
    [EVENT_SESSION_END_WANTED] = {"session.end_requested", "ok", EVENT_WARNS, {&sessions_resource}},
    [EVENT_SESSION_OUTFLOW] = {"session.outflow", "ok", EVENT_ALARMS, {&sessions_resource}},
    [EVENT_SESSION_REFUSED] = {"session.refused", "refused", EVENT_ALARMS, {&devices_resource}},
    [EVENT_EXPORT_MADE] = {"export.made", "ok", EVENT_WARNS, {NULL}},
    [EVENT_USERS_IMPORTED] = {"users.imported", "ok", EVENT_WARNS, {NULL}},
    [EVENT_SPEND_IMPORTED] = {"spend.imported", "ok", EVENT_ROUTINE, {SPEND}},
    [EVENT_SPEND_UNDONE] = {"spend.undone", "ok", EVENT_WARNS, {SPEND}},
    [EVENT_SPEND_SPIKE] = {"spend.spike", "ok", EVENT_WARNS, {SPEND}},
    [EVENT_BUDGET_SET] = {"budget.set", "ok", EVENT_ROUTINE, {SPEND}},
    [EVENT_BUDGET_REMOVED] = {"budget.removed", "ok", EVENT_ROUTINE, {SPEND}},
    [EVENT_BUDGET_WARNING] = {"budget.warning", "ok", EVENT_WARNS, {SPEND}},
    [EVENT_BUDGET_SPENT] = {"budget.spent", "ok", EVENT_WARNS, {SPEND}},
    [EVENT_BUDGET_BLOCKED] = {"budget.blocked", "ok", EVENT_WARNS, {SPEND}},
    [EVENT_BUDGET_UNBLOCKED] = {"budget.unblocked", "ok", EVENT_GRANTS, {SPEND}},
    [EVENT_RESIDENCY_FLAGGED] = {"residency.flagged", "ok", EVENT_ALARMS, {SPEND}},
    [EVENT_ACCESS_REFUSED] = {"access.refused", "refused", EVENT_ALARMS, {&devices_resource}},
    [EVENT_PROVISION_STARTED] = {"provision.started", "ok", EVENT_GRANTS, {NULL}},
    [EVENT_PROVISION_FINISHED] = {"provision.finished", "ok", EVENT_ROUTINE, {NULL}},
    [EVENT_PROVISION_FAILED] = {"provision.failed", "failed", EVENT_WARNS, {NULL}},
    [EVENT_VM_LINKED] = {"vm.linked", "ok", EVENT_ROUTINE, {&vms_resource}},
    [EVENT_MODEL_CALLED] = {"model.called", "ok", EVENT_ROUTINE, {NULL}},
};

const struct event_kind *event_kind(enum event_type type)
{
    return &kinds[type];
}

enum event_type event_type_named(const char *name)
{
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (text_equal(kinds[i].name, name))
            return (enum event_type)i;
    return EVENT_UNKNOWN;
}

bool event_comes_from_laptop(enum event_type type)
{
    static const enum event_type types[] = {EVENT_ENROLLMENT_STARTED, EVENT_DEVICE_ENROLLED,
                                            EVENT_DEVICE_RENEWED,     EVENT_DEVICE_SEEN,
                                            EVENT_SSH_ISSUED,         EVENT_SESSION_OPENED,
                                            EVENT_SESSION_CLOSED,     EVENT_SESSION_OUTFLOW,
                                            EVENT_SESSION_REFUSED,    EVENT_ACCESS_REFUSED};
    for (size_t i = 0; i < COUNT(types); i++)
        if (types[i] == type)
            return true;
    return false;
}

struct sha256_hex event_hash(const char *previous_hash, const char *stored_bytes)
{
    AUTO_BUF struct buf hashed = {0};
    buf_add(&hashed, previous_hash);
    buf_add(&hashed, stored_bytes);
    return sha256_hex(hashed.data, hashed.length);
}
