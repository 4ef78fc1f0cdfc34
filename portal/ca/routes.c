/* Rotating the authorities, and holders' confirmation that they trust the new one. */
#include "api/model/trust.h"
#include "base/text.h"
#include "portal/ca/rotation.h"
#include "portal/ca/rotation_store.h"
#include "portal/ca/subordinate.h"
#include "portal/db/reserve.h"
#include "portal/dispatch/rows.h"

enum {
    CHAIN_MAX_BYTES = 64 << 10
};

static bool has_old_certificate(const struct call *call, const struct keys *keys)
{
    return !call->peer.is_card && call->peer.generation < keys->rotation.newest;
}

static bool authorities_confirm(struct call *call, struct error *err)
{
    const struct keys *keys = portal_keys(call->portal);
    const char *digest = call_text(call, "digest", REQUIRED, NAME_MAX_BYTES, err);
    if (!digest)
        return false;
    if (!text_equal(digest, trust_digest(keys->bundle).text)) {
        error_set(err, ERROR_CONFLICT, "that is not the digest of the portal's authorities");
        return advise(err, "Fetch " TRUST_FETCH_PATH " again, and save them first.");
    }
    if (has_old_certificate(call, keys)) {
        error_set(err, ERROR_CONFLICT, "this certificate is from the outgoing authority");
        return advise(err, "Renew it, and confirm with the new one.");
    }
    AUTO_FREE char *fingerprint = cert_fingerprint(keys->issuing.cert);
    call->reply = json_pack("{ss}", "fingerprint", fingerprint);
    call->notice = keys->notice;
    return !keys_overlap(keys) ||
           store_note_move(call->store, &call->actor, &call->holder, fingerprint, err);
}

static const char *status_of(const struct keys *keys, int number)
{
    if (number < keys->rotation.oldest)
        return "retired";
    return number < keys->rotation.newest ? "outgoing" : "current";
}

static json_t *describe(const struct keys *keys, int number)
{
    X509 *cert = sk_X509_value(keys->certs, number);
    const struct authority *trusted = number == keys->rotation.newest   ? &keys->issuing
                                      : number == keys->rotation.oldest ? &keys->serving
                                                                        : NULL;
    AUTO_FREE char *fingerprint = cert_fingerprint(cert);
    AUTO_FREE char *issuer = authority_issuer_name(cert);
    AUTO_FREE char *pem = cert_to_pem(cert);
    return json_pack(
        "{sisssssososs}", "generation", number, "status", status_of(keys, number), "fingerprint",
        fingerprint, "issuer", json_from_text(issuer), "expires",
        json_from_time(trusted ? certs_not_after(trusted->chain) : cert_not_after(cert)),
        "certificate", pem);
}

static bool authorities_list(struct call *call, struct error *err)
{
    const struct keys *keys = portal_keys(call->portal);
    int64_t total = 0;
    json_t *counts = store_count_stragglers(call->store, &total, err);
    if (!counts)
        return false;
    json_t *rows = json_array();
    for (int number = sk_X509_num(keys->certs) - 1; number >= 0; number--)
        json_array_append_new(rows, describe(keys, number));
    call->reply = json_pack("{soso}", "rows", rows, "stragglers", counts);
    return true;
}

static bool authorities_request(struct call *call, struct error *err)
{
    AUTO_FREE char *csr = subordinate_request(call->portal->folder, err);
    AUTO_KEY EVP_PKEY *key = csr ? csr_public_key(csr, err) : NULL;
    if (!key)
        return false;
    call->reply = json_pack("{ss}", "csr", csr);
    return store_record(
        call->store, &call->actor,
        (struct event_draft){EVENT_AUTHORITY_REQUESTED, "portal",
                             .detail = json_pack("{ss}", "key", key_public_hash(key).text)},
        err);
}

static bool authorities_rotate(struct call *call, struct error *err)
{
    const char *chain = call_text(call, "chain", OPTIONAL, CHAIN_MAX_BYTES, err);
    if (!chain)
        return false;
    const struct successor successor = {*chain ? chain : NULL,
                                        json_flag(call->body, "self_signed")};
    call->reply = json_object();
    return rotation_begin(call->portal, call->store, &call->actor, successor, err);
}

static bool authorities_retire(struct call *call, struct error *err)
{
    const struct keys *keys = portal_keys(call->portal);
    struct retirement retirement = {.most_locked_out = json_number(call->body, "lock_out")};
    if (!(retirement.fingerprint = call_text(call, "fingerprint", REQUIRED, NAME_MAX_BYTES, err)) ||
        !(retirement.reason = call_text(call, "reason", OPTIONAL, REASON_MAX_BYTES, err)))
        return false;
    if (call->notice && (call->notice != keys->notice || has_old_certificate(call, keys))) {
        error_set(err, ERROR_CONFLICT, "you would lock yourself out: you are still on the old one");
        return advise(err, "Run 'sandbox-admin whoami', which moves you, and try again.");
    }
    call->reply = json_object();
    store_use_reserve(call->store);
    return rotation_retire(call->portal, call->store, &call->actor, &retirement, err);
}

const struct route authority_routes[] = {
    {POST, "/v1/authority/confirm", WRITES, authorities_confirm, .audience = FOR_HOLDER},
    {GET, "/v1/authorities", READS, authorities_list, .resource = &authorities_resource,
     .costly = true},
    {POST, "/v1/authorities/request", WRITES, authorities_request, .permit = PERMIT_ROTATE},
    {POST, "/v1/authorities/rotate", WRITES_ONCE, authorities_rotate, .permit = PERMIT_ROTATE},
    {POST, "/v1/authorities/retire", WRITES_ONCE, authorities_retire, .permit = PERMIT_ROTATE},
    {GET, "/v1/stragglers", LIST(stragglers_resource), .costly = true},
    {GET, "/v1/stragglers/count", COUNTED(stragglers_resource), .costly = true},
    {GET, "/v1/stragglers/{id}", SHOW(stragglers_resource)},
    {0},
};
