/* Giving someone a role: by their request, by their card, or for them to collect with `login`. */
#include "api/auth/credential.h"
#include "base/clock.h"
#include "base/crypto/pkcs11.h"
#include "base/crypto/pki.h"
#include "base/file.h"
#include "base/shell.h"
#include "base/text.h"
#include "tui/command/rows.h"
#include "tui/settings.h"
#include "tui/staff/staff.h"
#include "tui/users/users.h"

#define DEFAULT_KEY_FILE "admin-key.pem"

const struct option_spec option_role = {"role", .value = "ROLE",
                                        .help = "admin, security, helpdesk, manager or auditor",
                                        .choices = role_names};
static const struct option_spec option_csr = {"csr", .value = "FILE", .help = "the request's file"};
static const struct option_spec option_card = {
    "card", .value = "FILE", .help = "a certificate from your own authority, to be mapped"};

/* An existing key is used again and never replaced. */
static bool find_or_make_key(const struct invocation *invocation, const char *path, bool exists,
                             struct credential *credential, struct error *err)
{
    if (!exists) {
        credential->key = key_generate();
        AUTO_WIPE char *pem = key_to_pem(credential->key);
        return file_write(path, pem, FILE_PRIVATE, err);
    }
    AUTO_SETUP struct setup setup = {0};
    setup_overlay(&setup, &invocation->arguments);
    if (!credential_read(credential, path, CREDENTIAL_KEY, setup.values[SETTING_PASSPHRASE_FILE],
                         err))
        return false;
    if (key_is_p256(credential->key))
        return true;
    error_set(err, ERROR_FAILED, "the key in %s is not a P-256 key", path);
    return advise(err, "It was left alone. Name another with --key.");
}

static bool write_request(const char *path, const char *csr, struct error *err)
{
    AUTO_ERROR struct error absent = {0};
    AUTO_WIPE char *present = file_read(path, &absent);
    if (present && *present && !text_starts_with(present, "-----BEGIN CERTIFICATE REQUEST")) {
        error_set(err, ERROR_FAILED, "%s exists and is not a request", path);
        return advise(err, "It was left alone. Name another file with --csr.");
    }
    return file_write(path, csr, FILE_PUBLIC, err);
}

static void run_admins_request(struct invocation *invocation)
{
    const char *given_key = invocation_option(invocation, &option_key);
    const char *key_path = given_key ? given_key : DEFAULT_KEY_FILE;
    const char *csr_path = invocation_option(invocation, &option_csr);
    const bool exists = pkcs11_is_uri(key_path) || file_exists(key_path);
    const bool to_file = csr_path && !text_equal(csr_path, "-");
    AUTO_ERROR struct error err = {0};
    AUTO_CREDENTIAL struct credential own = {0};
    AUTO_FREE char *csr =
        find_or_make_key(invocation, key_path, exists, &own, &err) ? csr_create(own.key) : NULL;
    if (!csr || (to_file && !write_request(csr_path, csr, &err))) {
        invocation_finish(invocation, &err);
        return;
    }
    AUTO_FREE char *quoted = shell_quote(to_file ? csr_path : "FILE");
    AUTO_FREE char *advice = xasprintf(
        "%s %s; it stays with you. Send the request to an admin, who runs: sandbox-admin admins "
        "add EMAIL --role ROLE --csr %s",
        exists ? "Used the key that was in" : "Made a key in", key_path, quoted);
    AUTO_JSON json_t *value = json_pack("{soss}", "key_file", json_from_text(key_path), "csr", csr);
    invocation_succeed(
        invocation,
        &(struct outcome){.value = value, .text = to_file ? "" : csr, .advice = advice});
}

static void on_granted(struct invocation *invocation, json_t *admin)
{
    AUTO_FREE char *roles = json_display(json_object_get(admin, "roles"));
    AUTO_FREE char *portal = shell_quote(json_text(admin, "portal"));
    AUTO_FREE char *fingerprint = shell_quote(json_text(admin, "authority_fingerprint"));
    AUTO_FREE char *command =
        xasprintf("sandbox-admin login --portal %s --fingerprint %s", portal, fingerprint);
    AUTO_FREE char *advice =
        xasprintf("Granted %s to %s. Send them this command, which holds no secret. The grant "
                  "works once, and lapses %s.",
                  roles, json_text(admin, "email"),
                  clock_relative(json_time(admin, "cert_expires"), api_now(invocation->api)).text);
    json_set_text(admin, "command", command);
    invocation_succeed(invocation,
                       &(struct outcome){.value = admin, .text = command, .advice = advice});
}

static void on_mapped(struct invocation *invocation, json_t *admin)
{
    AUTO_FREE char *roles = json_display(json_object_get(admin, "roles"));
    AUTO_FREE char *summary =
        xasprintf("Mapped the card to %s as %s, until it ends on %s.", json_text(admin, "email"),
                  roles, clock_local(json_time(admin, "cert_expires")).text);
    invocation_succeed(invocation, &(struct outcome){&admins_resource, admin, .summary = summary});
}

static void on_signed(struct invocation *invocation, json_t *admin)
{
    AUTO_FREE char *roles = json_display(json_object_get(admin, "roles"));
    AUTO_FREE char *advice = xasprintf(
        "Added %s as %s, until %s. Send them this certificate and the authority (your --ca file).",
        json_text(admin, "email"), roles, clock_local(json_time(admin, "cert_expires")).text);
    invocation_succeed(invocation, &(struct outcome){.value = admin,
                                                     .text = json_text(admin, "certificate"),
                                                     .advice = advice});
}

static json_t *values_of(const struct invocation *invocation, const struct option_spec *option)
{
    AUTO_STRLIST struct strlist values = {0};
    arguments_values(&invocation->arguments, option, &values);
    return json_from_texts(&values);
}

/* Only the request is taken from the file, so a private key in it is never sent. */
static char *read_request(const char *path, struct error *err)
{
    AUTO_WIPE char *text = file_read(path, err);
    char *csr = text ? csr_extract(text) : NULL;
    if (text && !csr) {
        error_set(err, ERROR_USAGE, "%s holds no certificate request", path);
        error_set_next(err, "Have them make one with 'sandbox-admin admins request'.");
    }
    return csr;
}

static char *read_card(const char *path, struct error *err)
{
    size_t length = 0;
    AUTO_WIPE char *bytes = file_read_bytes(path, &length, err);
    AUTO_CERTS STACK_OF(X509) *certs = bytes ? certs_from_bytes(bytes, length) : NULL;
    if (sk_X509_num(certs) > 0)
        return certs_to_pem(certs);
    if (bytes) {
        error_set(err, ERROR_USAGE, "%s holds no certificate", path);
        error_set_next(err,
                       "Have them export the card's certificate, as PEM or DER, without its key.");
    }
    return NULL;
}

/* The first whose option is given counts. The option's name is also that of the body's member. */
static const struct way {
    const struct option_spec *option;
    char *(*read)(const char *path, struct error *err);
    void (*replied)(struct invocation *invocation, json_t *admin);
} ways[] = {
    {&option_csr, read_request, on_signed},
    {&option_card, read_card, on_mapped},
    {.replied = on_granted},
};

static bool attach(const struct invocation *invocation, const struct way *way, json_t *body,
                   struct error *err)
{
    if (invocation_option(invocation, &option_csr) && invocation_option(invocation, &option_card))
        return fail(err, ERROR_USAGE, "give only one of --csr and --card");
    const char *path = arguments_require(&invocation->arguments, way->option, err);
    if (path && invocation->reporter->owns_terminal && !file_is_ordinary(path)) {
        error_set(err, ERROR_USAGE, "%s is not a file", path);
        return advise(err, "Save it to a file, and name that.");
    }
    AUTO_FREE char *pem = path ? way->read(path, err) : NULL;
    json_set_text(body, way->option->name, pem);
    return pem != NULL;
}

static void run_admins_add(struct invocation *invocation)
{
    const struct way *way = ways;
    while (way->option && !invocation_option(invocation, way->option))
        way++;
    AUTO_ERROR struct error err = {0};
    AUTO_JSON json_t *body = json_pack(
        "{sososo}", "email", json_from_text(invocation_operand(invocation)), "roles",
        values_of(invocation, &option_role), "teams", values_of(invocation, &option_team));
    if (arguments_require(&invocation->arguments, &option_role, &err) &&
        (!way->option || attach(invocation, way, body, &err)))
        invocation_send(invocation,
                        (struct api_request){"/v1/admins", body, .effect = API_CHANGES_ONCE},
                        way->replied);
    else
        invocation_finish(invocation, &err);
}

const struct command *const staff_commands[] = {
    COMMAND("admins list", "[FILTER]", "list staff certificates", LIST_OF(admins_resource)),
    COMMAND("admins request", "[--key FILE] [--csr FILE]",
            "make a key, and print a request to be signed", run_admins_request,
            .traits = COMMAND_LOCAL, .options = OPTIONS(&option_csr)),
    COMMAND("admins add", "EMAIL --role ROLE [--csr FILE | --card FILE]",
            "grant a role, sign a request, or map a card", run_admins_add, TAKES_ONE, NULL,
            PERMIT_ADD_ADMIN, COMMAND_CHANGES,
            .options = OPTIONS(&option_role, &option_team, &option_csr, &option_card),
            .repeatable = OPTIONS(&option_role, &option_team)),
    &admins_renew_command,
    &admins_revoke_command,
    NULL,
};
