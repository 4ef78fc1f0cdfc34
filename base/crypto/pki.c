#include "base/crypto/pki.h"

#include "base/buf.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void key_release(EVP_PKEY **key)
{
    EVP_PKEY_free(*key);
    *key = NULL;
}

void cert_release(X509 **cert)
{
    X509_free(*cert);
    *cert = NULL;
}

void certs_release(STACK_OF(X509) * *certs)
{
    sk_X509_pop_free(*certs, X509_free);
    *certs = NULL;
}

const char *pki_failure(void)
{
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    ERR_clear_error();
    return reason ? reason : "OpenSSL gave no reason";
}

static BIO *open_text(const char *pem)
{
    BIO *input = BIO_new_mem_buf(pem, -1);
    if (!input)
        fatal("out of memory");
    return input;
}

/* Errors left on the thread's queue would be taken for those of its next TLS call. */
static void close_text(BIO *input)
{
    BIO_free(input);
    ERR_clear_error();
}

static char *take_written(BIO *output, int result)
{
    if (result != 1)
        fatal("cannot write PEM: %s", pki_failure());
    char *bytes = NULL;
    const long length = BIO_get_mem_data(output, &bytes);
    char *text = xstrndup(bytes, (size_t)length);
    BIO_free(output);
    return text;
}

EVP_PKEY *key_generate(void)
{
    EVP_PKEY *key = EVP_EC_gen("P-256");
    if (!key)
        fatal("cannot make a key: %s", pki_failure());
    return key;
}

char *key_to_pem(const EVP_PKEY *key)
{
    BIO *output = BIO_new(BIO_s_secmem());
    return take_written(output, PEM_write_bio_PrivateKey(output, key, NULL, NULL, 0, NULL, NULL));
}

EVP_PKEY *key_unlock(const char *pem, const char *passphrase)
{
    BIO *input = open_text(pem);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(input, NULL, NULL, (char *)passphrase);
    close_text(input);
    return key;
}

EVP_PKEY *key_from_pem(const char *pem)
{
    return key_unlock(pem, ""); /* with none at all, OpenSSL would prompt on the terminal */
}

struct sha256_hex key_public_hash(const EVP_PKEY *key)
{
    unsigned char *der = NULL;
    const int length = i2d_PUBKEY(key, &der);
    if (length < 0)
        fatal("cannot encode a key: %s", pki_failure());
    const struct sha256_hex hash = sha256_hex(der, (size_t)length);
    OPENSSL_free(der);
    return hash;
}

char *csr_take_pem(X509_REQ *request)
{
    BIO *output = BIO_new(BIO_s_mem());
    char *pem = take_written(output, PEM_write_bio_X509_REQ(output, request));
    X509_REQ_free(request);
    return pem;
}

static X509_REQ *csr_from_pem(const char *pem)
{
    BIO *input = open_text(pem);
    char no_passphrase[] = "";
    X509_REQ *request = PEM_read_bio_X509_REQ(input, NULL, NULL, no_passphrase);
    close_text(input);
    return request;
}

char *csr_extract(const char *text)
{
    X509_REQ *request = csr_from_pem(text);
    return request ? csr_take_pem(request) : NULL;
}

char *csr_create(EVP_PKEY *key)
{
    X509_REQ *request = X509_REQ_new();
    if (!request ||
        !X509_NAME_add_entry_by_NID(X509_REQ_get_subject_name(request), NID_commonName,
                                    MBSTRING_ASC, (const unsigned char *)"request", -1, -1, 0) ||
        !X509_REQ_set_pubkey(request, key) || !X509_REQ_sign(request, key, EVP_sha256()))
        fatal("cannot make a certificate request: %s", pki_failure());
    return csr_take_pem(request);
}

bool key_is_p256(const EVP_PKEY *key)
{
    char curve[32] = "";
    return EVP_PKEY_get_group_name(key, curve, sizeof curve, NULL) &&
           text_equal(curve, SN_X9_62_prime256v1);
}

static const char *csr_fault(X509_REQ *request)
{
    EVP_PKEY *key = request ? X509_REQ_get0_pubkey(request) : NULL;
    char encoding[32] = "";
    if (!key)
        return "this is not a certificate request in PEM";
    if (!key_is_p256(key) ||
        !EVP_PKEY_get_utf8_string_param(key, "encoding", encoding, sizeof encoding, NULL) ||
        !text_equal(encoding, "named_curve"))
        return "the certificate request is not for a P-256 key";
    if (X509_REQ_verify(request, key) != 1)
        return "the certificate request is not signed by its own key";
    return NULL;
}

EVP_PKEY *csr_public_key(const char *pem, struct error *err)
{
    X509_REQ *request = csr_from_pem(pem);
    const char *fault = csr_fault(request);
    EVP_PKEY *key = fault ? NULL : X509_REQ_get_pubkey(request);
    X509_REQ_free(request);
    ERR_clear_error();
    if (fault)
        error_set(err, ERROR_USAGE, "%s", fault);
    return key;
}

char *cert_to_pem(const X509 *cert)
{
    BIO *output = BIO_new(BIO_s_mem());
    return take_written(output, PEM_write_bio_X509(output, cert));
}

static X509 *read_cert(BIO *input)
{
    char no_passphrase[] = "";
    return PEM_read_bio_X509(input, NULL, NULL, no_passphrase);
}

X509 *cert_from_pem(const char *pem)
{
    BIO *input = open_text(pem);
    X509 *cert = read_cert(input);
    close_text(input);
    return cert;
}

STACK_OF(X509) * certs_from_pem(const char *pem)
{
    STACK_OF(X509) *certs = sk_X509_new_null();
    BIO *input = open_text(pem);
    for (X509 *cert = read_cert(input); cert; cert = read_cert(input))
        if (!sk_X509_push(certs, cert))
            fatal("out of memory");
    close_text(input);
    return certs;
}

STACK_OF(X509) * certs_from_bytes(const char *bytes, size_t length)
{
    const unsigned char *der = (const unsigned char *)bytes;
    AUTO_CERT X509 *cert = d2i_X509(NULL, &der, (long)length);
    AUTO_FREE char *pem = cert ? cert_to_pem(cert) : NULL;
    return certs_from_pem(pem ? pem : bytes);
}

char *certs_to_pem(const STACK_OF(X509) * certs)
{
    struct buf text = {0};
    for (int i = 0; i < sk_X509_num(certs); i++) {
        AUTO_FREE char *pem = cert_to_pem(sk_X509_value(certs, i));
        buf_add(&text, pem);
    }
    return buf_take(&text);
}

int certs_find_key(const STACK_OF(X509) * certs, const EVP_PKEY *key)
{
    int at = 0;
    while (at < sk_X509_num(certs) &&
           EVP_PKEY_eq(X509_get0_pubkey(sk_X509_value(certs, at)), key) != 1)
        at++;
    ERR_clear_error();
    return at < sk_X509_num(certs) ? at : -1;
}

int64_t certs_not_after(const STACK_OF(X509) * certs)
{
    int64_t end = INT64_MAX;
    for (int i = 0; i < sk_X509_num(certs); i++)
        end = LESSER(end, cert_not_after(sk_X509_value(certs, i)));
    return end;
}

void cert_split_bundle(const char *pem, struct strlist *certs)
{
    AUTO_CERTS STACK_OF(X509) *all = certs_from_pem(pem);
    for (int i = 0; i < sk_X509_num(all); i++)
        strlist_own(certs, cert_to_pem(sk_X509_value(all, i)));
}

static int64_t from_asn1_time(const ASN1_TIME *time)
{
    ASN1_TIME *origin = ASN1_TIME_set(NULL, 0);
    int days = 0;
    int seconds = 0;
    ASN1_TIME_diff(&days, &seconds, origin, time);
    ASN1_TIME_free(origin);
    return days * DAY + seconds * SECOND;
}

int64_t cert_not_before(const X509 *cert)
{
    return from_asn1_time(X509_get0_notBefore(cert));
}

int64_t cert_not_after(const X509 *cert)
{
    return from_asn1_time(X509_get0_notAfter(cert));
}

char *cert_subject_part(const X509 *cert, int nid)
{
    const X509_NAME *subject = X509_get_subject_name(cert);
    const int at = X509_NAME_get_index_by_NID(subject, nid, -1);
    if (at < 0)
        return xstrdup("");
    const ASN1_STRING *value = X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, at));
    return xstrndup((const char *)ASN1_STRING_get0_data(value), (size_t)ASN1_STRING_length(value));
}

char *cert_fingerprint(const X509 *cert)
{
    unsigned char *der = NULL;
    const int length = i2d_X509(cert, &der);
    if (length < 0)
        fatal("cannot encode a certificate: %s", pki_failure());
    char *fingerprint = xasprintf("sha256:%s", sha256_hex(der, (size_t)length).text);
    OPENSSL_free(der);
    return fingerprint;
}

char *fingerprint_normalise(const char *text)
{
    if (strchr(text, '='))
        text = strchr(text, '=') + 1;
    else if (strncasecmp(text, "sha256:", strlen("sha256:")) == 0)
        text += strlen("sha256:");
    AUTO_BUF struct buf digits = {0};
    for (; *text; text++) {
        if (isxdigit((unsigned char)*text))
            buf_add_char(&digits, (char)tolower((unsigned char)*text));
        else if (*text != ':' && *text != ' ')
            return NULL;
    }
    return digits.length == 64 ? xasprintf("sha256:%s", buf_text(&digits)) : NULL;
}

static char *read_pkcs7(const char *bytes, size_t length)
{
    const unsigned char *der = (const unsigned char *)bytes;
    BIO *text = BIO_new_mem_buf(bytes, (int)length);
    char no_passphrase[] = "";
    PKCS7 *envelope = d2i_PKCS7(NULL, &der, (long)length);
    if (!envelope)
        envelope = PEM_read_bio_PKCS7(text, NULL, NULL, no_passphrase);
    const bool has_certs = envelope && PKCS7_type_is_signed(envelope) && envelope->d.sign;
    char *pem = certs_to_pem(has_certs ? envelope->d.sign->cert : NULL);
    PKCS7_free(envelope);
    BIO_free(text);
    ERR_clear_error();
    return pem;
}

char *certificate_file_read(const char *path, struct error *err)
{
    size_t length = 0;
    AUTO_WIPE char *bytes = file_read_bytes(path, &length, err);
    if (!bytes)
        return NULL;
    AUTO_CERTS STACK_OF(X509) *certs = certs_from_bytes(bytes, length);
    AUTO_FREE char *pem = sk_X509_num(certs) > 0 ? certs_to_pem(certs) : read_pkcs7(bytes, length);
    if (*pem)
        return string_take(&pem);
    error_set(err, ERROR_USAGE, "%s holds no certificate", path);
    error_set_next(err, "It should be PKCS #7, DER, or UTF-8 text with a line -----BEGIN "
                        "CERTIFICATE-----.");
    return NULL;
}

static char *sign(EVP_PKEY *key, const char *text, char *(*encode)(const void *, size_t))
{
    size_t length = (size_t)EVP_PKEY_get_size(key);
    AUTO_FREE char *signature = xcalloc(length, 1);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    if (!context || EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) != 1 ||
        EVP_DigestSign(context, (unsigned char *)signature, &length, (const unsigned char *)text,
                       strlen(text)) != 1)
        fatal("cannot sign: %s", pki_failure());
    EVP_MD_CTX_free(context);
    return encode(signature, length);
}

char *signature_make(EVP_PKEY *key, const char *text)
{
    return sign(key, text, base64_encode);
}

char *signature_make_base64url(EVP_PKEY *key, const char *text)
{
    return sign(key, text, base64url_encode);
}

bool signature_is_good(EVP_PKEY *key, const char *text, const char *signature)
{
    AUTO_BUF struct buf bytes = {0};
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    const bool good =
        context && base64_decode(signature, &bytes) &&
        EVP_DigestVerifyInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
        EVP_DigestVerify(context, (const unsigned char *)buf_text(&bytes), bytes.length,
                         (const unsigned char *)text, strlen(text)) == 1;
    EVP_MD_CTX_free(context);
    ERR_clear_error();
    return good;
}
