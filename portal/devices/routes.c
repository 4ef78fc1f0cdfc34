/* The routes of laptops. */
#include "portal/devices/routes.h"

#include "api/model/email.h"
#include "base/clock.h"
#include "base/program.h"
#include "portal/backup/routes.h"
#include "portal/devices/lineage.h"
#include "portal/devices/receipts.h"
#include "portal/devices/store.h"
#include "portal/devices/timeline_gaps.h"
#include "portal/diagnosis/routes.h"
#include "portal/dispatch/rows.h"
#include "portal/query/list.h"
#include "portal/sessions/store.h"
#include "portal/staff/store.h"
#include "portal/vms/store.h"

/* What a caller may ask about itself and the portal. */

static bool identity_whoami(struct call *call, struct error *err)
{
    const struct holder *holder = &call->holder;
    json_t *reply = json_object();
    json_set_text(reply, "kind", holder_kind_name(holder->kind));
    json_set_text(reply, "id", holder->id);
    json_set_text(reply, "email", holder->email);
    if (holder->kind == HOLDER_ADMIN) {
        json_object_set_new(reply, "roles", roles_to_json(holder->roles));
        json_object_set_new(reply, "teams", json_loads(holder->teams, 0, NULL));
    } else {
        json_set_text(reply, "name", holder->name);
    }
    json_set_text(reply, "status", holder_status_name(holder->status));
    json_object_set_new(reply, "cert_expires", json_from_time(call->peer.not_after));
    json_set_text(reply, "portal_name", call->portal->settings.name);
    json_set_text(reply, "portal_version", VERSION);
    json_set_text(reply, "portal_time", clock_rfc3339_ms(store_now(call->store)).text);
    call->reply = reply;
    return restored_describe(call, err);
}

static bool identity_authority(struct call *call, UNUSED struct error *err)
{
    const struct keys *keys = portal_keys(call->portal);
    AUTO_FREE char *fingerprint = cert_fingerprint(keys->serving.cert);
    call->reply = json_pack("{ssssss}", "authorities", keys->bundle, "fingerprint", fingerprint,
                            "retired", keys->retired);
    json_set_text(call->reply, "portal_time", clock_rfc3339_ms(store_now(call->store)).text);
    return true;
}

/* The portal learns that someone has left only when they can no longer sign in. */
static bool check_sign_in(const struct call *call, struct error *err)
{
    const int64_t now = store_now(call->store);
    int64_t last = 0;
    if (!store_last_sign_in(call->store, call->holder.id, &last, err))
        return false;
    if (!call->portal->provider || now - last <= call->portal->settings.sign_in_every)
        return true;
    error_set(err, ERROR_SIGN_IN_DUE, "a fresh sign-in is due: the last was %s",
              clock_relative(last, now).text);
    return advise(err, "Run 'sandbox-connect enroll'. The laptop keeps its record.");
}

/* The certificate leaves the portal only if the writer, too, admits the laptop and records it. */
static bool identity_sign_renewal(struct call *call, struct error *err)
{
    const char *csr = call_text(call, "csr", REQUIRED, CSR_MAX_BYTES, err);
    AUTO_KEY EVP_PKEY *key = csr ? csr_public_key(csr, err) : NULL;
    if (!key)
        return false;
    const struct portal *portal = call->portal;
    AUTO_ISSUED struct issued cert = authority_issue(
        &portal_keys(portal)->issuing, key, HOLDER_DEVICE, call->holder.id,
        validity_from(store_now(call->store), portal->settings.device_certificate_life));
    call->notes = json_pack("{sssIss}", "pem", cert.pem, "expires", (json_int_t)cert.expires,
                            "serial", cert.serial);
    return true;
}

static bool identity_renew(struct call *call, struct error *err)
{
    const int64_t expires = json_number(call->notes, "expires");
    call->reply =
        json_pack("{sssoss}", "certificate", json_text(call->notes, "pem"), "cert_expires",
                  json_from_time(expires), "authorities", portal_keys(call->portal)->bundle);
    return check_sign_in(call, err) && call_note_try(call, TRY_RENEWAL, (struct try){0}, err) &&
           store_renew_device(call->store, &call->actor, &call->holder, expires,
                              json_text(call->notes, "serial"), err);
}

/* What devices add to the common routes: a preview of what a block would cut, and its receipt. */

enum {
    MOST_OTHERS = 10
};

/* The person's laptops that are not revoked. Unless the body asks for `all`, there must be one. */
static bool resolve_owner(struct call *call, struct error *err)
{
    const char *typed = call_text(call, "user", REQUIRED, REASON_MAX_BYTES, err);
    AUTO_FREE char *email = typed ? email_normalise(typed, err) : NULL;
    AUTO_STRLIST struct strlist ids = {0};
    call->reply = json_object();
    if (!email || !store_devices_of(call->store, email, &ids, err) ||
        !rows_attach(call, &devices_resource, &ids, call->reply, "rows", err))
        return false;
    if (ids.count == 0) {
        error_set(err, ERROR_NOT_FOUND, "%s has no laptop that is not revoked", email);
        return advise(err, "See theirs with 'sandbox-admin devices list %s'.", email);
    }
    return ids.count == 1 || json_flag(call->body, "all") ||
           rows_refuse_ambiguous(&devices_resource, email, json_object_get(call->reply, "rows"),
                                 err);
}

/* A lost laptop may hold the key of its owner's staff certificate too. */
static bool add_owners_admins(const struct call *call, const json_t *device, json_t *object,
                              struct error *err)
{
    AUTO_STRLIST struct strlist ids = {0};
    return (!roles_permit(call->holder.roles, admins_resource.permit) ||
            store_admins_of(call->store, json_text(device, "user"), &ids, err)) &&
           rows_attach(call, &admins_resource, &ids, object, "admins", err);
}

/* Gives the device the `other_records` that the same laptop has had. Each says, in `goes_with_it`,
 * whether a revoke or hold of the device applies to it too. */
static bool add_other_records(const struct call *call, json_t *device, struct error *err)
{
    AUTO_STRLIST struct strlist all = {0};
    AUTO_STRLIST struct strlist together = {0};
    if (*json_text(device, "replaces") || *json_text(device, "replaced_by")) {
        AUTO_JSON json_t *own = json_pack("[s]", json_text(device, "id"));
        if (!store_linked_records(call->store, own, LINKED_ALL, &all, err) ||
            !store_linked_records(call->store, own, LINKED_TO_BLOCK, &together, err))
            return false;
    }
    if (!rows_attach(call, &devices_resource, &all, device, "other_records", err))
        return false;
    size_t i = 0;
    json_t *record = NULL;
    json_array_foreach (json_object_get(device, "other_records"), i, record)
        json_object_set_new(record, "goes_with_it",
                            json_boolean(strlist_has(&together, json_text(record, "id"))));
    return true;
}

static bool add_other_records_to_rows(const struct call *call, struct error *err)
{
    const json_t *rows = json_object_get(call->reply, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!add_other_records(call, json_array_get(rows, i), err))
            return false;
    return true;
}

static bool devices_resolve(struct call *call, struct error *err)
{
    const bool by_owner = json_object_get(call->body, "user") != NULL;
    if (!(by_owner ? resolve_owner : rows_resolve)(call, err) ||
        !add_other_records_to_rows(call, err))
        return false;
    const json_t *rows = json_object_get(call->reply, "rows");
    const char *id = json_text(json_array_get(rows, 0), "id");
    const char *owner = json_text(json_array_get(rows, 0), "user");
    AUTO_STRLIST struct strlist others = {0};
    AUTO_STRLIST struct strlist vms = {0};
    AUTO_STRLIST struct strlist sessions = {0};
    const bool one = json_array_size(rows) == 1;
    if (one && (!store_other_devices(call->store, id, MOST_OTHERS + 1, &others, err) ||
                !store_vms_of(call->store, owner, &vms, err) ||
                !store_open_sessions_of(call->store, id, &sessions, err)))
        return false;
    json_object_set_new(call->reply, "more_others", json_boolean(others.count > MOST_OTHERS));
    return rows_attach(call, &devices_resource, &others, call->reply, "others", err) &&
           add_owners_admins(call, one || by_owner ? json_array_get(rows, 0) : NULL, call->reply,
                             err) &&
           rows_attach(call, &vms_resource, &vms, call->reply, "vms", err) &&
           rows_attach(call, &sessions_resource, &sessions, call->reply, "sessions", err);
}

static bool add_receipt(const struct call *call, json_t *device, struct error *err)
{
    if (!add_other_records(call, device, err))
        return false;
    const json_t *records = json_object_get(device, "other_records");
    for (size_t i = 0; i < json_array_size(records); i++)
        if (!store_add_receipt(call->store, json_array_get(records, i), err))
            return false;
    return store_add_receipt(call->store, device, err) &&
           add_owners_admins(call, device, device, err);
}

bool devices_add_receipts(const struct call *call, const json_t *devices, struct error *err)
{
    for (size_t i = 0; i < json_array_size(devices); i++)
        if (!add_receipt(call, json_array_get(devices, i), err))
            return false;
    return true;
}

/* Makes the route's change to the devices that the request names, and then to their linked records,
 * unless the body says `alone`. Those are chosen first, because the change alters the choice. */
static bool change_with_linked(struct call *call, enum linked_records which, struct error *err)
{
    if (call->path_key)
        json_object_set_new(call->body, "ids", json_pack("[s]", call->path_key));
    const json_t *named = call_texts(call, "ids", REQUIRED, PAGE_MAX_ROWS, err);
    AUTO_STRLIST struct strlist linked = {0};
    if (!named ||
        (!json_flag(call->body, "alone") &&
         !store_linked_records(call->store, named, which, &linked, err)) ||
        !rows_change(call, err))
        return false;
    for (size_t i = 0; i < linked.count; i++) {
        const struct change change = {&call->actor, linked.items[i],
                                      json_text(call->body, "reason"),
                                      .lease = call->portal->settings.lease};
        bool changed = false;
        if (!call->route->change(call->store, &change, &changed, err))
            return false;
    }
    return true;
}

static bool devices_release(struct call *call, struct error *err)
{
    return change_with_linked(call, LINKED_TO_RELEASE, err) &&
           (call->path_key ? add_other_records(call, call->reply, err)
                           : add_other_records_to_rows(call, err));
}

static bool devices_block(struct call *call, struct error *err)
{
    return change_with_linked(call, LINKED_TO_BLOCK, err) &&
           (call->path_key ? add_receipt(call, call->reply, err)
                           : devices_add_receipts(call, json_object_get(call->reply, "rows"), err));
}

static bool devices_receipts(struct call *call, struct error *err)
{
    return rows_resolve_member(call, "ids", err) &&
           devices_add_receipts(call, json_object_get(call->reply, "rows"), err);
}

/* The device in the path, and the parameter `since`, which is 0 if it is absent. */
static bool read_period(const struct call *call, struct holder *device, int64_t *since,
                        struct error *err)
{
    const char *typed = call_parameter(call, "since");
    *since = 0;
    if (typed && !clock_parse_rfc3339(typed, since)) {
        error_set(err, ERROR_USAGE, "since cannot be \"%s\"", typed);
        return advise(err, "Write it like 2026-03-01T14:00:00Z.");
    }
    return store_require_holder(call->store, HOLDER_DEVICE, call->path_key, device, err);
}

static bool reply_with_rows(struct call *call, json_t *rows)
{
    call->reply = rows ? json_pack("{so}", "rows", rows) : NULL;
    return rows != NULL;
}

static bool devices_addresses(struct call *call, struct error *err)
{
    AUTO_HOLDER struct holder device = {0};
    int64_t since = 0;
    return read_period(call, &device, &since, err) &&
           reply_with_rows(call, store_addresses_of(call->store, device.id, since, err));
}

static bool devices_gaps(struct call *call, struct error *err)
{
    AUTO_HOLDER struct holder device = {0};
    int64_t since = 0;
    return read_period(call, &device, &since, err) &&
           reply_with_rows(call, store_timeline_gaps(call->store, &call->portal->settings,
                                                     device.email, since, err));
}

bool devices_contact_is_due(const struct call *call)
{
    return call->holder.kind == HOLDER_DEVICE && call->route->audience != FOR_ANYONE &&
           device_contact_needs_saving(&call->holder, call->address, store_now(call->store));
}

bool devices_note_contact(struct call *call, struct error *err)
{
    AUTO_HOLDER struct holder device = {0};
    return store_find_holder(call->store, HOLDER_DEVICE, call->holder.id, &device, err) &&
           store_note_contact(call->store, &call->actor, &device, err);
}

#define BLOCK(how, needed)                                                                         \
    WRITES_ONCE, devices_block, .permit = (needed), .resource = &devices_resource,                 \
                                .change = (how), .locks_out = true
#define RELEASE                                                                                    \
    WRITES_ONCE, devices_release, .permit = PERMIT_HOLD, .resource = &devices_resource,            \
                                  .change = store_release_device

const struct route device_routes[] = {
    {GET, "/v1/whoami", READS, identity_whoami, .audience = FOR_HOLDER},
    {GET, "/v1/authority", READS, identity_authority, .audience = FOR_ANYONE},
    {POST, "/v1/device/renew", WRITES, identity_renew, FOR_DEVICE,
     .on_failure = note_failed_renewal, .prepare = identity_sign_renewal},
    {GET, "/v1/devices", LIST(devices_resource)},
    {GET, "/v1/devices/count", COUNTED(devices_resource)},
    {GET, "/v1/devices/{id}", SHOW(devices_resource)},
    {GET, "/v1/devices/{id}/addresses", READS, devices_addresses, .permit = PERMIT_READ_AUDIT,
     .costly = true, TAKES("since")},
    {GET, "/v1/devices/{id}/gaps", READS, devices_gaps, .permit = PERMIT_READ_AUDIT,
     TAKES("since")},
    {POST, "/v1/devices/resolve", READS, devices_resolve, .resource = &devices_resource},
    {POST, "/v1/devices/receipts", READS, devices_receipts, .resource = &devices_resource},
    {POST, "/v1/devices/revoke", BLOCK(store_revoke_device, PERMIT_REVOKE)},
    {POST, "/v1/devices/hold", BLOCK(store_hold_device, PERMIT_HOLD)},
    {POST, "/v1/devices/release", RELEASE},
    {POST, "/v1/devices/{id}/revoke", BLOCK(store_revoke_device, PERMIT_REVOKE)},
    {POST, "/v1/devices/{id}/hold", BLOCK(store_hold_device, PERMIT_HOLD)},
    {POST, "/v1/devices/{id}/release", RELEASE},
    {0},
};
