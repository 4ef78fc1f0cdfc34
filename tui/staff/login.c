/* Collecting a role by the enrollment sign-in, and keeping the result as a context. */
#include "api/auth/sign_in.h"
#include "base/clock.h"
#include "base/crypto/secret.h"
#include "base/file.h"
#include "base/net/url.h"
#include "base/text.h"
#include "tui/settings.h"
#include "tui/staff/staff.h"

#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#define KEY_FILE_PREFIX "staff-"

static const struct option_spec option_fingerprint = {
    "fingerprint", .value = "F", .help = "that of the portal's authority, in place of --ca"};
static const struct option_spec option_no_browser = {"no-browser",
                                                     .help = "only print the link for signing in"};

static bool is_for(const struct context *context, const char *portal)
{
    AUTO_ERROR struct error checked_on_loading = {0};
    AUTO_FREE char *own = context->exists
                              ? url_of_portal(context->values[SETTING_PORTAL], &checked_on_loading)
                              : NULL;
    return text_equal(own, portal);
}

/* One that is for this portal already, or else a new one named after it. */
static bool find_for_portal(struct context *context, const char *in_use, const char *portal,
                            struct error *err)
{
    AUTO_STRLIST struct strlist names = {0};
    if (in_use)
        strlist_add(&names, in_use);
    context_names(&names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_ERROR struct error not_this_one = {0};
        if (context_find(context, names.items[i], &not_this_one) && is_for(context, portal))
            return true;
    }
    AUTO_FREE char *host = url_host(portal);
    const char *stem = context_name_is_valid(host) ? host : "portal";
    AUTO_FREE char *name = strlist_has(&names, stem)
                               ? xasprintf("%s-%u", stem, (unsigned)url_port(portal))
                               : xstrdup(stem);
    return context_find(context, name, err);
}

static bool choose_context(struct setup *setup, const struct arguments *arguments,
                           struct identity *identity, struct error *err)
{
    struct context *context = &setup->context;
    const char *named = settings_named_context(arguments);
    AUTO_FREE char *in_use = NULL;
    setup_overlay(setup, arguments);
    const char *given = setup->values[SETTING_PORTAL];
    if ((given && !identity_set_portal(identity, given, err)) || !context_in_use(&in_use, err))
        return false;
    const char *name = named ? named : given ? NULL : in_use;
    if (name ? !context_find(context, name, err)
             : given && !find_for_portal(context, in_use, identity->portal, err))
        return false;

    setup_overlay(setup, arguments);
    if (!setup->values[SETTING_PORTAL]) {
        error_set(err, ERROR_USAGE, "no portal is named");
        return advise(err, "Run the command that your admin sent:\n  sandbox-admin login --portal "
                           "URL --fingerprint F");
    }
    if (!identity_set_portal(identity, setup->values[SETTING_PORTAL], err))
        return false;
    if (!context->exists || is_for(context, identity->portal))
        return true;
    error_set(err, ERROR_CONFLICT, "context %s is for another portal, %s", context->name,
              context->values[SETTING_PORTAL]);
    return advise(err, "Give this one a name of its own with --context NAME.");
}

static bool choose_trust(const struct setup *setup, const struct arguments *arguments,
                         struct identity *identity, struct error *err)
{
    const char *fingerprint = arguments_value(arguments, &option_fingerprint);
    if (fingerprint ? arguments_value(arguments, &option_ca) != NULL : !setup->values[SETTING_CA]) {
        error_set(err, ERROR_USAGE, "give one of --ca and --fingerprint");
        return advise(err,
                      "That is how you know that the portal is the real one. An admin has both.");
    }
    return fingerprint ? identity_trust_fingerprint(identity, fingerprint, err)
                       : setup_load_trust(setup, identity, err);
}

/* Under a new name, so that no key is ever written over and one rename makes the switch. */
static bool save(struct context *context, const struct enrolling *enrolling, const json_t *admin,
                 struct error *err)
{
    AUTO_CERT X509 *cert = cert_from_pem(json_text(admin, "certificate"));
    AUTO_CERTS STACK_OF(X509) *bundle = certs_from_pem(json_text(admin, "authorities"));
    if (!cert || sk_X509_num(bundle) == 0 ||
        EVP_PKEY_eq(X509_get0_pubkey(cert), enrolling->key) != 1) {
        error_set(err, ERROR_FAILED, "the portal sent no certificate for this key");
        return advise(err, "Nothing was changed here. Tell an admin.");
    }
    AUTO_FREE char *authorities = certs_to_pem(bundle);
    AUTO_FREE char *cert_pem = cert_to_pem(cert);
    AUTO_WIPE char *key_pem = key_to_pem(enrolling->key);
    AUTO_WIPE char *both = xasprintf("%s%s", key_pem, cert_pem);
    char **values = context->values;
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        string_release(&values[setting]);
    values[SETTING_PORTAL] = xstrdup(enrolling->identity->portal);
    values[SETTING_CA] = path_join(context->folder, "ca.pem");
    values[SETTING_CERT] = xasprintf("%s/" KEY_FILE_PREFIX "%.8s.pem", context->folder,
                                     key_public_hash(enrolling->key).text);
    return file_write(values[SETTING_CERT], both, FILE_PRIVATE, err) &&
           file_write(values[SETTING_CA], authorities, FILE_PUBLIC, err) &&
           context_save(context, err) && context_use(context->name, err);
}

/* The file of an earlier login to the same record, which the new one makes needless; or NULL. */
static char *superseded_file(const struct context *context, const json_t *admin)
{
    AUTO_FREE char *made_here = path_join(context->folder, KEY_FILE_PREFIX);
    const char *path = context->values[SETTING_CERT];
    AUTO_ERROR struct error absent = {0};
    AUTO_WIPE char *text =
        path && text_starts_with(path, made_here) ? file_read(path, &absent) : NULL;
    AUTO_CERT X509 *cert = text ? cert_from_pem(text) : NULL;
    AUTO_FREE char *id = cert ? cert_subject_part(cert, NID_commonName) : NULL;
    return cert && text_equal(id, json_text(admin, "id")) ? xstrdup(path) : NULL;
}

static json_t *collect(const struct enrolling *enrolling, const char *code, void *context,
                       struct error *err)
{
    json_t *admin = enrolling_collect(enrolling, code, err);
    AUTO_FREE char *old = superseded_file(context, admin);
    if (admin && !save(context, enrolling, admin, err))
        json_release(&admin);
    if (admin && old)
        unlink(old);
    return admin;
}

static char *say_who(const json_t *admin)
{
    AUTO_FREE char *roles = json_display(json_object_get(admin, "roles"));
    return xasprintf("Logged in as %s (%s).", json_text(admin, "email"), roles);
}

static json_t *log_in(struct setup *setup, const struct arguments *arguments, struct error *err)
{
    AUTO_IDENTITY struct identity identity = {0};
    if (!choose_context(setup, arguments, &identity, err) ||
        !choose_trust(setup, arguments, &identity, err))
        return NULL;

    /* An old certificate, even an expired one, keeps its record. A grant needs none. */
    AUTO_ERROR struct error unusable = {0};
    if (!setup_load_certificate(setup, &identity, &unusable)) {
        error_prefix(&unusable, "warning: going on without your old certificate");
        error_report("sandbox-admin", &unusable);
    }
    struct utsname machine = {0};
    uname(&machine);
    AUTO_JSON json_t *request = json_pack("{sb}", "staff", true);
    json_set_text(request, "name", *machine.nodename ? machine.nodename : "unnamed");
    json_set_text(request, "os", machine.sysname);
    AUTO_ENROLLING struct enrolling enrolling = {setup->context.folder, .identity = &identity};
    const struct sign_in_plan plan = {
        request,         !arguments_value(arguments, &option_no_browser),
        stderr,          collect,
        &setup->context, "You are logged in",
        say_who};
    return sign_in_run(&enrolling, &plan, err);
}

static void run_login(struct invocation *invocation)
{
    AUTO_ERROR struct error err = {0};
    AUTO_SETUP struct setup setup = {0};
    AUTO_JSON json_t *admin = log_in(&setup, &invocation->arguments, &err);
    if (!admin) {
        invocation_finish(invocation, &err);
        return;
    }
    AUTO_FREE char *summary = say_who(admin);
    AUTO_FREE char *warning = settings_outranking();
    AUTO_SHEET struct sheet sheet = {0};
    sheet_fact(&sheet, "Context", TONE_PLAIN, "%s, now in use", setup.context.name);
    describe_certificate(&sheet, admin, clock_now());
    sheet_fact(&sheet, "", TONE_PLAIN, "It renews itself as you use it.");
    json_set_text(admin, "context", setup.context.name);
    invocation_succeed(
        invocation,
        &(struct outcome){.value = admin,
                          .sheet = &sheet,
                          .summary = summary,
                          .advice = warning ? warning : "Run sandbox-admin to open the console."});
}

const struct command login_command = {"login",
                                      "",
                                      "sign in to collect a role that you were granted",
                                      run_login,
                                      .traits = COMMAND_LOCAL | COMMAND_CHANGES,
                                      .options = OPTIONS(&option_fingerprint, &option_no_browser)};
