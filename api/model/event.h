/* The types of audit event, and the hash that chains them. */
#pragma once

#include "api/model/resource.h"
#include "base/secret.h"

enum event_type {
    EVENT_UNKNOWN, /* from a newer portal */
    EVENT_PORTAL_CREATED,
    EVENT_ADMIN_ADDED,
    EVENT_USER_ADDED,
    EVENT_USER_INVITED,
    EVENT_ENROLLMENT_STARTED,
    EVENT_ENROLLMENT_FAILED,
    EVENT_DEVICE_ENROLLED,
    EVENT_DEVICE_RENEWED,
    EVENT_DEVICE_SEEN,
    EVENT_DEVICE_HELD,
    EVENT_DEVICE_RELEASED,
    EVENT_DEVICE_REVOKED,
    EVENT_ACCESS_REFUSED,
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
    const struct resource *changes; /* the list that it may alter, or NULL */
};

const struct event_kind *event_kind(enum event_type type);
enum event_type event_type_named(const char *name);

/* SHA-256 of the previous event's hash in hex ("" before the first) followed by the event's stored
 * bytes, which are its compact JSON without the `hash` member. */
struct sha256_hex event_hash(const char *previous_hash, const char *stored_bytes);
