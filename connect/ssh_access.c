#include "connect/ssh_access.h"

#include "base/clock.h"
#include "base/crypto/pki.h"
#include "base/crypto/sshkey.h"
#include "base/file.h"
#include "base/text.h"
#include "connect/power.h"
#include "connect/renew.h"

char *known_hosts_path(const char *folder)
{
    return path_join(folder, "known_hosts");
}

static bool pin_host_authorities(const char *folder, const json_t *reply, struct error *err)
{
    const json_t *lines = json_object_get(reply, "host_authorities");
    AUTO_BUF struct buf pinned = {0};
    for (size_t i = 0; i < json_array_size(lines); i++) {
        AUTO_FREE char *given = json_display(json_array_get(lines, i));
        AUTO_KEY EVP_PKEY *key = ssh_key_from_line(given, err);
        if (!key)
            return false;
        AUTO_FREE char *line = ssh_key_line(key);
        buf_printf(&pinned, "@cert-authority vm_* %s\n", line);
    }
    AUTO_FREE char *path = known_hosts_path(folder);
    AUTO_ERROR struct error absent = {0};
    AUTO_FREE char *present = file_read(path, &absent);
    return text_equal(present, buf_text(&pinned)) ||
           file_write(path, buf_text(&pinned), FILE_PUBLIC, err);
}

bool destination_read(struct destination *destination, const json_t *vm, struct error *err)
{
    *destination = (struct destination){json_text(vm, "id"), json_text(vm, "name"),
                                        .account = json_text(vm, "account")};
    if (endpoint_parse(json_text(vm, "address"), &destination->endpoint, err) &&
        ssh_word_is_plain(destination->endpoint.host) && ssh_word_is_plain(destination->id) &&
        ssh_word_is_plain(destination->name) && ssh_word_is_plain(destination->account))
        return true;
    error_set(err, ERROR_FAILED, "the portal's record of the VM \"%s\" is not one that ssh can use",
              destination->name);
    return advise(err, "Tell your helpdesk.");
}

bool ssh_access_obtain(struct ssh_access *grant, const char *folder,
                       const struct identity *identity, const char *vm, struct error *err)
{
    grant->key = ssh_key_generate();
    AUTO_FREE char *line = ssh_key_line(grant->key);
    AUTO_JSON json_t *body = json_pack("{sssbss}", "public_key", line, "start", true, "clock",
                                       clock_rfc3339_ms(clock_now()).text);
    json_set_text(body, "vm", vm);
    grant->reply = call_and_follow(folder, identity,
                                   (struct api_request){"/v1/device/ssh", .body = body}, err);
    grant->certificate = json_text(grant->reply, "certificate");
    return grant->reply && pin_host_authorities(folder, grant->reply, err) &&
           destination_read(&grant->destination, json_object_get(grant->reply, "vm"), err) &&
           power_await(identity, json_object_get(grant->reply, "vm"), err);
}

void ssh_access_free(struct ssh_access *grant)
{
    key_release(&grant->key);
    json_release(&grant->reply);
}

json_t *vms_fetch(const char *folder, const struct identity *identity, struct error *err)
{
    AUTO_JSON json_t *reply =
        call_and_follow(folder, identity, (struct api_request){.path = "/v1/device/vms"}, err);
    if (!reply || !pin_host_authorities(folder, reply, err))
        return NULL;
    json_t *rows = json_object_get(reply, "rows");
    return rows ? json_incref(rows) : json_array();
}
