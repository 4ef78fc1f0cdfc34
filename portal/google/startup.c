#include "portal/google/startup.h"

#include "base/crypto/secret.h"
#include "base/shell.h"
#include "base/text.h"
#include "portal/google/google.h"

#include <inttypes.h>
#include <string.h>

#define HEAD "#!/bin/sh\n# Written by sandbox-portal. The token works once.\ntoken="

static const char body[] =
    "set -eu\n"
    "folder=${SANDBOX_AGENT_FOLDERS:-/var/lib/sandbox-agent}/$name\n"
    "work=$(mktemp -d)\n"
    "trap 'rm -rf \"$work\"' EXIT\n"
    "if [ ! -e \"$folder/vm.pem\" ]; then\n"
    "    if [ -n \"$install\" ]; then\n"
    "        printf %s \"$install\" | base64 -d >\"$work/install\"\n"
    "        chmod +x \"$work/install\"\n"
    "        \"$work/install\"\n"
    "    fi\n"
    "    id \"$account\" >/dev/null 2>&1 || useradd --create-home --shell /bin/bash \"$account\"\n"
    "    mkdir -p \"$folder\"\n"
    "    chmod 700 \"$folder\"\n"
    "    printf 'listen = 0.0.0.0:%s\\nattached_account = on\\n' \"$port\" "
    ">\"$folder/agent.conf\"\n"
    "    printf %s \"$authority\" >\"$work/ca.pem\"\n"
    "    until printf %s \"$token\" | sandbox-agent join --dir \"$folder\" --portal \"$portal\" "
    "\\\n"
    "        --ca \"$work/ca.pem\" --token - --kind vm --account \"$account\"; do\n"
    "        status=$?\n"
    "        [ $status -eq 3 ] || exit $status # only an unreachable portal is worth another try\n"
    "        sleep 10\n"
    "    done\n"
    "fi\n"
    "systemctl enable --now \"sandbox-agent@$name\"\n";

char *startup_script(const struct portal *portal, const char *vm_name, const char *token)
{
    const struct google_settings *settings = &portal->settings.google;
    const char *install = portal->google->install_script;
    AUTO_FREE char *encoded = base64_encode(install, strlen(install));
    AUTO_FREE char *port = xasprintf("%" PRId64, settings->vm_port);
    const char *const variables[][2] = {{"name", vm_name},
                                        {"portal", portal->settings.url},
                                        {"account", settings->vm_account},
                                        {"port", port},
                                        {"authority", portal_keys(portal)->bundle},
                                        {"install", encoded}};
    AUTO_BUF struct buf rest = {0};
    for (size_t i = 0; i < COUNT(variables); i++) {
        AUTO_FREE char *quoted = shell_quote(variables[i][1]);
        buf_printf(&rest, "%s=%s\n", variables[i][0], quoted);
    }
    return xasprintf(HEAD "%s\n%s%s", token, buf_text(&rest), body);
}

char *startup_token(const char *script)
{
    if (!text_starts_with(script, HEAD))
        return NULL;
    const char *token = script + strlen(HEAD);
    return xstrndup(token, strspn(token, "abcdefghijklmnopqrstuvwxyz0123456789"));
}
