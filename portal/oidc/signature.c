#include "portal/oidc/signature.h"

#include "base/text.h"

#include <cjose/cjose.h>
#include <openssl/err.h>
#include <string.h>

enum {
    TOKEN_MAX_BYTES = 64 << 10
};

/* The token only chooses among these, and each takes one type of key: a public key can never be
 * made to serve as a shared secret. */
static const struct algorithm {
    const char *name;
    const char *key_type;
    const char *curve;
    size_t least_bits;
} algorithms[] = {
    {"RS256", "RSA", "", 2048},
    {"ES256", "EC", "P-256", 256},
};

static void jws_release(cjose_jws_t **jws)
{
    if (*jws)
        cjose_jws_release(*jws);
    ERR_clear_error(); /* or the thread's next TLS call would take these errors for its own */
}

static const struct algorithm *algorithm_of(const json_t *header, struct error *err)
{
    for (size_t i = 0; i < COUNT(algorithms); i++)
        if (text_equal(algorithms[i].name, json_text(header, "alg")))
            return &algorithms[i];
    error_set(err, ERROR_ENROLLMENT, "the ID token's algorithm is \"%.20s\", not RS256 or ES256",
              json_text(header, "alg"));
    return NULL;
}

static bool absent_or(const json_t *object, const char *key, const char *wanted)
{
    return !json_object_get(object, key) || text_equal(json_text(object, key), wanted);
}

static bool key_fits(const json_t *key, const json_t *header, const struct algorithm *algorithm)
{
    return absent_or(header, "kid", json_text(key, "kid")) && absent_or(key, "use", "sig") &&
           absent_or(key, "alg", algorithm->name) &&
           text_equal(json_text(key, "kty"), algorithm->key_type) &&
           text_equal(json_text(key, "crv"), algorithm->curve);
}

static bool key_signed(const json_t *key, cjose_jws_t *jws, const struct algorithm *algorithm)
{
    AUTO_FREE char *text = json_encode(key);
    cjose_jwk_t *jwk = cjose_jwk_import(text, strlen(text), NULL);
    if (!jwk)
        return false;
    const bool verified = cjose_jwk_get_keysize(jwk, NULL) >= algorithm->least_bits &&
                          cjose_jws_verify(jws, jwk, NULL);
    cjose_jwk_release(jwk);
    return verified;
}

static bool any_key_signed(const json_t *set, cjose_jws_t *jws, const struct algorithm *algorithm)
{
    const json_t *header = (const json_t *)cjose_jws_get_protected(jws);
    const json_t *keys = json_object_get(set, "keys");
    for (size_t i = 0; i < json_array_size(keys); i++)
        if (key_fits(json_array_get(keys, i), header, algorithm) &&
            key_signed(json_array_get(keys, i), jws, algorithm))
            return true;
    return false;
}

static bool check(const struct provider *provider, cjose_jws_t *jws, int64_t deadline,
                  struct error *err)
{
    const json_t *header = (const json_t *)cjose_jws_get_protected(jws);
    const struct algorithm *algorithm = algorithm_of(header, err);
    if (!algorithm)
        return false;
    if (json_object_get(header, "crit"))
        return fail(err, ERROR_ENROLLMENT, "the ID token demands an unknown extension");

    /* The second round finds a key that the provider has rotated in, under any name or none. */
    for (int round = 0; round < 2; round++) {
        AUTO_JSON json_t *set = provider_keys(provider, round > 0, deadline, err);
        if (!set)
            return false;
        if (any_key_signed(set, jws, algorithm))
            return true;
        ERR_clear_error();
    }
    return fail(err, ERROR_ENROLLMENT, "no key of the provider's signed the ID token");
}

json_t *signature_verify(const struct provider *provider, const char *token, int64_t deadline,
                         struct error *err)
{
    const size_t size = strlen(token);
    AUTO(jws_release)
    cjose_jws_t *jws = size && size <= TOKEN_MAX_BYTES ? cjose_jws_import(token, size, NULL) : NULL;
    if (!jws) {
        error_set(err, ERROR_ENROLLMENT, "the provider sent no ID token that can be read");
        return NULL;
    }
    if (!check(provider, jws, deadline, err))
        return NULL;
    uint8_t *bytes = NULL;
    size_t length = 0;
    AUTO_JSON json_t *claims =
        cjose_jws_get_plaintext(jws, &bytes, &length, NULL)
            ? json_loadb((const char *)bytes, length, JSON_REJECT_DUPLICATES, NULL)
            : NULL;
    if (json_is_object(claims))
        return json_incref(claims);
    error_set(err, ERROR_ENROLLMENT, "the ID token's claims are not a JSON object");
    return NULL;
}
