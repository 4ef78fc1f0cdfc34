#include "base/crypto/secret.h"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <pthread.h>
#include <string.h>

char *secret_random(size_t characters)
{
    static const char alphabet[] = "0123456789abcdefghjkmnpqrstvwxyz";
    unsigned char *text = xcalloc(characters + 1, 1);
    if (RAND_bytes(text, (int)characters) != 1)
        fatal("the system gives no random numbers");
    for (size_t i = 0; i < characters; i++)
        text[i] = (unsigned char)alphabet[text[i] % 32];
    return (char *)text;
}

char *secret_token(void)
{
    return secret_random(26);
}

static EVP_MD *sha256;

/* OpenSSL's SHA256() looks the algorithm up on every call, which costs more than a short hash. */
static void fetch_sha256(void)
{
    sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
}

struct sha256_hex sha256_hex(const void *bytes, size_t length)
{
    static const char digits[] = "0123456789abcdef";
    unsigned char digest[SHA256_DIGEST_LENGTH];
    static pthread_once_t fetched = PTHREAD_ONCE_INIT;
    pthread_once(&fetched, fetch_sha256);
    if (!sha256 || !EVP_Digest(bytes, length, digest, NULL, sha256, NULL))
        fatal("SHA-256 is not available");
    struct sha256_hex hex = {""};
    for (size_t i = 0; i < sizeof digest; i++) {
        hex.text[2 * i] = digits[digest[i] >> 4];
        hex.text[2 * i + 1] = digits[digest[i] & 15];
    }
    return hex;
}

struct sha256_hex secret_hash(const char *secret)
{
    return sha256_hex(secret, strlen(secret));
}

bool secret_matches(const char *secret, const char *hash)
{
    const struct sha256_hex actual = secret_hash(secret);
    return strlen(hash) == sizeof actual.text - 1 &&
           CRYPTO_memcmp(actual.text, hash, sizeof actual.text) == 0;
}

char *base64_encode(const void *bytes, size_t length)
{
    unsigned char *text = xcalloc(length / 3 + 2, 4);
    EVP_EncodeBlock(text, bytes, (int)length);
    return (char *)text;
}

bool base64_decode(const char *text, struct buf *bytes)
{
    const size_t length = strlen(text);
    const size_t padding = length - strcspn(text, "=");
    AUTO_FREE char *decoded = xcalloc(length + 1, 1);
    const int count =
        EVP_DecodeBlock((unsigned char *)decoded, (const unsigned char *)text, (int)length);
    if (count < 0 || padding > 2 || padding > (size_t)count)
        return false;
    buf_add_bytes(bytes, decoded, (size_t)count - padding);
    return true;
}

static void replace_all(char *text, char from, char to)
{
    for (char *c = strchr(text, from); c; c = strchr(c, from))
        *c = to;
}

char *base64url_encode(const void *bytes, size_t length)
{
    char *text = base64_encode(bytes, length);
    text[strcspn(text, "=")] = '\0';
    replace_all(text, '+', '-');
    replace_all(text, '/', '_');
    return text;
}

char *base64url_decode(const char *text)
{
    AUTO_BUF struct buf padded = {0};
    buf_add(&padded, text);
    while (padded.length % 4)
        buf_add_char(&padded, '=');
    replace_all(padded.data, '-', '+');
    replace_all(padded.data, '_', '/');
    struct buf bytes = {0};
    return base64_decode(padded.data, &bytes) ? buf_take(&bytes) : NULL;
}
