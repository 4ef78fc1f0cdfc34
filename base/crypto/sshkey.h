/* Ed25519 keys in OpenSSH's encodings (RFC 4251, RFC 8709). A buf holds bytes here, not text. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#include <openssl/types.h>
#include <stdint.h>

#define SSH_KEY_TYPE "ssh-ed25519"
#define SSH_CERT_TYPE "ssh-ed25519-cert-v01@openssh.com"

void ssh_put_u32(struct buf *out, uint32_t value);
void ssh_put_u64(struct buf *out, uint64_t value);
void ssh_put_bytes(struct buf *out, const struct buf *bytes);
void ssh_put_text(struct buf *out, const char *text);

/* Each takes its value off the front of `in`, and is false if that is too short. */
bool ssh_take_u32(struct buf *in, uint32_t *value);
bool ssh_take_bytes(struct buf *in, struct buf *bytes);

EVP_PKEY *ssh_key_generate(void);

/* The bare public key as one string, as it stands inside a certificate. */
void ssh_put_raw_key(struct buf *out, const EVP_PKEY *key);

/* Each adds one string that holds the type and the value. */
void ssh_put_key(struct buf *out, const EVP_PKEY *key);
void ssh_put_signature(struct buf *out, EVP_PKEY *key, const struct buf *message);

/* "TYPE BASE64", as in a .pub file. The caller frees these. */
char *ssh_line(const char *type, const struct buf *blob);
char *ssh_key_line(const EVP_PKEY *key);

/* False unless the line is of that type. A comment after it is ignored. */
bool ssh_line_decode(const char *line, const char *type, struct buf *blob);

/* The public key of such a line. The caller frees it. */
EVP_PKEY *ssh_key_from_line(const char *line, struct error *err);

/* True for a host or account name that can stand bare in ssh's configuration and arguments. */
bool ssh_word_is_plain(const char *word);
