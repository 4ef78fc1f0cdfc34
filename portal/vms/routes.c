/* Adding a VM, and the certificates of its agent. */
#include "portal/users/routes.h"
#include "base/clock.h"
#include "base/crypto/secret.h"
#include "base/crypto/sshkey.h"
#include "base/net/url.h"
#include "base/text.h"
#include "portal/dispatch/rows.h"
#include "portal/vms/set_aside.h"
#include "portal/vms/store.h"

#include <string.h>

/* Names, hosts and accounts end up in laptops' ssh configuration. */
static const char *plain_word(const struct call *call, const char *key, struct error *err)
{
    const char *word = call_text(call, key, REQUIRED, NAME_MAX_BYTES, err);
    if (!word || (ssh_word_is_plain(word) && !strchr(word, ':') && !text_starts_with(word, "vm_")))
        return word;
    error_set(err, ERROR_USAGE, "the %s cannot be \"%s\"", key, word);
    error_set_next(
        err, "Use letters, digits, dots, dashes and underscores, not starting with - or vm_.");
    return NULL;
}

static const char *ssh_address(const struct call *call, struct error *err)
{
    const char *address = call_text(call, "address", REQUIRED, REASON_MAX_BYTES, err);
    struct endpoint endpoint;
    if (!address || !endpoint_parse(address, &endpoint, err))
        return NULL;
    if (ssh_word_is_plain(endpoint.host) && endpoint.port != 0)
        return address;
    error_set(err, ERROR_USAGE, "laptops cannot connect to \"%s\"", address);
    error_set_next(err, "Give the host and port that the agent will listen on.");
    return NULL;
}

static bool vms_add(struct call *call, struct error *err)
{
    const struct settings *settings = &call->portal->settings;
    AUTO_FREE char *id = holder_new_id(HOLDER_VM);
    AUTO_WIPE char *token = secret_token();
    const char *typed = call_text(call, "user", REQUIRED, REASON_MAX_BYTES, err);
    AUTO_FREE char *email = typed ? users_require(call, typed, err) : NULL;
    struct new_vm vm = {id,
                        .user = email,
                        .token = token,
                        .token_expires = store_now(call->store) + settings->invite_life,
                        settings->egress,
                        json_flag(call->body, "ephemeral")};
    const struct selection selection = rows_visible(call, &vms_resource);
    if (!email || !(vm.name = plain_word(call, "name", err)) ||
        !(vm.address = ssh_address(call, err)) ||
        !store_add_vm(call->store, &call->actor, &vm, err) ||
        !(call->reply = store_row(call->store, &selection, id, err)))
        return false;
    json_set_text(call->reply, "token", token);
    json_object_set_new(call->reply, "token_expires", json_from_time(vm.token_expires));
    json_set_nonempty(call->reply, "portal", settings->url);
    return true;
}

/* Sets the reply, which is dropped if the caller goes on to fail. */
static bool certify(struct call *call, const struct holder *vm, struct sha256_hex *key_hash,
                    int64_t *expires, struct error *err)
{
    const char *csr = call_text(call, "csr", REQUIRED, CSR_MAX_BYTES, err);
    const char *line = csr ? call_text(call, "host_key", REQUIRED, REASON_MAX_BYTES, err) : NULL;
    AUTO_KEY EVP_PKEY *host_key = line ? ssh_key_from_line(line, err) : NULL;
    AUTO_KEY EVP_PKEY *key = host_key ? csr_public_key(csr, err) : NULL;
    if (!key)
        return false;
    const struct portal *portal = call->portal;
    const int64_t now = store_now(call->store);
    AUTO_ISSUED struct issued cert =
        authority_issue(&portal_keys(portal)->issuing, key, HOLDER_VM, vm->id,
                        validity_from(now, portal->settings.vm_certificate_life));

    /* A day early, because laptops' clocks judge it. */
    AUTO_FREE char *host_cert =
        ssh_authority_issue(&portal_keys(portal)->ssh_hosts, host_key,
                            &(struct ssh_cert){SSH_CERT_HOST, ssh_new_serial(), vm->id, vm->id,
                                               now - DAY, .until = cert.expires + SECOND});
    *key_hash = key_public_hash(key);
    *expires = cert.expires;
    call->reply =
        json_pack("{sssssssssossss}", "id", vm->id, "name", vm->name, "user", vm->email,
                  "certificate", cert.pem, "cert_expires", json_from_time(cert.expires),
                  "authorities", portal_keys(portal)->bundle, "host_certificate", host_cert);
    return true;
}

static bool check_kind(const json_t *vm, const char *kind, struct error *err)
{
    if (text_equal(kind, "container") || (text_equal(json_text(vm, "home"), "lasting") &&
                                          json_array_size(json_object_get(vm, "folders")) == 0))
        return true;
    error_set(err, ERROR_USAGE, "%s is ephemeral or has connected folders, as only a container can",
              json_text(vm, "name"));
    return advise(err, "Leave out --kind vm. The token is still good.");
}

static bool vms_join(struct call *call, struct error *err)
{
    struct joined_vm joined = {0};
    const char *token = call_text(call, "token", REQUIRED, NAME_MAX_BYTES, err);
    AUTO_HOLDER struct holder vm = {0};
    if (!token || !(joined.kind = call_choice(call, "kind", &vms_resource, err)) ||
        !(joined.account = plain_word(call, "account", err)) ||
        !store_find_joining_vm(call->store, token, &vm, err))
        return false;
    if (vm.kind == HOLDER_NONE) {
        error_set(err, ERROR_TOKEN, "this join token is not known, has expired or has been used");
        return advise(err, "Revoke the VM and add it again, which gives a new token.");
    }
    AUTO_JSON json_t *row =
        store_row(call->store, &(struct selection){.resource = &vms_resource}, vm.id, err);
    struct sha256_hex key_hash;
    joined.key_hash = key_hash.text;
    if (!row || !check_kind(row, joined.kind, err) ||
        !certify(call, &vm, &key_hash, &joined.cert_expires, err))
        return false;
    json_set_text(call->reply, "address", json_text(row, "address"));
    return store_join_vm(call->store, &(struct actor){vm.name, .address = call->address}, &vm,
                         &joined, err);
}

/* Whoever stole a retired authority's key can name any VM, so only the VM's own key counts. */
static bool check_own_key(const struct call *call, const struct sha256_hex *requested,
                          struct error *err)
{
    if (!call->peer.is_retired ||
        text_equal(key_public_hash(X509_get0_pubkey(call->peer.certificate)).text, requested->text))
        return true;
    error_set(err, ERROR_CERTIFICATE_UNTRUSTED, "the certificate's authority has been retired");
    return advise(err, "Only the agent that joined as this VM can renew it.");
}

static bool vms_renew(struct call *call, struct error *err)
{
    struct sha256_hex key_hash;
    int64_t expires = 0;
    return certify(call, &call->holder, &key_hash, &expires, err) &&
           check_own_key(call, &key_hash, err) &&
           store_renew_vm(call->store, &call->actor, &call->holder, key_hash.text, expires, err);
}

const struct route vm_routes[] = {
    {GET, "/v1/vms", LIST(vms_resource)},
    {GET, "/v1/vms/count", COUNTED(vms_resource)},
    {GET, "/v1/vms/{id}", SHOW(vms_resource)},
    {POST, "/v1/vms", WRITES, vms_add, .permit = PERMIT_ADD_VM},
    {POST, "/v1/vms/resolve", READS, rows_resolve, .resource = &vms_resource},
    {POST, "/v1/vms/start", CHANGE(vms_resource, store_start_vm, PERMIT_START_VM)},
    {POST, "/v1/vms/stop", CHANGE(vms_resource, store_stop_vm, PERMIT_STOP_VM), .locks_out = true},
    {POST, "/v1/vms/revoke", CHANGE(vms_resource, store_revoke_vm, PERMIT_REVOKE),
     .locks_out = true},
    {POST, "/v1/vms/discard", CHANGE(vms_resource, store_discard_homes, PERMIT_STOP_VM)},
    {POST, "/v1/agent/join", WRITES, vms_join, .audience = FOR_ANYONE},
    {POST, "/v1/agent/renew", WRITES, vms_renew, FOR_VM, .takes_expired = true},
    {0},
};
