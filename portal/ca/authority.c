#include "portal/ca/authority.h"

#include "base/buf.h"
#include "base/clock.h"
#include "base/crypto/secret.h"
#include "base/file.h"
#include "portal/settings.h"

#include <arpa/inet.h>
#include <openssl/bn.h>
#include <openssl/x509v3.h>
#include <string.h>
#include <unistd.h>

#define KEY_FILE "x509.key"
#define CHAIN_FILE "x509.pem"
#define AUTHORITY_LIFE (3650 * DAY)
#define AUTHORITY_UNIT "sandbox-portal authority"
#define AUTHORITY_CONSTRAINTS "critical,CA:TRUE,pathlen:0"
#define AUTHORITY_USAGE "critical,keyCertSign,cRLSign"

struct profile {
    const char *unit;
    const char *name;
    struct validity validity;
    const char *constraints;
    const char *usage;
    const char *purpose; /* may be NULL, as may the names */
    const char *names;
    bool only_encoded; /* and never used as it is */
};

/* OpenSSL fails here only for want of memory or randomness. */
static void must(int result)
{
    if (result <= 0)
        fatal("cannot make a certificate: %s", pki_failure());
}

static void add_subject_part(X509_NAME *subject, int nid, const char *value)
{
    must(X509_NAME_add_entry_by_NID(subject, nid, MBSTRING_UTF8, (const unsigned char *)value, -1,
                                    -1, 0));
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

/* X509_set_pubkey looks up an encoder and then a decoder, which takes longer than the signing. A
 * certificate made this way can be encoded, but X509_get0_pubkey finds nothing in it. */
static bool set_point(X509 *cert, EVP_PKEY *p256)
{
    unsigned char *point = NULL;
    const size_t length = EVP_PKEY_get1_encoded_public_key(p256, &point);
    return length > 0 && X509_PUBKEY_set0_param(
                             X509_get_X509_PUBKEY(cert), OBJ_nid2obj(NID_X9_62_id_ecPublicKey),
                             V_ASN1_OBJECT, OBJ_nid2obj(NID_X9_62_prime256v1), point, (int)length);
}

/* With no issuer's certificate, the new one signs itself. */
static X509 *sign(EVP_PKEY *issuer_key, X509 *issuer, EVP_PKEY *public_key,
                  const struct profile *profile)
{
    X509 *cert = X509_new();
    must(cert && X509_set_version(cert, X509_VERSION_3));
    must(profile->only_encoded && key_is_p256(public_key) ? set_point(cert, public_key)
                                                          : X509_set_pubkey(cert, public_key));
    set_random_serial(cert);
    add_subject_part(X509_get_subject_name(cert), NID_organizationalUnitName, profile->unit);
    add_subject_part(X509_get_subject_name(cert), NID_commonName, profile->name);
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

struct authority authority_generate(void)
{
    EVP_PKEY *key = key_generate();
    AUTO_FREE char *name = secret_random(8);
    const int64_t now = clock_now();
    X509 *cert = sign(key, NULL, key,
                      &(struct profile){.unit = AUTHORITY_UNIT,
                                        .name = name,
                                        .validity = {now - DAY, now + AUTHORITY_LIFE},
                                        .constraints = AUTHORITY_CONSTRAINTS,
                                        .usage = AUTHORITY_USAGE});
    const struct authority authority = {key, cert, sk_X509_new_null()};
    must(X509_add_cert(authority.chain, cert, X509_ADD_FLAG_UP_REF));
    return authority;
}

/* Named after its key, so that a request which is printed again is the same one. */
char *authority_request(EVP_PKEY *key)
{
    X509_REQ *request = X509_REQ_new();
    must(request && X509_REQ_set_pubkey(request, key));
    AUTO_FREE char *name = xasprintf("sandbox-portal %.8s", key_public_hash(key).text);
    add_subject_part(X509_REQ_get_subject_name(request), NID_organizationalUnitName,
                     AUTHORITY_UNIT);
    add_subject_part(X509_REQ_get_subject_name(request), NID_commonName, name);

    STACK_OF(X509_EXTENSION) *wanted = sk_X509_EXTENSION_new_null();
    must(sk_X509_EXTENSION_push(
        wanted, X509V3_EXT_nconf_nid(NULL, NULL, NID_basic_constraints, AUTHORITY_CONSTRAINTS)));
    must(sk_X509_EXTENSION_push(wanted,
                                X509V3_EXT_nconf_nid(NULL, NULL, NID_key_usage, AUTHORITY_USAGE)));
    must(X509_REQ_add_extensions(request, wanted) && X509_REQ_sign(request, key, EVP_sha256()));
    sk_X509_EXTENSION_pop_free(wanted, X509_EXTENSION_free);
    return csr_take_pem(request);
}

bool authority_save(const struct authority *authority, const char *folder, struct error *err)
{
    AUTO_WIPE char *key_pem = key_to_pem(authority->key);
    AUTO_FREE char *chain = certs_to_pem(authority->chain);
    return file_write_in(folder, KEY_FILE, key_pem, FILE_PRIVATE, err) &&
           file_write_in(folder, CHAIN_FILE, chain, FILE_PUBLIC, err);
}

bool authority_load(struct authority *authority, const char *folder, struct error *err)
{
    AUTO_WIPE char *key_pem = file_read_in(folder, KEY_FILE, err);
    AUTO_FREE char *chain = key_pem ? file_read_in(folder, CHAIN_FILE, err) : NULL;
    if (!chain)
        return false;
    *authority =
        (struct authority){key_from_pem(key_pem), cert_from_pem(chain), certs_from_pem(chain)};
    if (authority->key && certs_find_key(authority->chain, authority->key) == 0)
        return true;
    return fail(err, ERROR_FAILED, "%s/%s is not the key of the first certificate in %s", folder,
                KEY_FILE, CHAIN_FILE);
}

void authority_free(struct authority *authority)
{
    key_release(&authority->key);
    cert_release(&authority->cert);
    certs_release(&authority->chain);
}

void authority_remove_key(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, KEY_FILE);
    unlink(path);
}

X509 *authority_read_certificate(const char *folder, struct error *err)
{
    AUTO_FREE char *chain = file_read_in(folder, CHAIN_FILE, err);
    X509 *cert = chain ? cert_from_pem(chain) : NULL;
    if (chain && !cert)
        error_set(err, ERROR_FAILED, "%s/%s holds no certificate", folder, CHAIN_FILE);
    return cert;
}

bool authority_is_subordinate(const struct authority *authority)
{
    return sk_X509_num(authority->chain) > 1;
}

char *authority_issuer_name(X509 *cert)
{
    BIO *output = BIO_new(BIO_s_mem());
    must(output != NULL);
    if (X509_self_signed(cert, 0) != 1)
        X509_NAME_print_ex(output, X509_get_issuer_name(cert), 0,
                           XN_FLAG_RFC2253 & ~(unsigned long)ASN1_STRFLGS_ESC_MSB);
    char *bytes = NULL;
    const long length = BIO_get_mem_data(output, &bytes);
    char *name = xstrndup(length ? bytes : "", (size_t)length);
    BIO_free(output);
    return name;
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
                  (struct profile){holder_kind_name(kind), id, validity, .purpose = "clientAuth",
                                   .only_encoded = true});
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

bool host_is_address(const char *host)
{
    struct in6_addr address;
    return inet_pton(AF_INET, host, &address) == 1 || inet_pton(AF_INET6, host, &address) == 1;
}

bool host_is_valid(const char *host)
{
    const size_t length =
        strspn(host, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_");
    return host_is_address(host) || (length > 0 && length <= 253 && host[length] == '\0');
}

X509 *authority_issue_server(const struct authority *authority, EVP_PKEY *public_key,
                             const char *hosts, struct validity validity)
{
    AUTO_STRLIST struct strlist each = {0};
    strlist_split(&each, hosts, HOST_SEPARATORS);
    AUTO_BUF struct buf names = {0};
    for (size_t i = 0; i < each.count; i++) {
        buf_join(&names, ",", host_is_address(each.items[i]) ? "IP:" : "DNS:");
        buf_add(&names, each.items[i]);
    }
    return sign_leaf(authority, public_key,
                     (struct profile){"portal", "sandbox-portal", validity, .purpose = "serverAuth",
                                      .names = buf_text(&names)});
}
