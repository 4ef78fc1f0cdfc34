/* Random names, one-time codes, and the hashes that stand for codes in the store. */
#pragma once

#include "base/buf.h"

#include <stdbool.h>
#include <stddef.h>

struct sha256_hex {
    char text[65];
};

/* Random characters of five bits each, from an alphabet without i, l, o and u, so that they
 * survive being read out. The caller frees the result. */
char *secret_random(size_t characters);

/* 130 random bits. */
char *secret_token(void);

struct sha256_hex sha256_hex(const void *bytes, size_t length);
struct sha256_hex secret_hash(const char *secret);

/* Compares in constant time. */
bool secret_matches(const char *secret, const char *hash);

/* URL-safe, without padding. The caller frees both results; decoding gives NULL for bad input. */
char *base64url_encode(const void *bytes, size_t length);
char *base64url_decode(const char *text);

/* The standard alphabet, with padding. Decoding adds to `bytes`. */
char *base64_encode(const void *bytes, size_t length);
bool base64_decode(const char *text, struct buf *bytes);
