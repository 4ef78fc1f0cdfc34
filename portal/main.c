#include "base/file.h"
#include "base/log.h"
#include "base/program.h"
#include "base/shell.h"
#include "portal/backup/commands.h"
#include "portal/ca/commands.h"
#include "portal/host.h"
#include "portal/server/server.h"

#include <stdio.h>

static const struct option_spec option_admin = {"admin", .value = "EMAIL",
                                                .help = "the admin's address"};
static const struct option_spec option_host = {
    "host", .value = "NAME", .help = "a name that clients reach it by; may be repeated"};
static const struct option_spec option_listen = {
    "listen", .value = "HOST:PORT", .help = "in place of the setting (default 127.0.0.1:8443)"};

static const struct option_spec option_csr = {
    "csr", .value = "FILE", .help = "from 'sandbox-admin admins request'; - is standard input"};

static bool init(const struct arguments *arguments, struct error *err)
{
    const char *folder = arguments_require(arguments, &host_dir, err);
    const char *admin = folder ? arguments_require(arguments, &option_admin, err) : NULL;
    AUTO_STRLIST struct strlist hosts = {0};
    arguments_values(arguments, &option_host, &hosts);
    AUTO_FREE char *host_list = strlist_join(&hosts, ", ");
    if (!admin || (hosts.count && !settings_check_hosts(host_list, err)))
        return false;
    AUTO_FREE char *settings = hosts.count ? xasprintf("hosts = %s\n", host_list) : xstrdup("");
    AUTO_FREE char *chain = NULL;
    if (!read_chain_option(arguments, &chain, err) ||
        !portal_create(folder, admin, settings, chain, err))
        return false;

    AUTO_FREE char *dir = shell_quote(folder);
    printf("Made a portal in %s. Its settings are in portal.conf. Start it:\n\n"
           "  sandbox-portal serve --dir %s\n\n"
           "Then open the console as the first admin:\n\n"
           "  sandbox-admin --portal https://%s:8443 \\\n"
           "    --cert %s/admin/cert.pem --key %s/admin/key.pem --ca %s/admin/ca.pem\n\n"
           "Move admin/ to that admin's own machine: the portal does not need it.\n"
           "Keep admin/recovery-key.pem safe: no backup can be restored without it.\n",
           dir, dir, hosts.count ? hosts.items[0] : "127.0.0.1", dir, dir, dir);
    return true;
}

static bool serve(const struct arguments *arguments, struct error *err)
{
    const char *folder = arguments_require(arguments, &host_dir, err);
    AUTO_HOST struct host host = {0};
    if (!folder || !host_open(&host, folder, err))
        return false;
    log_set_level(host.portal.settings.log_level);
    const char *listen = arguments_value(arguments, &option_listen);
    struct server *server =
        server_start(&host.portal, listen ? listen : host.portal.settings.listen, err);
    if (!server)
        return false;
    log_line("listening on %s", server_url(server));
    server_run(server);
    server_stop(server);
    log_line("stopped");
    return true;
}

static bool check(const struct arguments *arguments, struct error *err)
{
    const char *folder = arguments_require(arguments, &host_dir, err);
    AUTO_HOST struct host host = {0};
    return folder && host_check(&host, folder, err) &&
           puts("The settings, the files that they name and the authorities are in order.") >= 0;
}

static bool recover_admin(const struct arguments *arguments, struct error *err)
{
    const char *folder = arguments_require(arguments, &host_dir, err);
    const char *admin = folder ? arguments_require(arguments, &option_admin, err) : NULL;
    const char *path = admin ? arguments_require(arguments, &option_csr, err) : NULL;
    AUTO_WIPE char *csr = path ? file_read(path, err) : NULL;
    AUTO_HOST struct host host = {0};
    AUTO_FREE char *cert = csr && host_open(&host, folder, err) && host_may_write(&host, err)
                               ? portal_recover_admin(&host.portal, admin, csr, err)
                               : NULL;
    return cert && fputs(cert, stdout) >= 0;
}

static bool request(const struct arguments *arguments, struct error *err)
{
    const char *folder = arguments_require(arguments, &host_dir, err);
    return folder && request_authority(folder, err);
}

static bool replace(const struct arguments *arguments, struct error *err)
{
    const char *folder = arguments_require(arguments, &host_dir, err);
    return folder && replace_authorities(folder, arguments, err);
}

int main(int argc, char **argv)
{
    const struct verb verbs[] = {
        {"init", "init --dir DIR --admin EMAIL [--host NAME]... [--chain FILE]",
         "Make a portal: its authority, its store and the first admin's certificate.",
         OPTIONS(&option_admin, &option_host, &option_chain), .run = init,
         .repeatable = OPTIONS(&option_host)},
        {"serve", "serve --dir DIR [--listen HOST:PORT]", "Serve until interrupted.",
         OPTIONS(&option_listen), .run = serve},
        {"check", "check --dir DIR", "Check the settings as serve would, and change nothing.",
         .run = check},
        {"recover-admin", "recover-admin --dir DIR --admin EMAIL --csr FILE",
         "Print a new admin's certificate when no admin can. It is audited.",
         OPTIONS(&option_admin, &option_csr), .run = recover_admin},
        {"request-authority", "request-authority --dir DIR",
         "Print the request that your organisation signs, for --chain.", .run = request},
        {"replace-authorities", "replace-authorities --dir DIR --lock-out-all [--chain FILE]",
         "After a theft: stop trusting them at once, and print the new ca.pem.",
         OPTIONS(&option_lock_out_all, &option_chain, &option_self_signed), .run = replace},
        {"backup", "backup --dir DIR --file FILE",
         "Encrypt the store, keys and settings to a new file. The portal may be serving.",
         OPTIONS(&host_file, &host_altered_log), .run = run_backup},
        {"restore", "restore --dir DIR --file FILE --recovery-key FILE",
         "Make a portal from a backup. It lets nobody in before replay or accept-risk.",
         OPTIONS(&host_file, &host_recovery_key_file, &host_altered_log), .run = run_restore},
        {"replace-recovery-key", "replace-recovery-key --dir DIR [--public-key FILE]",
         "Encrypt later backups to a new key. It is audited.", OPTIONS(&host_public_key),
         .run = run_replace_recovery_key},
        {"decrypt-backup", "decrypt-backup --file FILE --recovery-key FILE --output FILE",
         "Write a backup without its encryption, for an older version to restore.",
         OPTIONS(&host_file, &host_recovery_key_file, &host_output), .run = run_decrypt_backup},
        {"replay", "replay --dir DIR [EXPORT]... [--unsigned FILE]",
         "After a restore, revoke again what the audit exports say was revoked.",
         OPTIONS(&host_unsigned), run_replay, .takes_operands = true},
        {"accept-risk", "accept-risk --dir DIR [--reason TEXT]",
         "After a restore, state the risk of having no export; with a reason, accept it.",
         OPTIONS(&host_reason), .run = run_accept_risk},
        {"archive", "archive --dir DIR --before TIME --file FILE",
         "Move old audit events to a new, signed file. The portal may be serving.",
         OPTIONS(&host_before, &host_file), .run = run_archive},
    };
    const struct program program = {"sandbox-portal", "the portal that guards the sandbox VMs",
                                    OPTIONS(&host_dir, &option_help, &option_version), verbs,
                                    COUNT(verbs)};
    return program_main(&program, argc, argv);
}
