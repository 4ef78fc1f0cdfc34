#include "portal/backup/routes.h"

#include "base/clock.h"
#include "portal/backup/recovery_key.h"
#include "portal/backup/recovery_store.h"
#include "portal/backup/restore_store.h"
#include "portal/dispatch/call.h"

#include <stdlib.h>

/* A laptop that asks who it is would take an answer to mean that it is let in. */
static bool grants_nothing(const struct call *call)
{
    const struct route *route = call->route;
    return route->locks_out || route->grants_nothing ||
           ((route->mode == READS || route->mode == STREAMS) &&
            (route->audience == FOR_ANYONE || call->holder.kind == HOLDER_ADMIN));
}

bool restored_admit(const struct call *call, struct error *err)
{
    return grants_nothing(call) || store_check_not_waiting(call->store, err);
}

bool restored_describe(const struct call *call, struct error *err)
{
    if (store_check_not_waiting(call->store, err))
        return true;
    if (err->code != ERROR_RESTORE_PENDING)
        return false;
    json_object_set_new(call->reply, "waiting",
                        json_pack("{ssss}", "detail", err->cause, "fix", err->next));
    error_clear(err);
    return true;
}

/* So that a proof that was saved cannot stand in for a key that has since been lost. */
#define PROOF_FRESHNESS (5 * MINUTE)

static bool check_signature(const struct call *call, EVP_PKEY *key, struct error *err)
{
    if (!key) {
        error_set(err, ERROR_CONFLICT, "the portal has no recovery key yet");
        return advise(err, "On the portal's host, run 'sandbox-portal replace-recovery-key'.");
    }
    if (!recovery_proof_is_signed_by(call->body, key)) {
        error_set(err, ERROR_CONFLICT, "this is not the portal's recovery key, which is %s",
                  recovery_key_id(key).text);
        return advise(err,
                      "Find that key. If it is lost, run 'sandbox-portal replace-recovery-key' "
                      "on the portal's host, and make a new backup.");
    }
    if (llabs(store_now(call->store) - json_time(call->body, "time")) <= PROOF_FRESHNESS)
        return true;
    error_set(err, ERROR_USAGE, "this proof was not made just now, by the portal's clock");
    return advise(err, "Make it again.");
}

/* While the host has a copy, a proof may come from that copy, and says nothing of any other. */
static bool check_gone_from_host(const struct call *call, struct error *err)
{
    AUTO_FREE char *on_host = recovery_key_private_files(call->portal->folder);
    if (!*on_host)
        return true;
    error_set(err, ERROR_CONFLICT, "this is the right key, but the portal's folder still has %s",
              on_host);
    return advise(err, "Make sure that you have a copy on another machine, delete it from the "
                       "portal's host, and run this again.");
}

static bool recovery_key_prove(struct call *call, struct error *err)
{
    AUTO_KEY EVP_PKEY *key = NULL;
    if (!call_text(call, "time", REQUIRED, NAME_MAX_BYTES, err) ||
        !call_text(call, "signature", REQUIRED, NAME_MAX_BYTES, err) ||
        !recovery_key_load(call->portal->folder, &key, err) || !check_signature(call, key, err) ||
        !check_gone_from_host(call, err))
        return false;
    const struct recovery_key_id id = recovery_key_id(key);
    call->reply =
        json_pack("{ssso}", "key", id.text, "proved", json_from_time(store_now(call->store)));
    return store_note_recovery_proof(call->store, &call->actor, id.text, err);
}

const struct route backup_routes[] = {
    {POST, "/v1/recovery-key/prove", WRITES_ONCE, recovery_key_prove,
     .permit = PERMIT_PROVE_RECOVERY_KEY},
    {0},
};
