/* Engines are deprecated, but they are the only way for libcurl 7 to use a PKCS #11 token. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include "base/crypto/pkcs11.h"

#include "base/crypto/passphrase.h"
#include "base/crypto/pki.h"
#include "base/text.h"

#include <openssl/engine.h>
#include <openssl/err.h>
#include <openssl/ui.h>
#include <string.h>

#define CHECK_TOKEN                                                                                \
    "Check that the token is in and that the URI is right; 'p11tool --list-all' lists what it "    \
    "holds. If p11-kit does not know its module, name that in PKCS11_MODULE_PATH."

enum {
    PIN_LEAST_BYTES = 4 /* the engine silently ignores a shorter one */
};

struct asking {
    const char *pin_file;
    bool asked;
    struct error *err;
};

bool pkcs11_is_uri(const char *text)
{
    return text && text_starts_with(text, "pkcs11:");
}

bool pkcs11_check_uri(const char *uri, struct error *err)
{
    if (!strstr(uri, "pin-value=") && !strstr(uri, "pin-source="))
        return true;
    error_set(err, ERROR_USAGE, "a pkcs11: URI may not hold the PIN");
    return advise(err, "Leave it out to be asked, or use --passphrase-file FILE.");
}

/* Never released: the engine is what holds the session, for libcurl too. */
static ENGINE *start_engine(struct error *err)
{
    static ENGINE *started;
    if (started)
        return started;
    ENGINE *engine = ENGINE_by_id(PKCS11_ENGINE);
    if (engine && ENGINE_ctrl_cmd_string(engine, "QUIET", NULL, 1) && ENGINE_init(engine))
        started = engine;
    ENGINE_free(engine);
    ERR_clear_error();
    if (!started) {
        error_set(err, ERROR_IDENTITY_UNUSABLE, "OpenSSL's pkcs11 engine cannot be loaded");
        error_set_next(err, "Install libp11; on Debian that is libengine-pkcs11-openssl.");
    }
    return started;
}

static int give_pin(char *pin, int size, UNUSED int writing, void *context)
{
    struct asking *asking = context;
    if (asking->asked)
        return -1;
    asking->asked = true;
    AUTO_WIPE char *given = passphrase_get(asking->pin_file, "token's PIN", asking->err);
    if (!given)
        return -1;
    if (strlen(given) < PIN_LEAST_BYTES || strlen(given) >= (size_t)size) {
        error_set(asking->err, ERROR_IDENTITY_UNUSABLE, "that is too short or too long for a PIN");
        error_set_next(asking->err, "It was not tried on the token.");
        return -1;
    }
    memcpy(pin, given, strlen(given) + 1);
    return (int)strlen(given);
}

EVP_PKEY *pkcs11_key(const char *uri, const char *pin_file, struct error *err)
{
    ENGINE *engine = pkcs11_check_uri(uri, err) ? start_engine(err) : NULL;
    if (!engine)
        return NULL;
    struct asking asking = {pin_file, .err = err};
    UI_METHOD *method = UI_UTIL_wrap_read_pem_callback(give_pin, 0);
    EVP_PKEY *key = ENGINE_load_private_key(engine, uri, method, &asking);
    UI_destroy_method(method);
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    ERR_clear_error();
    if (key || err->code != ERROR_NONE)
        return key;
    if (asking.asked && reason && strstr(reason, "PIN")) {
        error_set(err, ERROR_IDENTITY_UNUSABLE, "the token refused the PIN: %s", reason);
        error_set_next(err, "Take care: a token locks itself after a few wrong ones.");
    } else {
        error_set(err, ERROR_IDENTITY_UNUSABLE, "no token has the key %s", uri);
        error_set_next(err, CHECK_TOKEN);
    }
    return NULL;
}

X509 *pkcs11_certificate(const char *uri, struct error *err)
{
    ENGINE *engine = pkcs11_check_uri(uri, err) ? start_engine(err) : NULL;
    if (!engine)
        return NULL;
    struct {
        const char *uri;
        X509 *cert;
    } loading = {uri, NULL};
    ENGINE_ctrl_cmd(engine, "LOAD_CERT_CTRL", 0, &loading, NULL, 0);
    ERR_clear_error();
    if (!loading.cert) {
        error_set(err, ERROR_IDENTITY_UNUSABLE, "no token has the certificate %s", uri);
        error_set_next(
            err,
            "If it is in a file, name that with --cert and the token with --key.\n" CHECK_TOKEN);
    }
    return loading.cert;
}
