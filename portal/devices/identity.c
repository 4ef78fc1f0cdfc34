/* What a caller may ask about itself and the portal. */
#include "base/clock.h"
#include "base/program.h"
#include "portal/backup/restored.h"
#include "portal/devices/lineage.h"
#include "portal/diagnosis/tries.h"
#include "portal/dispatch/handlers.h"

bool identity_whoami(struct call *call, struct error *err)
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

bool identity_authority(struct call *call, UNUSED struct error *err)
{
    const struct keys *keys = portal_keys(call->portal);
    AUTO_FREE char *fingerprint = cert_fingerprint(keys->serving.cert);
    call->reply = json_pack("{ssssss}", "authorities", keys->bundle, "fingerprint", fingerprint,
                            "retired", keys->retired);
    json_set_text(call->reply, "portal_time", clock_rfc3339_ms(store_now(call->store)).text);
    return true;
}

/* The portal never hears that someone has left, except by their failing to sign in. */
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
bool identity_sign_renewal(struct call *call, struct error *err)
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

bool identity_renew(struct call *call, struct error *err)
{
    const int64_t expires = json_number(call->notes, "expires");
    call->reply =
        json_pack("{sssoss}", "certificate", json_text(call->notes, "pem"), "cert_expires",
                  json_from_time(expires), "authorities", portal_keys(call->portal)->bundle);
    return check_sign_in(call, err) && call_note_try(call, TRY_RENEWAL, (struct try){0}, err) &&
           store_renew_device(call->store, &call->actor, &call->holder, expires,
                              json_text(call->notes, "serial"), err);
}
