#include "portal/ca/authority.h"

#include "base/buf.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/secret.h"

#include <arpa/inet.h>
#include <openssl/bn.h>
#include <openssl/x509v3.h>
#include <string.h>

#define KEY_FILE "x509.key"
#define BUNDLE_FILE "x509.pem"
#define AUTHORITY_LIFE (3650 * DAY)
#define SERVER_LIFE (397 * DAY)

struct profile {
    const char *unit;
    const char *name;
    struct validity validity;
    const char *constraints;
    const char *usage;
    const char *purpose; /* may be NULL, as may the names */
    const char *names;
};

/* OpenSSL fails here only for want of memory or randomness. */
static void must(int result)
{
    if (result <= 0)
        fatal("cannot make a certificate: %s", pki_failure());
}

static void add_subject_part(X509 *cert, int nid, const char *value)
{
    must(X509_NAME_add_entry_by_NID(X509_get_subject_name(cert), nid, MBSTRING_UTF8,
                                    (const unsigned char *)value, -1, -1, 0));
}

static void add_extension(X509 *cert, X509V3_CTX *context, int nid, const char *value)
{
    if (!value)
        return;
    X509_EXTENSION *extension = X509V3_EXT_nconf_nid(NULL, context, nid, value);
    must(extension && X509_add_ext(cert, extension, -1));
    X509_EXTENSION_free(extension);
}

static void set_random_serial(X509 *cert)
{
    BIGNUM *serial = BN_new();
    must(serial && BN_rand(serial, 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
         BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(cert)));
    BN_free(serial);
}

/* With no issuer's certificate, the new one signs itself. */
static X509 *sign(EVP_PKEY *issuer_key, X509 *issuer, EVP_PKEY *public_key,
                  const struct profile *profile)
{
    X509 *cert = X509_new();
    must(cert && X509_set_version(cert, X509_VERSION_3) && X509_set_pubkey(cert, public_key));
    set_random_serial(cert);
    add_subject_part(cert, NID_organizationalUnitName, profile->unit);
    add_subject_part(cert, NID_commonName, profile->name);
    must(X509_set_issuer_name(cert, X509_get_subject_name(issuer ? issuer : cert)));
    must(ASN1_TIME_set(X509_getm_notBefore(cert), (time_t)(profile->validity.from / SECOND)) &&
         ASN1_TIME_set(X509_getm_notAfter(cert), (time_t)(profile->validity.until / SECOND)));

    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, issuer ? issuer : cert, cert, NULL, NULL, 0);
    add_extension(cert, &context, NID_basic_constraints, profile->constraints);
    add_extension(cert, &context, NID_key_usage, profile->usage);
    add_extension(cert, &context, NID_ext_key_usage, profile->purpose);
    add_extension(cert, &context, NID_subject_alt_name, profile->names);
    add_extension(cert, &context, NID_subject_key_identifier, "hash");
    add_extension(cert, &context, NID_authority_key_identifier, issuer ? "keyid" : NULL);
    must(X509_sign(cert, issuer_key, EVP_sha256()));
    return cert;
}

bool authority_create(const char *folder, struct error *err)
{
    AUTO_KEY EVP_PKEY *key = key_generate();
    AUTO_FREE char *name = secret_random(8);
    const int64_t now = clock_now();
    AUTO_CERT X509 *cert = sign(key, NULL, key,
                                &(struct profile){.unit = "sandbox-portal authority",
                                                  .name = name,
                                                  .validity = {now - DAY, now + AUTHORITY_LIFE},
                                                  .constraints = "critical,CA:TRUE,pathlen:0",
                                                  .usage = "critical,keyCertSign,cRLSign"});
    AUTO_WIPE char *key_pem = key_to_pem(key);
    AUTO_FREE char *cert_pem = cert_to_pem(cert);
    return folder_create(folder, err) &&
           file_write_in(folder, KEY_FILE, key_pem, FILE_PRIVATE, err) &&
           file_write_in(folder, BUNDLE_FILE, cert_pem, FILE_PUBLIC, err);
}

bool authority_load(struct authority *authority, const char *folder, struct error *err)
{
    AUTO_WIPE char *key_pem = file_read_in(folder, KEY_FILE, err);
    authority->bundle = key_pem ? file_read_in(folder, BUNDLE_FILE, err) : NULL;
    if (!authority->bundle)
        return false;
    authority->key = key_from_pem(key_pem);
    authority->cert = cert_from_pem(authority->bundle);
    if (authority->key && authority->cert &&
        X509_check_private_key(authority->cert, authority->key) == 1)
        return true;
    error_set(err, ERROR_FAILED, "%s/%s is not the key of the first certificate in %s", folder,
              KEY_FILE, BUNDLE_FILE);
    return advise(err, "Put both files back from a backup.");
}

void authority_free(struct authority *authority)
{
    key_release(&authority->key);
    cert_release(&authority->cert);
    string_release(&authority->bundle);
}

struct validity validity_from(int64_t now, int64_t span)
{
    return (struct validity){now - MINUTE, now + span};
}

static X509 *sign_leaf(const struct authority *authority, EVP_PKEY *public_key,
                       struct profile profile)
{
    profile.constraints = "critical,CA:FALSE";
    profile.usage = "critical,digitalSignature";
    return sign(authority->key, authority->cert, public_key, &profile);
}

struct issued authority_issue(const struct authority *authority, EVP_PKEY *public_key,
                              enum holder_kind kind, const char *id, struct validity validity)
{
    AUTO_CERT X509 *cert =
        sign_leaf(authority, public_key,
                  (struct profile){holder_kind_name(kind), id, validity, .purpose = "clientAuth"});
    const ASN1_INTEGER *number = X509_get0_serialNumber(cert);
    struct buf serial = {0};
    for (int i = 0; i < ASN1_STRING_length(number); i++)
        buf_printf(&serial, "%02X", ASN1_STRING_get0_data(number)[i]);
    return (struct issued){cert_to_pem(cert), buf_take(&serial), cert_not_after(cert)};
}

void issued_free(struct issued *issued)
{
    string_release(&issued->pem);
    string_release(&issued->serial);
}

static bool is_ip_address(const char *host)
{
    struct in6_addr address;
    return inet_pton(AF_INET, host, &address) == 1 || inet_pton(AF_INET6, host, &address) == 1;
}

bool host_is_valid(const char *host)
{
    const size_t length =
        strspn(host, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_");
    return is_ip_address(host) || (length > 0 && length <= 253 && host[length] == '\0');
}

X509 *authority_issue_server(const struct authority *authority, EVP_PKEY *public_key,
                             const struct strlist *hosts)
{
    AUTO_BUF struct buf names = {0};
    for (size_t i = 0; i < hosts->count; i++) {
        buf_join(&names, ",", is_ip_address(hosts->items[i]) ? "IP:" : "DNS:");
        buf_add(&names, hosts->items[i]);
    }
    const int64_t now = clock_now();
    return sign_leaf(authority, public_key,
                     (struct profile){"portal", "sandbox-portal", .purpose = "serverAuth",
                                      .validity = {now - DAY, now + SERVER_LIFE},
                                      .names = buf_text(&names)});
}
