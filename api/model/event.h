/* The types of audit event, and the hash that chains them. */
#pragma once

#include "api/model/resource.h"
#include "base/crypto/secret.h"

enum event_type {
    EVENT_UNKNOWN, /* from a newer portal */
    EVENT_PORTAL_CREATED,
    EVENT_AUTHORITY_REQUESTED,
    EVENT_AUTHORITY_ROTATED,
    EVENT_AUTHORITY_ADOPTED,
    EVENT_AUTHORITY_RETIRED,
    EVENT_AUTHORITY_REPLACED,
    EVENT_BACKUP_MADE,
    EVENT_RECOVERY_KEY_SET,
    EVENT_RECOVERY_KEY_PROVED,
    EVENT_PORTAL_RESTORED,
    EVENT_PORTAL_ROLLED_BACK,
    EVENT_RESTORE_REPLAYED,
    EVENT_RESTORE_ACCEPTED,
    EVENT_AUDIT_ARCHIVED,
    EVENT_PORTAL_DISK_FULL,
    EVENT_PORTAL_DISK_FREED,
    EVENT_PORTAL_CLOCK_JUMPED,
    EVENT_ADMIN_ADDED,
    EVENT_ADMIN_REVOKED,
    EVENT_ADMIN_RECOVERED,
    EVENT_ADMIN_SIGNED_IN,
    EVENT_ADMIN_RENEWED,
    EVENT_USER_ADDED,
    EVENT_USER_CHANGED,
    EVENT_USER_SUSPENDED,
    EVENT_USER_RESTORED,
    EVENT_USER_OFFBOARDED,
    EVENT_USER_INVITED,
    EVENT_ENROLLMENT_STARTED,
    EVENT_ENROLLMENT_PENDING,
    EVENT_ENROLLMENT_APPROVED,
    EVENT_ENROLLMENT_FAILED,
    EVENT_DEVICE_ENROLLED,
    EVENT_DEVICE_RENEWED,
    EVENT_DEVICE_SEEN,
    EVENT_DEVICE_HELD,
    EVENT_DEVICE_RELEASED,
    EVENT_DEVICE_REVOKED,
    EVENT_DEVICE_CUT,
    EVENT_VM_ADDED,
    EVENT_VM_JOINED,
    EVENT_VM_RENEWED,
    EVENT_VM_START_WANTED,
    EVENT_VM_STOP_WANTED,
    EVENT_VM_STARTED,
    EVENT_VM_STOPPED,
    EVENT_VM_FAILED,
    EVENT_VM_REVOKED,
    EVENT_VM_EGRESS_SET,
    EVENT_VM_LIMITS_SET,
    EVENT_VM_FOLDER_CONNECTED,
    EVENT_VM_FOLDER_DISCONNECTED,
    EVENT_VM_HOME_SET_ASIDE,
    EVENT_VM_DISCARD_WANTED,
    EVENT_VM_HOME_DISCARDED,
    EVENT_EGRESS_REFUSED,
    EVENT_SSH_ISSUED,
    EVENT_SESSION_OPENED,
    EVENT_SESSION_CLOSED,
    EVENT_SESSION_END_WANTED,
    EVENT_SESSION_OUTFLOW,
    EVENT_SESSION_REFUSED,
    EVENT_SPEND_IMPORTED,
    EVENT_SPEND_UNDONE,
    EVENT_SPEND_SPIKE,
    EVENT_BUDGET_SET,
    EVENT_BUDGET_REMOVED,
    EVENT_BUDGET_WARNING,
    EVENT_BUDGET_SPENT,
    EVENT_BUDGET_BLOCKED,
    EVENT_BUDGET_UNBLOCKED,
    EVENT_RESIDENCY_FLAGGED,
    EVENT_ACCESS_REFUSED,
    EVENT_EXPORT_MADE,
    EVENT_USERS_IMPORTED,
    EVENT_PROVISION_STARTED,
    EVENT_PROVISION_FINISHED,
    EVENT_PROVISION_FAILED,
    EVENT_VM_LINKED,
    EVENT_MODEL_CALLED,
};

enum event_weight {
    EVENT_ROUTINE,
    EVENT_GRANTS, /* someone gains access */
    EVENT_WARNS,
    EVENT_ALARMS,
};

struct event_kind {
    const char *name;
    const char *outcome;
    enum event_weight weight;
    const struct resource *changes[4]; /* the lists that it may alter, ended by NULL */
};

const struct event_kind *event_kind(enum event_type type);
enum event_type event_type_named(const char *name);
/* True if such an event about a laptop has the laptop's address, and not that of staff. */
bool event_comes_from_laptop(enum event_type type);

/* SHA-256 of the previous event's hash in hex ("" before the first) followed by the event's stored
 * bytes, which are its compact JSON without the `hash` member. */
struct sha256_hex event_hash(const char *previous_hash, const char *stored_bytes);
