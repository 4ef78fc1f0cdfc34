#include "tui/settings.h"

#include "api/auth/bundle.h"
#include "api/auth/renewal.h"
#include "base/file.h"
#include "tui/command/printer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct option_spec option_context = {
    "context", .value = "NAME", .help = "a saved portal and identity (SANDBOX_ADMIN_CONTEXT)"};
const struct option_spec option_passphrase_file = {
    "passphrase-file", .value = "FILE",
    .help = "the key's passphrase or PIN, in place of a prompt"};
const struct option_spec option_portal = {"portal", .value = "URL",
                                          .help = "the portal's address (SANDBOX_ADMIN_PORTAL)"};
const struct option_spec option_cert = {"cert", .value = "FILE",
                                        .help = "your admin certificate (SANDBOX_ADMIN_CERT)"};
const struct option_spec option_key = {"key", .value = "FILE",
                                       .help = "its private key (SANDBOX_ADMIN_KEY)"};
const struct option_spec option_ca = {"ca", .value = "FILE",
                                      .help = "the portal's authority (SANDBOX_ADMIN_CA)"};
const struct option_spec option_output = {"output", 'o', "FORMAT",
                                          "table (the default), json or csv", format_names};
const struct option_spec option_read_only = {"read-only", .help = "refuse every change"};
const struct option_spec option_screen = {"screen", .value = "NAME",
                                          .help = "the screen that the console opens on"};

const struct option_spec option_utc = {"utc", .help = "show and read times in UTC"};
const struct option_spec option_ascii = {"ascii", .help = "draw the console in ASCII alone"};
const struct option_spec option_no_mouse = {"no-mouse", .help = "leave the mouse to the terminal"};

const struct option_spec *const common_options[] = {
    &option_context,         &option_portal,   &option_cert,      &option_key,     &option_ca,
    &option_passphrase_file, &option_output,   &option_read_only, &option_screen,  &option_utc,
    &option_ascii,           &option_no_mouse, &option_help,      &option_version, NULL};

static const struct {
    const struct option_spec *option;
    const char *flag, *variable;
} ways[] = {
    [SETTING_PORTAL] = {&option_portal, "--portal", "SANDBOX_ADMIN_PORTAL"},
    [SETTING_CA] = {&option_ca, "--ca", "SANDBOX_ADMIN_CA"},
    [SETTING_CERT] = {&option_cert, "--cert", "SANDBOX_ADMIN_CERT"},
    [SETTING_KEY] = {&option_key, "--key", "SANDBOX_ADMIN_KEY"},
    [SETTING_PASSPHRASE_FILE] = {&option_passphrase_file, "--passphrase-file",
                                 "SANDBOX_ADMIN_PASSPHRASE_FILE"},
};

static const char *nonempty(const char *text)
{
    return text && *text ? text : NULL;
}

const char *settings_named_context(const struct arguments *arguments)
{
    const char *name = arguments_value(arguments, &option_context);
    return nonempty(name ? name : getenv("SANDBOX_ADMIN_CONTEXT"));
}

void setup_overlay(struct setup *setup, const struct arguments *arguments)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *flag = arguments_value(arguments, ways[setting].option);
        const char *variable = nonempty(getenv(ways[setting].variable));
        /* A context's key and passphrase are those of its own certificate. */
        const bool foreign = setting > SETTING_CERT && setup->origins[SETTING_CERT];
        const char *saved = foreign ? NULL : setup->context.values[setting];
        setup->values[setting] = flag ? nonempty(flag) : variable ? variable : saved;
        setup->origins[setting] = flag       ? ways[setting].flag
                                  : variable ? ways[setting].variable
                                             : NULL;
    }
}

static bool refuse_unset(struct error *err)
{
    AUTO_STRLIST struct strlist names = {0};
    context_names(&names);
    AUTO_FREE char *list = strlist_join(&names, ", ");
    error_set(err, ERROR_USAGE, "no portal is named");
    if (names.count)
        return advise(err, "Choose one with 'sandbox-admin context use NAME'. There are: %s.",
                      list);
    return advise(err, "To look around, on a throw-away portal:\n"
                       "  sandbox-admin demo\n"
                       "If you were granted a role, run the command that your admin sent:\n"
                       "  sandbox-admin login --portal URL --fingerprint F\n"
                       "If you have a certificate, save it under a name:\n"
                       "  sandbox-admin context add NAME --portal URL --ca FILE --cert FILE\n"
                       "Scripts can set SANDBOX_ADMIN_PORTAL, _CERT, _KEY and _CA.");
}

bool setup_resolve(struct setup *setup, const struct arguments *arguments, struct error *err)
{
    const char *named = settings_named_context(arguments);
    const char *const *values = setup->values;
    AUTO_FREE char *in_use = NULL;

    /* A script that names everything does not depend on anyone's contexts. */
    setup_overlay(setup, arguments);
    const bool complete = values[SETTING_PORTAL] && values[SETTING_CA] && values[SETTING_CERT];
    if ((!named && !complete && !context_in_use(&in_use, err)) ||
        ((named || in_use) && !context_require(&setup->context, named ? named : in_use, err)))
        return false;
    setup_overlay(setup, arguments);
    if (!values[SETTING_PORTAL])
        return refuse_unset(err);
    if (values[SETTING_CA])
        return true;
    error_set(err, ERROR_USAGE, "no authority is named, so the portal cannot be checked");
    return advise(err, "Pass --ca FILE or set SANDBOX_ADMIN_CA. An admin has it as ca.pem.");
}

void setup_free(struct setup *setup)
{
    context_free(&setup->context);
    *setup = (struct setup){0};
}

/* If the error is about a file that the context names, says on which of its lines. */
static bool blame_context(const struct setup *setup, struct error *err)
{
    for (enum setting setting = SETTING_CA; setting < SETTING_COUNT; setting++)
        if (setup->values[setting] && setup->context.exists && !setup->origins[setting] &&
            strstr(err->cause, setup->values[setting]))
            return context_blame(&setup->context, setting, err);
    return false;
}

static char *spare_folder(void)
{
    return path_in_home("XDG_STATE_HOME", ".local/state", "sandbox-admin/renewed");
}

bool setup_load_trust(const struct setup *setup, struct identity *identity, struct error *err)
{
    if (!identity_set_portal(identity, setup->values[SETTING_PORTAL], err))
        return false;
    if (!identity_read_authorities(identity, setup->values[SETTING_CA], err))
        return blame_context(setup, err);
    AUTO_FREE char *spares = spare_folder();
    bundle_adopt(identity, setup->values[SETTING_CA], spares);
    return true;
}

bool setup_load_certificate(const struct setup *setup, struct identity *identity, struct error *err)
{
    const char *const *values = setup->values;
    const struct identity_source source = {values[SETTING_CERT], values[SETTING_KEY],
                                           values[SETTING_PASSPHRASE_FILE]};
    /* With no certificate the call is still made: the portal's refusal says what is needed. */
    if (!source.cert)
        return true;
    if (!identity_open(identity, &source, err))
        return blame_context(setup, err);
    AUTO_FREE char *spares = spare_folder();
    renewal_adopt(identity, source.cert, spares);
    return true;
}

char *settings_outranking(void)
{
    AUTO_BUF struct buf set = {0};
    for (enum setting setting = 0; setting <= SETTING_KEY; setting++)
        if (nonempty(getenv(ways[setting].variable)))
            buf_join(&set, " ", ways[setting].variable);
    return set.length
               ? xasprintf("The environment outranks every context. To use this one: unset %s",
                           set.data)
               : NULL;
}

bool settings_load_identity(const struct arguments *arguments, struct identity *identity,
                            struct error *err)
{
    AUTO_SETUP struct setup setup = {0};
    if (!setup_resolve(&setup, arguments, err))
        return false;
    /* Whoever asks for staging must not reach prod without a word. */
    AUTO_FREE char *warning =
        arguments_value(arguments, &option_context) ? settings_outranking() : NULL;
    if (warning)
        fprintf(stderr, "sandbox-admin: warning: %s\n", warning);
    return setup_load_trust(&setup, identity, err) && setup_load_certificate(&setup, identity, err);
}
