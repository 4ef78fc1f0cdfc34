#include "agent/sandbox/sshd.h"

#include "agent/inside.h"
#include "agent/process/fd.h"
#include "base/buf.h"

#define AUTHORITIES_FILE "authorities"
#define PRINCIPALS_FILE "principals"

/* LogLevel VERBOSE logs refused certificates. Keep-alives are off, since they would end a paused
 * connection. StrictModes would reject the file owners that a user namespace shows. */
static const char fixed_settings[] = "HostKey " INSIDE_ETC "/" HOST_KEY_FILE "\n"
                                     "HostCertificate " INSIDE_ETC "/" HOST_CERTIFICATE_FILE "\n"
                                     "TrustedUserCAKeys " INSIDE_ETC "/" AUTHORITIES_FILE "\n"
                                     "AuthorizedPrincipalsFile " INSIDE_ETC "/" PRINCIPALS_FILE "\n"
                                     "AuthorizedKeysFile none\n"
                                     "AuthenticationMethods publickey\n"
                                     "PubkeyAcceptedAlgorithms ssh-ed25519-cert-v01@openssh.com\n"
                                     "CASignatureAlgorithms ssh-ed25519\n"
                                     "PasswordAuthentication no\n"
                                     "KbdInteractiveAuthentication no\n"
                                     "UsePAM no\n"
                                     "PermitRootLogin no\n"
                                     "PermitUserRC no\n"
                                     "PermitUserEnvironment no\n"
                                     "AllowAgentForwarding no\n"
                                     "AllowStreamLocalForwarding no\n"
                                     "X11Forwarding no\n"
                                     "PermitTunnel no\n"
                                     "Compression no\n"
                                     "ClientAliveInterval 0\n"
                                     "StrictModes no\n"
                                     "PrintLastLog no\n"
                                     "LogLevel VERBOSE\n"
                                     "Subsystem sftp " INSIDE_BIN "/sftp-server\n";

static char *make_config(const struct account *account, const struct programs *programs,
                         const struct desired_state *desired, unsigned proxy_port)
{
    struct buf text = {0};
    buf_printf(&text, "%sAllowUsers %s\nAllowTcpForwarding %s\n", fixed_settings, account->name,
               desired->forwarding ? "yes" : "no");
    buf_printf(&text,
               "SetEnv HTTPS_PROXY=" PROXY_URL " https_proxy=" PROXY_URL " NO_PROXY=" NOT_PROXIED
               " no_proxy=" NOT_PROXIED "\n",
               proxy_port, proxy_port);
    if (programs->sshd_session)
        buf_add(&text, "SshdSessionPath " INSIDE_BIN "/sshd-session\n");
    if (programs->sshd_auth)
        buf_add(&text, "SshdAuthPath " INSIDE_BIN "/sshd-auth\n");
    return buf_take(&text);
}

static char *make_principals(const struct desired_state *desired)
{
    struct buf text = {0};
    size_t i = 0;
    const json_t *device = NULL;
    json_array_foreach (desired->devices, i, device) {
        const char *id = json_text(device, "id");
        if (desired_state_allows(desired, id))
            buf_printf(&text, "command=\"" SESSION_COMMAND "%s\" %s@%s\n", id, id, desired->vm);
    }
    return buf_take(&text);
}

static char *make_authorities(const struct desired_state *desired)
{
    struct buf text = {0};
    size_t i = 0;
    const json_t *key = NULL;
    json_array_foreach (desired->authorities, i, key)
        buf_printf(&text, "%s\n", json_string_value(key));
    return buf_take(&text);
}

bool sshd_configure(const struct agent_settings *settings, const struct account *account,
                    const struct programs *programs, const struct desired_state *desired,
                    uint16_t proxy_port, struct error *err)
{
    const char *folder = settings->sshd_folder;
    AUTO_FREE char *principals = make_principals(desired);
    AUTO_FREE char *authorities = make_authorities(desired);
    AUTO_FREE char *config = make_config(account, programs, desired, proxy_port);
    return file_keep_as(folder, PRINCIPALS_FILE, principals, err) &&
           file_keep_as(folder, AUTHORITIES_FILE, authorities, err) &&
           file_keep_as(folder, TRANSFER_POLICY_FILE, desired->transfer, err) &&
           file_keep_as(folder, SSHD_CONFIG_FILE, config, err);
}
