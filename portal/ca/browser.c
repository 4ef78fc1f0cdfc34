#include "portal/ca/browser.h"

#include "base/buf.h"
#include "base/clock.h"
#include "base/crypto/pki.h"
#include "base/file.h"
#include "base/net/url.h"
#include "portal/ca/authority.h"

#include <openssl/x509v3.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum {
    LEAST_KEY_BITS = 112
};

static struct sha256_hex stamp_files(const struct browser_cert *browser)
{
    const char *const paths[] = {browser->cert_path, browser->key_path};
    AUTO_BUF struct buf stamp = {0};
    for (size_t i = 0; i < COUNT(paths); i++) {
        struct stat status = {0};
        stat(paths[i], &status);
        buf_printf(&stamp, "%ju %jd %jd.%ld ", (uintmax_t)status.st_ino, (intmax_t)status.st_size,
                   (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    }
    return secret_hash(buf_text(&stamp));
}

static EVP_PKEY *read_key(const char *path, struct error *err)
{
    AUTO_WIPE char *pem = file_read(path, err);
    EVP_PKEY *key = pem ? key_from_pem(pem) : NULL;
    if (pem && !key) {
        error_set(err, ERROR_FAILED, "%s holds no private key that the portal can read", path);
        error_set_next(err, "Save the key as PEM, with no passphrase.");
    }
    return key;
}

static const char *fault_of(X509 *cert, const char *host)
{
    if (X509_check_host(cert, host, 0, X509_CHECK_FLAG_NEVER_CHECK_SUBJECT, NULL) != 1)
        return "does not have that name among its subjectAltNames";
    if (X509_check_purpose(cert, X509_PURPOSE_SSL_SERVER, 0) != 1)
        return "is not for a TLS server";
    if (EVP_PKEY_get_security_bits(X509_get0_pubkey(cert)) < LEAST_KEY_BITS)
        return "has a key weaker than RSA 2048";
    return NULL;
}

static bool check_cert(const struct browser_cert *browser, X509 *cert, struct error *err)
{
    if (!cert) {
        error_set(err, ERROR_FAILED, "no certificate in %s is for the key in %s",
                  browser->cert_path, browser->key_path);
        return advise(err, "Replace both files with one pair.");
    }
    const char *fault = fault_of(cert, browser->host);
    if (!fault)
        return true;
    error_set(err, ERROR_FAILED, "%s %s", browser->cert_path, fault);
    return advise(err, "Have your organisation issue a server certificate for that name.");
}

/* Only a replacement must be in date: an old one is no reason to keep the portal from starting. */
static bool check_dates(const struct browser_cert *browser, const X509 *cert, struct error *err)
{
    if (!browser->cert || cert_not_after(cert) > clock_now())
        return true;
    error_set(err, ERROR_FAILED, "%s expired %s", browser->cert_path,
              clock_relative(cert_not_after(cert), clock_now()).text);
    return advise(err, "Replace it with a newer one.");
}

static bool read_pair(struct browser_cert *browser, struct error *err)
{
    AUTO_FREE char *pem = certificate_file_read(browser->cert_path, err);
    AUTO_KEY EVP_PKEY *key = pem ? read_key(browser->key_path, err) : NULL;
    if (!key)
        return false;
    AUTO_CERTS STACK_OF(X509) *certs = certs_from_pem(pem);
    AUTO_CERT X509 *cert = sk_X509_delete(certs, certs_find_key(certs, key));
    if (!check_cert(browser, cert, err) || !check_dates(browser, cert, err))
        return false;
    cert_release(&browser->cert);
    certs_release(&browser->issuers);
    key_release(&browser->key);
    browser->cert = X509_dup(cert);
    browser->issuers = X509_chain_up_ref(certs);
    browser->key = EVP_PKEY_dup(key);
    return true;
}

bool browser_cert_refresh(struct browser_cert *browser, bool *changed, struct error *err)
{
    *changed = false;
    if (!browser->host)
        return true;
    const struct sha256_hex files = stamp_files(browser);
    if (strcmp(files.text, browser->files.text) == 0)
        return true;
    browser->files = files;
    *changed = read_pair(browser, err);
    if (!*changed) {
        err->code = ERROR_FAILED;
        error_prefix(err, "%s the sign-in certificate for %s",
                     browser->cert ? "keeping the earlier one, and not replacing" : "cannot use",
                     browser->host);
    }
    return *changed;
}

/* TLS tells the two apart by name alone, and a browser sends none for an address. */
static bool check_name(const char *host, const struct settings *settings, struct error *err)
{
    AUTO_STRLIST struct strlist taken = {0};
    strlist_split(&taken, settings->hosts, HOST_SEPARATORS);
    AUTO_FREE char *url = *settings->url ? url_of_portal(settings->url, err) : NULL;
    if (url)
        strlist_own(&taken, url_host(url));
    bool is_own = !host_is_address(host) && *host != '[';
    for (size_t i = 0; i < taken.count; i++)
        is_own = is_own && strcasecmp(host, taken.items[i]) != 0;
    if (is_own)
        return true;
    error_set(err, ERROR_FAILED, "sign_in_url cannot be at %s", host);
    error_set_next(err, "Give it a DNS name of its own, which is in neither hosts nor url.");
    return config_blame(err, settings->path, "sign_in_url");
}

bool browser_cert_open(struct browser_cert *browser, const struct settings *settings,
                       const char *portal_folder, struct error *err)
{
    const int given =
        !!*settings->sign_in_url + !!*settings->sign_in_cert_file + !!*settings->sign_in_key_file;
    if (given == 0)
        return true;
    if (given < 3) {
        error_set(err, ERROR_FAILED,
                  "sign_in_url, sign_in_cert_file and sign_in_key_file go together");
        error_set_next(err, "Set all three, or none.");
        return config_blame(err, settings->path,
                            *settings->sign_in_url         ? "sign_in_url"
                            : *settings->sign_in_cert_file ? "sign_in_cert_file"
                                                           : "sign_in_key_file");
    }
    AUTO_FREE char *url = url_of_portal(settings->sign_in_url, err);
    if (!url)
        return false;
    *browser =
        (struct browser_cert){url_host(url), path_from(portal_folder, settings->sign_in_cert_file),
                              .key_path = path_from(portal_folder, settings->sign_in_key_file)};
    bool changed = false;
    return check_name(browser->host, settings, err) &&
           (browser_cert_refresh(browser, &changed, err) ||
            config_blame(err, settings->path, "sign_in_cert_file sign_in_key_file"));
}

void browser_cert_free(struct browser_cert *browser)
{
    free(browser->host);
    free(browser->cert_path);
    free(browser->key_path);
    cert_release(&browser->cert);
    certs_release(&browser->issuers);
    key_release(&browser->key);
    *browser = (struct browser_cert){0};
}
