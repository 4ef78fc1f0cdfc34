/* Staff certificates: one person makes a request, and an admin signs it. */
#include "base/clock.h"
#include "base/file.h"
#include "base/pki.h"
#include "base/shell.h"
#include "base/text.h"
#include "tui/commands/handlers.h"
#include "tui/settings.h"

#define USUAL_KEY_FILE "admin-key.pem"

const struct option_spec option_role = {"role", .value = "ROLE",
                                        .help = "admin, security, helpdesk, manager or auditor",
                                        .choices = role_names};
const struct option_spec option_csr = {"csr", .value = "FILE", .help = "the request's file"};

/* An existing key is used again and never replaced. */
static EVP_PKEY *find_or_make_key(const char *path, bool exists, struct error *err)
{
    AUTO_KEY EVP_PKEY *made = exists ? NULL : key_generate();
    AUTO_WIPE char *pem = exists ? file_read(path, err) : key_to_pem(made);
    if (!pem || (!exists && !file_write(path, pem, FILE_PRIVATE, err)))
        return NULL;
    EVP_PKEY *key = key_from_pem(pem);
    if (!key) {
        error_set(err, ERROR_FAILED, "%s exists and holds no usable key", path);
        error_set_next(err, "It was left alone. Name another file with --key.");
    }
    return key;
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

void run_admins_request(struct invocation *invocation)
{
    const char *given_key = invocation_option(invocation, &option_key);
    const char *key_path = given_key ? given_key : USUAL_KEY_FILE;
    const char *csr_path = invocation_option(invocation, &option_csr);
    const bool exists = file_exists(key_path);
    const bool to_file = csr_path && !text_equal(csr_path, "-");
    AUTO_ERROR struct error err = {0};
    AUTO_KEY EVP_PKEY *key = find_or_make_key(key_path, exists, &err);
    AUTO_FREE char *csr = key ? csr_create(key) : NULL;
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

static void on_added(struct invocation *invocation, json_t *admin)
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
static char *read_request(const struct invocation *invocation, struct error *err)
{
    const char *path = arguments_require(&invocation->arguments, &option_csr, err);
    if (path && invocation->reporter->owns_terminal && !file_is_ordinary(path)) {
        error_set(err, ERROR_USAGE, "%s is not a file", path);
        error_set_next(err, "Save the request to a file, and name that.");
        return NULL;
    }
    AUTO_WIPE char *text = path ? file_read(path, err) : NULL;
    char *csr = text ? csr_extract(text) : NULL;
    if (text && !csr) {
        error_set(err, ERROR_USAGE, "%s holds no certificate request", path);
        error_set_next(err, "Have them make one with 'sandbox-admin admins request'.");
    }
    return csr;
}

void run_admins_add(struct invocation *invocation)
{
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *csr = arguments_require(&invocation->arguments, &option_role, &err)
                              ? read_request(invocation, &err)
                              : NULL;
    if (!csr) {
        invocation_finish(invocation, &err);
        return;
    }
    AUTO_JSON json_t *body =
        json_pack("{sosososs}", "email", json_from_text(invocation_operand(invocation)), "roles",
                  values_of(invocation, &option_role), "teams", values_of(invocation, &option_team),
                  "csr", csr);
    invocation_send(invocation,
                    (struct api_request){"/v1/admins", body, .effect = API_CHANGES_ONCE}, on_added);
}
