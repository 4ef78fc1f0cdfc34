#include "portal/vms/witness_routes.h"

#include "base/crypto/pki.h"
#include "base/log.h"
#include "base/text.h"
#include "portal/db/reserve.h"
#include "portal/vms/witness_store.h"

/* The authority's key signs certificates and checkpoints too, and neither can begin like this. */
#define SIGNED_TEXT "sandbox-portal witness\n%s"

static bool is_ours(const struct keys *keys, const json_t *witness)
{
    AUTO_FREE char *text = xasprintf(SIGNED_TEXT, json_text(witness, "statement"));
    for (int64_t number = keys->rotation.oldest; number <= keys->rotation.newest; number++)
        if (signature_is_good(X509_get0_pubkey(sk_X509_value(keys->certs, (int)number)), text,
                              json_text(witness, "signature")))
            return true;
    return false;
}

/* A whole fleet shows its statements after each restart, so the signature is checked only for one
 * that would change something. */
static bool take_statement(struct call *call, const json_t *witness, struct error *err)
{
    if (!*json_text(witness, "statement"))
        return true;
    AUTO_JSON json_t *statement = json_loads(json_text(witness, "statement"), 0, NULL);
    const bool is_known = call->holder.kind != HOLDER_NONE;
    bool is_lost = text_equal(json_text(statement, "vm"), call->peer.id);
    if (is_known && !store_statement_is_lost(call->store, &call->holder, statement, &is_lost, err))
        return false;
    if (!is_lost)
        return true;
    if (!is_ours(portal_keys(call->portal), witness)) {
        LOG(WARNING, "ignored a statement that this portal did not sign",
            LOG_TEXT("vm", call->peer.id));
        return true;
    }
    call->needs_writer = !call->may_write;
    if (call->needs_writer)
        return true;
    store_use_reserve(call->store);
    return store_apply_statement(call->store, statement, call->portal->settings.lease, err);
}

/* A VM's word that it was revoked needs no signature, since it can lock out only itself. */
bool witness_take(struct call *call, struct error *err)
{
    const json_t *witness = json_object_get(call->body, "witness");
    if (!take_statement(call, witness, err))
        return false;
    if (!json_flag(witness, "revoked"))
        return true;
    call->needs_writer = !call->may_write;
    if (call->needs_writer)
        return true;
    store_use_reserve(call->store);
    return store_revoke_vm_again(call->store, &call->holder, call->portal->settings.lease, err);
}

bool witness_take_from_unknown_vm(struct call *call, struct error *err)
{
    return take_statement(call, json_object_get(call->body, "witness"), err);
}

bool witness_add_to_reply(struct call *call, struct error *err)
{
    const struct keys *keys = portal_keys(call->portal);
    json_object_set_new(call->reply, "signer", json_integer(keys->rotation.oldest));
    if (!json_object_get(call->body, "witness") &&
        json_number(call->body, "version") == json_number(call->reply, "version"))
        return true;
    AUTO_JSON json_t *statement = store_witness_statement(call->store, &call->holder, err);
    if (!statement)
        return false;
    AUTO_FREE char *encoded = json_encode(statement);
    AUTO_FREE char *text = xasprintf(SIGNED_TEXT, encoded);
    AUTO_FREE char *signature = signature_make(keys->serving.key, text);
    json_object_set_new(call->reply, "witness",
                        json_pack("{ssss}", "statement", encoded, "signature", signature));
    return true;
}
