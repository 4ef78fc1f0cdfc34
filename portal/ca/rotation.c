#include "portal/ca/rotation.h"

#include "base/text.h"
#include "portal/ca/rotation_store.h"
#include "portal/ca/subordinate.h"

#include <inttypes.h>

static bool make_authority(const struct portal *portal, const char *chain,
                           struct authority *authority, struct error *err)
{
    if (chain)
        return subordinate_accept(authority, portal->folder, chain, portal->settings.hosts, err);
    *authority = authority_generate();
    return true;
}

bool rotation_create_first(const struct portal *portal, const char *chain, struct error *err)
{
    AUTO_AUTHORITY struct authority authority = {0};
    return make_authority(portal, chain, &authority, err) &&
           keyring_write(portal->folder, 0, &authority, err);
}

static bool check_successor(const struct keys *keys, struct successor successor, struct error *err)
{
    if (successor.chain && successor.self_signed)
        return fail(err, ERROR_USAGE, "give only one of --chain and --self-signed");
    if (successor.chain || successor.self_signed || !authority_is_subordinate(&keys->issuing))
        return true;
    error_set(err, ERROR_USAGE, "the present authority is a subordinate of your organisation's");
    return advise(err, "Have a new request signed and give --chain FILE, or else --self-signed.");
}

/* Writes the newest generation of `step`, and takes that step. */
static bool install(const struct portal *portal, struct store *store, const struct actor *by,
                    struct successor successor, struct rotation step, struct error *err)
{
    const struct keys *keys = portal_keys(portal);
    AUTO_AUTHORITY struct authority authority = {0};
    if (!check_successor(keys, successor, err) ||
        !make_authority(portal, successor.chain, &authority, err) ||
        !keyring_write(portal->folder, step.newest, &authority, err))
        return false;
    AUTO_FREE char *fingerprint = cert_fingerprint(authority.cert);
    AUTO_FREE char *previous = cert_fingerprint(keys->serving.cert);
    AUTO_FREE char *issuer = authority_issuer_name(authority.cert);
    json_t *detail = json_pack("{ssss}", "authority", fingerprint, "previous", previous);
    json_set_text(detail, "issuer", issuer);
    const enum event_type type =
        step.oldest < step.newest ? EVENT_AUTHORITY_ROTATED : EVENT_AUTHORITY_REPLACED;
    return store_set_rotation(store, by, step,
                              (struct event_draft){type, "portal", .detail = detail}, err);
}

/* The store is ahead of the keys only between a step's commit and the portal's following it. */
static bool read_step(const struct portal *portal, struct store *store, struct rotation *step,
                      struct error *err)
{
    const struct rotation followed = portal_keys(portal)->rotation;
    if (!store_rotation(store, step, err))
        return false;
    if (step->oldest == followed.oldest && step->newest == followed.newest)
        return true;
    error_set(err, ERROR_CONFLICT, "the authorities have only just been changed");
    return advise(err, "See how they stand with 'sandbox-admin authorities list'.");
}

bool rotation_begin(const struct portal *portal, struct store *store, const struct actor *by,
                    struct successor successor, struct error *err)
{
    struct rotation step;
    if (!read_step(portal, store, &step, err))
        return false;
    if (step.oldest == step.newest)
        return install(portal, store, by, successor,
                       (struct rotation){step.oldest, step.newest + 1}, err);
    error_set(err, ERROR_CONFLICT, "a rotation is already under way");
    return advise(err, "Finish it first, with 'sandbox-admin authorities retire'.");
}

bool rotation_retire(const struct portal *portal, struct store *store, const struct actor *by,
                     const struct retirement *retirement, struct error *err)
{
    struct rotation step;
    if (!read_step(portal, store, &step, err))
        return false;
    AUTO_FREE char *outgoing = cert_fingerprint(portal_keys(portal)->serving.cert);
    if (step.oldest == step.newest || !text_equal(outgoing, retirement->fingerprint)) {
        error_set(err, ERROR_CONFLICT, "that is not the outgoing authority of a rotation");
        return advise(err, "See how they stand with 'sandbox-admin authorities list'.");
    }
    int64_t total = 0;
    AUTO_JSON json_t *counts = store_count_stragglers(store, &total, err);
    if (!counts)
        return false;
    if (total > retirement->most_locked_out) {
        error_set(err, ERROR_CONFLICT,
                  "%" PRId64 " would be locked out, and only %" PRId64 " were agreed to", total,
                  retirement->most_locked_out);
        return advise(err, "See who with 'sandbox-admin stragglers list', and try again.");
    }
    json_t *detail = json_pack("{sssO}", "authority", outgoing, "locked_out", counts);
    json_set_nonempty(detail, "reason", retirement->reason);
    return store_set_rotation(
        store, by, (struct rotation){step.newest, step.newest},
        (struct event_draft){EVENT_AUTHORITY_RETIRED, "portal", .detail = detail}, err);
}

bool rotation_replace(const struct portal *portal, struct successor successor, struct error *err)
{
    struct store *store = store_open(portal->store_path, STORE_WRITE, err);
    struct rotation step;
    const bool replaced = store && store_begin(store, err) &&
                          read_step(portal, store, &step, err) &&
                          install(portal, store, &(struct actor){.name = "portal"}, successor,
                                  (struct rotation){step.newest + 1, step.newest + 1}, err) &&
                          store_commit(store, err) && rotation_follow(portal, store, err);
    store_close(store);
    return replaced;
}

bool rotation_follow(const struct portal *portal, struct store *store, struct error *err)
{
    struct rotation step;
    const bool read = store_begin(store, err) && store_rotation(store, &step, err);
    store_rollback(store);
    const struct keys *before = portal_keys(portal);
    if (!read || !keyring_follow(portal->keyring, step, err))
        return false;
    if (portal_keys(portal) != before)
        keyring_remove_spent(portal->keyring);
    return true;
}
