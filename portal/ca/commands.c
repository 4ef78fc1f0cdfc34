#include "portal/ca/commands.h"

#include "base/crypto/pki.h"
#include "portal/ca/rotation.h"
#include "portal/ca/subordinate.h"
#include "portal/host.h"

#include <stdio.h>

const struct option_spec option_chain = {
    "chain", .value = "FILE", .help = "the signed request, with its issuers up to the root"};
const struct option_spec option_self_signed = {
    "self-signed", .help = "replace a subordinate with an authority that signs itself"};
const struct option_spec option_lock_out_all = {
    "lock-out-all", .help = "agree that every laptop, VM and staff certificate stops"};

bool read_chain_option(const struct arguments *arguments, char **chain, struct error *err)
{
    const char *path = arguments_value(arguments, &option_chain);
    *chain = path ? certificate_file_read(path, err) : NULL;
    return !path || *chain;
}

bool request_authority(const char *folder, struct error *err)
{
    AUTO_FREE char *csr = subordinate_request(folder, err);
    return csr && fputs(csr, stdout) >= 0;
}

bool replace_authorities(const char *folder, const struct arguments *arguments, struct error *err)
{
    if (!arguments_value(arguments, &option_lock_out_all)) {
        error_set(err, ERROR_USAGE, "this locks out every laptop, VM and member of staff at once");
        return advise(err, "Nothing was changed. If a key was stolen, add --lock-out-all. If not, "
                           "use 'sandbox-admin authorities rotate', which locks nobody out.");
    }
    AUTO_FREE char *chain = NULL;
    AUTO_HOST struct host host = {0};
    const bool self_signed = arguments_value(arguments, &option_self_signed);
    if (!read_chain_option(arguments, &chain, err) || !host_open(&host, folder, err) ||
        !host_may_write(&host, err) ||
        !rotation_replace(&host.portal, (struct successor){chain, self_signed}, err))
        return false;

    const struct keys *keys = portal_keys(&host.portal);
    AUTO_FREE char *fingerprint = cert_fingerprint(keys->serving.cert);
    fprintf(stderr,
            "Replaced the authorities. The new one's fingerprint is\n  %s\n"
            "Hand it out as ca.pem, and let an admin in with 'sandbox-portal recover-admin'.\n",
            fingerprint);
    return fputs(keys->bundle, stdout) >= 0;
}
