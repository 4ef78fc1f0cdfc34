#include "agent/egress/serve.h"
#include "agent/kinds/kind.h"
#include "agent/portal/credentials.h"
#include "agent/process/fd.h"
#include "agent/run.h"
#include "agent/sandbox/lookup.h"
#include "agent/session/session.h"
#include "base/file.h"
#include "base/log.h"
#include "base/program.h"
#include "base/shell.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

static const struct option_spec option_dir = {"dir", .value = "DIR",
                                              .help = "where its keys and state are kept"};
static const struct option_spec option_portal = {"portal", .value = "URL",
                                                 .help = "the portal's address"};
static const struct option_spec option_ca = {"ca", .value = "FILE",
                                             .help = "the portal's authority"};
static const struct option_spec option_token = {
    "token", .value = "TOKEN", .help = "from 'vms add'; - reads it from standard input"};
static const struct option_spec option_kind = {"kind", .value = "KIND",
                                               .help = "container (the default) or vm"};
static const struct option_spec option_account = {
    "account", .value = "NAME", .help = "for a vm: the account that sessions run as"};
static const struct option_spec option_listen = {
    "listen", .value = "HOST:PORT",
    .help = "where laptops connect (default: listen in agent.conf)"};
static const struct option_spec option_remove = {"remove", .help = "take it down instead"};
static const struct option_spec option_ephemeral = {
    "ephemeral", .help = "stop with the parent process, and leave nothing running"};

static bool read_portal(const struct arguments *arguments, struct identity *identity,
                        struct error *err)
{
    const char *portal = arguments_require(arguments, &option_portal, err);
    const char *ca = portal ? arguments_require(arguments, &option_ca, err) : NULL;
    return ca && identity_set_portal(identity, portal, err) &&
           identity_read_authorities(identity, ca, err);
}

/* Only a warning: the agent reports the problem to the portal, and starts once it is fixed. */
static void warn_of_missing_programs(const struct agent_settings *settings)
{
    struct programs programs = {0};
    AUTO_ERROR struct error err = {0};
    if (!programs_find(&programs, settings, &err)) {
        error_prefix(&err, "the sandbox cannot start yet");
        error_report("sandbox-agent", &err);
    }
    programs_free(&programs);
}

static bool join(const struct arguments *arguments, struct error *err)
{
    const char *folder = arguments_require(arguments, &option_dir, err);
    const char *kind = arguments_value(arguments, &option_kind);
    const char *account = arguments_value(arguments, &option_account);
    AUTO_IDENTITY struct identity identity = {0};
    AUTO_SETTINGS struct agent_settings settings = {0};
    if (!folder || (kind && !kind_check_name(kind, err)) || !read_portal(arguments, &identity, err))
        return false;
    AUTO_WIPE char *token = arguments_secret(arguments, &option_token, err);
    if (!token || !agent_settings_prepare(&settings, folder, err))
        return false;
    AUTO_FD int lock = agent_lock(&settings, err);
    if (lock < 0 || !agent_settings_load(&settings, err))
        return false;
    string_set(&settings.kind, kind ? kind : DEFAULT_KIND);
    string_set(&settings.account, account ? account : "");
    AUTO_JSON json_t *vm = agent_join(&settings, &identity, token, err);
    if (!vm)
        return false;

    AUTO_FREE char *name = text_safe(json_text(vm, "name"));
    AUTO_FREE char *owner = text_safe(json_text(vm, "user"));
    AUTO_FREE char *listen = text_safe(settings.listen);
    AUTO_FREE char *quoted = shell_quote(folder);
    printf("Joined as %s, the sandbox of %s. Start it with:\n"
           "  sandbox-agent run --dir %s --listen %s\n",
           name, owner, quoted, listen);
    warn_of_missing_programs(&settings);
    return true;
}

static bool require_joined(const char *folder, struct error *err)
{
    if (credentials_exist(folder))
        return true;
    error_set(err, ERROR_NO_CERTIFICATE, "%s has no " AGENT_IDENTITY_FILE, folder);
    return advise(err, "Run 'sandbox-agent join' first, as the same user.");
}

static bool run(const struct arguments *arguments, struct error *err)
{
    const char *folder = arguments_require(arguments, &option_dir, err);
    if (!folder || !require_joined(folder, err))
        return false;
    AUTO_SETTINGS struct agent_settings settings = {0};
    if (!agent_settings_prepare(&settings, folder, err))
        return false;
    AUTO_FD int lock = agent_lock(&settings, err);
    if (lock < 0 || !agent_settings_load(&settings, err))
        return false;
    log_set_level(settings.log_level);
    const char *listen = *settings.listen && !arguments_value(arguments, &option_listen)
                             ? settings.listen
                             : arguments_require(arguments, &option_listen, err);
    struct endpoint endpoint;
    return listen && endpoint_parse(listen, &endpoint, err) &&
           agent_run(&settings, endpoint, arguments_value(arguments, &option_ephemeral), err);
}

static bool firewall(const struct arguments *arguments, struct error *err)
{
    const char *folder = arguments_require(arguments, &option_dir, err);
    AUTO_SETTINGS struct agent_settings settings = {0};
    if (!folder || !require_joined(folder, err) ||
        !agent_settings_prepare(&settings, folder, err) || !agent_settings_load(&settings, err))
        return false;
    return kind_of(&settings)->firewall_command(&settings,
                                                arguments_value(arguments, &option_remove), err);
}

static bool check(const struct arguments *arguments, struct error *err)
{
    const char *folder = arguments_require(arguments, &option_dir, err);
    return folder && agent_settings_check(folder, err) &&
           puts("The settings and the paths that they name are in order.") >= 0;
}

static bool serve_proxy(UNUSED const struct arguments *arguments, struct error *err)
{
    return egress_proxy_serve(err);
}

static int run_as_login_shell(int argc, char *const *argv)
{
    AUTO_ERROR struct error err = {0};
    session_run(argc, argv, &err);
    return program_finish("sandbox-agent", &err);
}

int main(int argc, char **argv)
{
    if (session_is_login_shell())
        return run_as_login_shell(argc, argv);
    const struct verb verbs[] = {
        {"join", "join --dir DIR --portal URL --ca FILE --token TOKEN [--kind KIND]",
         "Get this machine its certificates. Its private keys never leave it.",
         OPTIONS(&option_dir, &option_portal, &option_ca, &option_token, &option_kind,
                 &option_account),
         .run = join},
        {"run", "run --dir DIR [--listen HOST:PORT]",
         "Let in the laptops that the portal allows, and cut those that it does not.",
         OPTIONS(&option_dir, &option_listen, &option_ephemeral), .run = run},
        {"firewall", "firewall --dir DIR [--remove]",
         "Put a vm's firewall in place without running the agent, as at boot.",
         OPTIONS(&option_dir, &option_remove), .run = firewall},
        {"check", "check --dir DIR", "Check agent.conf, and change nothing.", OPTIONS(&option_dir),
         .run = check},
        {"outlet", "outlet", "Serve a sandbox's proxy and telemetry. Only the agent runs this.",
         .run = serve_proxy},
    };
    const struct program program = {"sandbox-agent", "guards the way into one person's sandbox",
                                    OPTIONS(&option_help, &option_version), verbs, COUNT(verbs)};
    return program_main(&program, argc, argv);
}
