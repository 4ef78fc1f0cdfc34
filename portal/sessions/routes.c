/* A laptop's way to its owner's VMs: which there are, and a certificate for one connection. */
#include "portal/diagnosis/routes.h"
#include "base/clock.h"
#include "base/crypto/sshkey.h"
#include "base/text.h"
#include "portal/dispatch/rows.h"
#include "portal/sessions/store.h"
#include "portal/vms/owner.h"
#include "portal/vms/store.h"

#include <inttypes.h>

#define SSH_CERTIFICATE_LIFE (10 * MINUTE)

static bool ssh_list_vms(struct call *call, struct error *err)
{
    json_t *vms = owner_vms(call, err);
    if (vms)
        call->reply = json_pack("{soso}", "rows", vms, "host_authorities",
                                ssh_authority_bundle(&portal_keys(call->portal)->ssh_hosts));
    return vms != NULL;
}

static bool check_ready(const json_t *vm, struct error *err)
{
    const char *name = json_text(vm, "name");
    if (text_equal(json_text(vm, "status"), "pending"))
        error_set(err, ERROR_CONFLICT, "%s has not been set up yet", name);
    else if (text_equal(json_text(vm, "wanted"), "stopped"))
        error_set(err, ERROR_CONFLICT, "%s %s", name,
                  text_equal(json_text(vm, "stop"), "staff") ? "was stopped by your security team"
                                                             : "is stopped");
    else if (text_equal(json_text(vm, "actual"), "failed"))
        error_set(err, ERROR_CONFLICT, "%s failed to start: %s", name, json_text(vm, "detail"));
    else
        return true;
    return advise(err, "Ask your helpdesk to get it running.");
}

static bool ssh_mint(struct call *call, struct error *err)
{
    const char *line = call_text(call, "public_key", REQUIRED, REASON_MAX_BYTES, err);
    AUTO_KEY EVP_PKEY *key = line ? ssh_key_from_line(line, err) : NULL;
    AUTO_JSON json_t *row = key ? owner_choose_vm(call, err) : NULL;
    AUTO_HOLDER struct holder vm = {0};
    if (!row || (json_flag(call->body, "start") && !owner_start_vm(call, &row, err)) ||
        !check_ready(row, err) ||
        !store_require_holder(call->store, HOLDER_VM, json_text(row, "id"), &vm, err))
        return false;

    const struct portal *portal = call->portal;
    const struct holder *device = &call->holder;
    const int64_t from = validity_from(store_now(call->store), 0).from;
    AUTO_FREE char *principal = xasprintf("%s@%s", device->id, vm.id);
    const struct ssh_cert cert = {SSH_CERT_USER,
                                  ssh_new_serial(),
                                  device->id,
                                  principal,
                                  from,
                                  from + SSH_CERTIFICATE_LIFE,
                                  portal->settings.forwarding};
    AUTO_FREE char *issued = ssh_authority_issue(&portal_keys(portal)->ssh_users, key, &cert);
    AUTO_FREE char *serial = xasprintf("%" PRIu64, cert.serial);
    call->reply = json_pack("{sssOso}", "certificate", issued, "vm", row, "host_authorities",
                            ssh_authority_bundle(&portal_keys(portal)->ssh_hosts));
    json_set_text(call->reply, "file_transfer", portal->settings.file_transfer);
    return call_note_try(call, TRY_SSH, (struct try){.vm_id = vm.id, .certificate = serial}, err) &&
           store_record_ssh(call->store, &call->actor, EVENT_SSH_ISSUED, &vm, device,
                            json_pack("{ss}", "certificate", serial), err);
}

const struct route session_routes[] = {
    {GET, "/v1/sessions", LIST(sessions_resource)},
    {GET, "/v1/sessions/count", COUNTED(sessions_resource)},
    {GET, "/v1/sessions/{id}", SHOW(sessions_resource)},
    {POST, "/v1/sessions/resolve", READS, rows_resolve, .resource = &sessions_resource},
    {POST, "/v1/sessions/end", CHANGE(sessions_resource, store_end_session, PERMIT_END_SESSION),
     .locks_out = true},
    {GET, "/v1/device/vms", READS, ssh_list_vms, .audience = FOR_DEVICE},
    {POST, "/v1/device/ssh", WRITES, ssh_mint, FOR_DEVICE, .on_failure = note_failed_ssh},
    {0},
};
