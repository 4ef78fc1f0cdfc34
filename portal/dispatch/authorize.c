#include "portal/dispatch/authorize.h"

#include "api/model/staff.h"
#include "base/clock.h"
#include "base/crypto/pki.h"
#include "portal/ca/rotation_store.h"
#include "portal/dispatch/features.h"

static const char *how_to_get_one(const struct call *call)
{
    static const char *const ways[] = {
        [HOLDER_ADMIN] = STAFF_BY_REQUEST,
        [HOLDER_DEVICE] = "Enroll again with 'sandbox-connect enroll'.",
        [HOLDER_VM] = "A running agent renews it; failing that, add the VM again.",
    };
    if (call->peer.is_card)
        return "Have an admin map a valid card with 'admins add EMAIL --role ROLE --card FILE'.";
    if (call->peer.kind == HOLDER_ADMIN && call->portal->provider)
        return "Run 'sandbox-admin login'.";
    return ways[call->peer.kind];
}

static bool check_chain(const struct call *call, struct error *err)
{
    const struct peer *peer = &call->peer;
    if (!peer->certificate) {
        error_set(err, ERROR_NO_CERTIFICATE, "no client certificate was presented");
        return advise(err, "Pass yours with --cert FILE and --key FILE, or get one with "
                           "'sandbox-admin login'.");
    }
    if (!peer->trusted && peer->is_retired) {
        error_set(err, ERROR_CERTIFICATE_UNTRUSTED, "the certificate's authority has been retired");
        return advise(err, "%s", how_to_get_one(call));
    }
    if (!peer->trusted) {
        error_set(err, ERROR_CERTIFICATE_UNTRUSTED,
                  "the certificate was not issued by this portal's authority");
        return advise(err, "Check that the certificate and the portal's address belong together.");
    }
    return true;
}

static bool check_kind(const struct call *call, struct error *err)
{
    static const enum holder_kind kinds[] = {
        [FOR_STAFF] = HOLDER_ADMIN, [FOR_DEVICE] = HOLDER_DEVICE, [FOR_VM] = HOLDER_VM};
    const enum audience audience = call->route->audience;
    if (audience == FOR_HOLDER || call->peer.kind == kinds[audience])
        return true;
    error_set(err, ERROR_CERTIFICATE_KIND, "this is for %s certificates, not %s ones",
              holder_kind_name(kinds[audience]), holder_kind_name(call->peer.kind));
    return advise(err, "Use a certificate of the right kind.");
}

static bool check_dates(const struct call *call, struct error *err)
{
    const struct peer *peer = &call->peer;
    const int64_t now = store_now(call->store);
    if (now >= peer->not_after) {
        error_set(err, ERROR_CERTIFICATE_EXPIRED, "the %s certificate expired %s",
                  holder_kind_name(peer->kind), clock_relative(peer->not_after, now).text);
        return advise(err, "%s", how_to_get_one(call));
    }
    if (now < peer->not_before) {
        error_set(err, ERROR_CERTIFICATE_EARLY, "the %s certificate is not valid before %s",
                  holder_kind_name(peer->kind), clock_rfc3339(peer->not_before).text);
        return advise(err, "The portal's clock reads %s. Have it checked.",
                      clock_rfc3339(now).text);
    }
    return true;
}

static bool check_status(const struct call *call, struct error *err)
{
    const struct holder *holder = &call->holder;
    const char *kind = holder_kind_name(call->peer.kind);
    if (holder->kind == HOLDER_NONE) {
        error_set(err, ERROR_HOLDER_UNKNOWN, "the portal has no record of this %s",
                  call->peer.is_card ? "card" : kind);
        return advise(err, "%s", how_to_get_one(call));
    }
    if (holder->status == STATUS_HELD) {
        error_set(err, ERROR_HOLDER_HELD, "this %s is on hold", kind);
        return advise(err, "Ask your helpdesk or security team to release it.");
    }
    if (holder->status != STATUS_ACTIVE) {
        error_set(err, ERROR_HOLDER_REVOKED, "this %s has been revoked", kind);
        return advise(err, "If that is a mistake, ask your security team to let you in again.");
    }
    return true;
}

static bool find_holder(struct call *call, struct error *err)
{
    const struct peer *peer = &call->peer;
    AUTO_FREE char *fingerprint = peer->is_card ? cert_fingerprint(peer->certificate) : NULL;
    AUTO_FREE char *mapped = NULL;
    return (!fingerprint ||
            call->portal->features->find_card(call->store, fingerprint, &mapped, err)) &&
           store_find_holder(call->store, peer->trusted ? peer->kind : HOLDER_NONE,
                             peer->is_card ? mapped : peer->id, &call->holder, err);
}

/* Marks a peer whose authority has been retired. It stays trusted only on a route that identifies
 * its holder by the key alone. */
static bool check_authority(struct call *call, struct error *err)
{
    struct peer *peer = &call->peer;
    struct rotation step = portal_keys(call->portal)->rotation;
    if (!peer->trusted || peer->is_card || peer->generation >= step.newest)
        return true;
    /* A replay retires in the commit that ends the wait, and the keys follow only later. */
    if (peer->generation >= step.oldest && !store_rotation(call->store, &step, err))
        return false;
    peer->is_retired = peer->generation < step.oldest;
    peer->trusted = !peer->is_retired || call->route->takes_expired;
    return true;
}

/* Sets call->notice. That needs a read of the store only while two authorities overlap. */
static bool set_trust_notice(struct call *call, struct error *err)
{
    const struct keys *keys = portal_keys(call->portal);
    bool moved = true;
    if (keys_overlap(keys) && call->holder.kind != HOLDER_NONE &&
        !store_has_moved(call->store, call->holder.id, &moved, err))
        return false;
    call->notice = moved ? keys->notice : keys->notice_unconfirmed;
    return true;
}

bool authorize(struct call *call, struct error *err)
{
    const struct route *route = call->route;
    const bool found =
        check_authority(call, err) && find_holder(call, err) && set_trust_notice(call, err);
    const bool known = call->holder.kind != HOLDER_NONE;
    const char *name = call->holder.kind == HOLDER_VM ? call->holder.name : call->holder.email;
    call->actor = (struct actor){known ? name : "unknown", call->address, call->holder.roles};
    if (!found || route->audience == FOR_ANYONE)
        return found;

    /* A blocked holder is told so even if its certificate has expired, because the advice for
     * expiry is to enroll again. */
    const bool blocked = known && call->holder.status != STATUS_ACTIVE;
    return check_chain(call, err) && check_kind(call, err) &&
           (blocked || route->takes_expired || check_dates(call, err)) &&
           ((blocked && route->takes_revoked) || check_status(call, err)) &&
           roles_require(call->holder.roles, route->permit, err) &&
           (!route->resource || roles_require(call->holder.roles, route->resource->permit, err));
}
