#include "base/crypto/sshkey.h"

#include "base/crypto/pki.h"
#include "base/crypto/secret.h"
#include "base/text.h"

#include <ctype.h>
#include <openssl/evp.h>
#include <string.h>

enum {
    KEY_BYTES = 32,
    SIGNATURE_BYTES = 64,
    WORD_MAX_BYTES = 253,
};

void ssh_put_u32(struct buf *out, uint32_t value)
{
    for (int shift = 24; shift >= 0; shift -= 8)
        buf_add_char(out, (char)(value >> shift));
}

void ssh_put_u64(struct buf *out, uint64_t value)
{
    ssh_put_u32(out, (uint32_t)(value >> 32));
    ssh_put_u32(out, (uint32_t)value);
}

static void put_string(struct buf *out, const char *bytes, size_t length)
{
    ssh_put_u32(out, (uint32_t)length);
    buf_add_bytes(out, bytes, length);
}

void ssh_put_bytes(struct buf *out, const struct buf *bytes)
{
    put_string(out, buf_text(bytes), bytes->length);
}

void ssh_put_text(struct buf *out, const char *text)
{
    put_string(out, text, strlen(text));
}

bool ssh_take_u32(struct buf *in, uint32_t *value)
{
    if (in->length < sizeof *value)
        return false;
    *value = 0;
    for (size_t i = 0; i < sizeof *value; i++)
        *value = *value << 8 | (unsigned char)in->data[i];
    buf_drop_front(in, sizeof *value);
    return true;
}

bool ssh_take_bytes(struct buf *in, struct buf *bytes)
{
    uint32_t length = 0;
    if (!ssh_take_u32(in, &length) || in->length < length)
        return false;
    buf_add_bytes(bytes, in->data, length);
    buf_drop_front(in, length);
    return true;
}

EVP_PKEY *ssh_key_generate(void)
{
    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
    if (!key)
        fatal("cannot make a key: %s", pki_failure());
    return key;
}

void ssh_put_raw_key(struct buf *out, const EVP_PKEY *key)
{
    unsigned char raw[KEY_BYTES];
    size_t length = sizeof raw;
    if (EVP_PKEY_get_raw_public_key(key, raw, &length) != 1)
        fatal("cannot encode a key: %s", pki_failure());
    put_string(out, (const char *)raw, length);
}

static struct buf key_blob(const EVP_PKEY *key)
{
    struct buf blob = {0};
    ssh_put_text(&blob, SSH_KEY_TYPE);
    ssh_put_raw_key(&blob, key);
    return blob;
}

void ssh_put_key(struct buf *out, const EVP_PKEY *key)
{
    AUTO_BUF struct buf blob = key_blob(key);
    ssh_put_bytes(out, &blob);
}

void ssh_put_signature(struct buf *out, EVP_PKEY *key, const struct buf *message)
{
    unsigned char signature[SIGNATURE_BYTES];
    size_t length = sizeof signature;
    EVP_MD_CTX *signer = EVP_MD_CTX_new();
    if (!signer || EVP_DigestSignInit(signer, NULL, NULL, NULL, key) != 1 ||
        EVP_DigestSign(signer, signature, &length, (const unsigned char *)buf_text(message),
                       message->length) != 1)
        fatal("cannot sign: %s", pki_failure());
    EVP_MD_CTX_free(signer);
    AUTO_BUF struct buf blob = {0};
    ssh_put_text(&blob, SSH_KEY_TYPE);
    put_string(&blob, (const char *)signature, length);
    ssh_put_bytes(out, &blob);
}

char *ssh_line(const char *type, const struct buf *blob)
{
    AUTO_FREE char *encoded = base64_encode(blob->data, blob->length);
    return xasprintf("%s %s", type, encoded);
}

char *ssh_key_line(const EVP_PKEY *key)
{
    AUTO_BUF struct buf blob = key_blob(key);
    return ssh_line(SSH_KEY_TYPE, &blob);
}

bool ssh_line_decode(const char *line, const char *type, struct buf *blob)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, line, " \t\r\n");
    return words.count >= 2 && text_equal(words.items[0], type) &&
           base64_decode(words.items[1], blob);
}

EVP_PKEY *ssh_key_from_line(const char *line, struct error *err)
{
    AUTO_BUF struct buf blob = {0};
    AUTO_BUF struct buf type = {0};
    AUTO_BUF struct buf raw = {0};
    EVP_PKEY *key = NULL;
    if (ssh_line_decode(line, SSH_KEY_TYPE, &blob) && ssh_take_bytes(&blob, &type) &&
        text_equal(type.data, SSH_KEY_TYPE) && ssh_take_bytes(&blob, &raw) &&
        raw.length == KEY_BYTES && blob.length == 0)
        key = EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, (unsigned char *)raw.data,
                                          raw.length);
    if (!key) {
        error_set(err, ERROR_USAGE, "this is not an Ed25519 public key");
        error_set_next(err, "It should be one line that starts with " SSH_KEY_TYPE ".");
    }
    return key;
}

bool ssh_word_is_plain(const char *word)
{
    size_t length = 0;
    while ((unsigned char)word[length] < 0x80 && word[length] &&
           (isalnum((unsigned char)word[length]) || strchr("._-:", word[length])))
        length++;
    return length > 0 && length <= WORD_MAX_BYTES && !word[length] && *word != '-';
}
