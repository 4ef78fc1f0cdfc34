#include "portal/ca/subordinate.h"

#include "api/model/trust.h"
#include "base/clock.h"
#include "base/file.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#define KEY_FILE "request.key"

static EVP_PKEY *read_key(const char *portal_folder, struct error *err)
{
    AUTO_FREE char *path = path_join(portal_folder, KEY_FILE);
    if (!file_exists(path)) {
        error_set(err, ERROR_CONFLICT, "no request for an authority is waiting to be signed");
        error_set_next(err, "Make one with 'sandbox-admin authorities request', or on the portal's "
                            "host with 'sandbox-portal request-authority'.");
        return NULL;
    }
    AUTO_WIPE char *pem = file_read(path, err);
    EVP_PKEY *key = pem ? key_from_pem(pem) : NULL;
    if (pem && !key) {
        error_set(err, ERROR_FAILED, "%s holds no key", path);
        error_set_next(err, "Remove it, and make a new request.");
    }
    return key;
}

char *subordinate_request(const char *portal_folder, struct error *err)
{
    AUTO_FREE char *path = path_join(portal_folder, KEY_FILE);
    if (!file_exists(path)) {
        AUTO_KEY EVP_PKEY *fresh = key_generate();
        AUTO_WIPE char *pem = key_to_pem(fresh);
        if (!folder_create(portal_folder, err) || !file_write(path, pem, FILE_PRIVATE, err))
            return NULL;
    }
    AUTO_KEY EVP_PKEY *key = read_key(portal_folder, err);
    return key ? authority_request(key) : NULL;
}

void subordinate_forget(const char *portal_folder, const struct authority *installed)
{
    AUTO_ERROR struct error absent = {0};
    AUTO_KEY EVP_PKEY *key = read_key(portal_folder, &absent);
    AUTO_FREE char *path = path_join(portal_folder, KEY_FILE);
    if (key && EVP_PKEY_eq(key, installed->key) == 1)
        unlink(path);
}

static bool find_own(struct authority *authority, STACK_OF(X509) * given, struct error *err)
{
    const int own = certs_find_key(given, authority->key);
    if (own >= 0 && (authority->cert = X509_dup(sk_X509_value(given, own))))
        return true;
    error_set(err, ERROR_USAGE,
              "no certificate in the chain is for the key of the portal's request");
    return advise(err, "Have the latest request signed, and put that certificate in the file.");
}

static const char *profile_fault(X509 *cert)
{
    if (!(X509_get_extension_flags(cert) & EXFLAG_CA))
        return "is not an authority's: it lacks basicConstraints CA:TRUE";
    if (!(X509_get_key_usage(cert) & KU_KEY_CERT_SIGN))
        return "may not sign certificates: its keyUsage lacks keyCertSign";
    if (!X509_get0_subject_key_id(cert))
        return "has no subjectKeyIdentifier";
    return NULL;
}

static bool check_profile(X509 *cert, struct error *err)
{
    const char *fault = profile_fault(cert);
    if (!fault)
        return true;
    error_set(err, ERROR_USAGE, "the signed certificate %s", fault);
    return advise(err, "Have the request signed again, as a subordinate authority.");
}

/* Only roots are trusted, so the chain must be whole. Returns it, from the leaf on. */
static STACK_OF(X509) * verify(X509 *leaf, STACK_OF(X509) * given, int purpose, struct error *err)
{
    X509_STORE_CTX *context = X509_STORE_CTX_new();
    if (!context || !X509_STORE_CTX_init(context, NULL, leaf, given) ||
        !X509_STORE_CTX_set_purpose(context, purpose))
        fatal("out of memory");
    X509_STORE_CTX_set0_trusted_stack(context, given);
    X509_VERIFY_PARAM_set_auth_level(X509_STORE_CTX_get0_param(context), LEAST_STRENGTH);
    STACK_OF(X509) *chain =
        X509_verify_cert(context) == 1 ? X509_STORE_CTX_get1_chain(context) : NULL;
    const int fault = X509_STORE_CTX_get_error(context);
    X509_STORE_CTX_free(context);
    ERR_clear_error();
    if (chain)
        return chain;

    if (fault == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT ||
        fault == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY) {
        error_set(err, ERROR_USAGE, "the chain does not reach a root");
        error_set_next(err, "Add to the file every authority above the portal's, the root too.");
        return NULL;
    }
    error_set(err, ERROR_USAGE, "under this chain, %s certificate would be refused: %s",
              purpose == X509_PURPOSE_SSL_SERVER ? "the portal's own" : "a laptop's",
              X509_verify_cert_error_string(fault));
    error_set_next(err, "The chain must be valid now, and allow the portal's `hosts`, both "
                        "serverAuth and clientAuth, and one more authority in its path length.");
    return NULL;
}

/* Trial certificates meet every constraint in the chain that real ones would. */
static bool try_out(struct authority *authority, STACK_OF(X509) * given, const char *hosts,
                    struct error *err)
{
    AUTO_KEY EVP_PKEY *key = key_generate();
    const struct validity brief = validity_from(clock_now(), MINUTE);
    AUTO_CERT X509 *server = authority_issue_server(authority, key, hosts, brief);
    AUTO_FREE char *id = holder_new_id(HOLDER_DEVICE);
    AUTO_ISSUED struct issued issued = authority_issue(authority, key, HOLDER_DEVICE, id, brief);
    AUTO_CERT X509 *client = cert_from_pem(issued.pem);
    AUTO_CERTS STACK_OF(X509) *served = verify(server, given, X509_PURPOSE_SSL_SERVER, err);
    authority->chain = served ? verify(client, given, X509_PURPOSE_SSL_CLIENT, err) : NULL;
    X509_free(sk_X509_shift(authority->chain));
    return authority->chain != NULL;
}

static bool check_life(const struct authority *authority, struct error *err)
{
    const int64_t end = certs_not_after(authority->chain);
    if (end - clock_now() > AUTHORITY_NOTICE)
        return true;
    error_set(err, ERROR_USAGE, "the chain ends %s, which leaves no time to replace it",
              clock_relative(end, clock_now()).text);
    return advise(err, "Have the request signed for a year or more.");
}

bool subordinate_accept(struct authority *authority, const char *portal_folder, const char *chain,
                        const char *hosts, struct error *err)
{
    AUTO_CERTS STACK_OF(X509) *given = certs_from_pem(chain);
    return (authority->key = read_key(portal_folder, err)) && find_own(authority, given, err) &&
           check_profile(authority->cert, err) && try_out(authority, given, hosts, err) &&
           check_life(authority, err);
}
