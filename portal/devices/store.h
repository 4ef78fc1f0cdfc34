/* Laptops. A device is never deleted, and what blocks it is its own state, not a list of serials.
 */
#pragma once

#include "base/strlist.h"
#include "portal/dispatch/change.h"
#include "portal/dispatch/holders.h"

#define NEWEST_DEVICE "(SELECT ifnull(max(n), 1) FROM devices)"

/* SQL: the laptop existed when the one with that row id was the newest. A laptop with no
 * certificate date is known only from a replay, so it dates from a lost period. */
#define DEVICE_IS_AS_OLD_AS(last_device)                                                           \
    "(devices.n <= " last_device " OR (devices.cert_expires = 0 AND " last_device " > 0))"

/* SQL: the blocked laptop existed during the lost period, and had not been revoked before it. */
#define PERIOD_CONCERNS_DEVICE                                                                     \
    DEVICE_IS_AS_OLD_AS("lost_periods.last_device")                                                \
    " AND (devices.state = 'held' OR devices.blocked_at >= lost_periods.since)"

/* What a laptop says about itself. None of it is trusted. */
struct laptop {
    const char *name;
    const char *model;
    const char *os;
    const char *serial;
};

struct enrolled_device {
    const char *id; /* of a device that exists already, if it is to keep its record */
    const char *user;
    struct laptop laptop;
    int64_t cert_expires;
    const char *cert_serial;
    const char *reference; /* of the enrollment */
};

bool store_enroll_device(struct store *store, const struct actor *by,
                         const struct enrolled_device *device, struct error *err);

bool store_renew_device(struct store *store, const struct actor *by, const struct holder *device,
                        int64_t cert_expires, const char *cert_serial, struct error *err);

/* True if a call from that address now differs enough from the last one to be saved. */
bool device_contact_needs_saving(const struct holder *device, const char *address, int64_t now);

/* Notes a call from the device. One from a new address, or after a silence, is an event. */
bool store_note_contact(struct store *store, const struct actor *by, const struct holder *device,
                        struct error *err);

/* Notes that a blocked device has tried to get in. */
bool store_note_refused_device(struct store *store, const char *id, const char *address,
                               int64_t time, struct error *err);

/* A revoke or hold also orders the owner's VMs to cut the device, and voids the owner's open
 * invites and enrollments. */
store_change_fn store_revoke_device, store_hold_device, store_release_device;

/* Adds the ids of the owner's other devices that are not revoked, the latest seen first. */
bool store_other_devices(struct store *store, const char *id, int64_t limit, struct strlist *ids,
                         struct error *err);
/* The same for all of a person's. */
bool store_devices_of(struct store *store, const char *email, struct strlist *ids,
                      struct error *err);

/* Every address that the laptop has called from since then, in order of appearance, as
 * {address, first_seen, last_seen, events, new}. `first_seen` looks back over its whole life.
 * The caller owns the list. */
json_t *store_addresses_of(struct store *store, const char *device_id, int64_t since,
                           struct error *err);
