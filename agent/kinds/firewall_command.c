#include "agent/kinds/firewall_command.h"

#include "agent/egress/proxy.h"
#include "agent/kinds/firewall.h"
#include "agent/portal/credentials.h"
#include "agent/process/fd.h"
#include "agent/sandbox/account.h"
#include "base/crypto/pki.h"

#include <stdio.h>
#include <unistd.h>

static void ignore_change(UNUSED void *context)
{
}

/* An account of 0 lowers it. */
static bool change_firewall(const struct agent_settings *settings, uid_t account, struct error *err)
{
    AUTO_IDENTITY struct identity identity = {0};
    if (!credentials_load(settings, &identity, err))
        return false;
    AUTO_CERT X509 *cert = cert_from_pem(identity.cert);
    AUTO_FREE char *vm = cert_subject_part(cert, NID_commonName);
    struct firewall firewall = {loop_new(), settings, vm, .changed = ignore_change};
    if (account)
        firewall_keep(&firewall, account, proxy_recorded_port(settings->folder), err);
    else
        firewall_lower(&firewall);
    const bool done = firewall_wait(&firewall, err);
    if (done)
        printf("The firewall of the account %s is %s.\n", settings->account,
               account ? "in place" : "removed");
    if (done && account && firewall.exposed)
        puts("This host cannot make a table with an owner, so a flush of nftables removes it.");
    firewall_close(&firewall);
    loop_free(firewall.loop);
    return done;
}

bool firewall_command_raise(const struct agent_settings *settings, struct error *err)
{
    if (!firewall_is_wanted(settings))
        return puts("This sandbox has no firewall. Only a vm has one, as root and with "
                    "firewall = on.") >= 0;
    AUTO_ACCOUNT struct account account = {0};
    return (account_recorded_uid(settings, &account.uid) ||
            account_find(&account, settings, err)) &&
           change_firewall(settings, account.uid, err);
}

bool firewall_command_remove(const struct agent_settings *settings, struct error *err)
{
    if (geteuid() != 0 || agent_is_container(settings))
        return puts("This sandbox has no firewall.") >= 0;
    AUTO_FD int lock = agent_lock(settings, err);
    return lock >= 0 && change_firewall(settings, 0, err);
}
