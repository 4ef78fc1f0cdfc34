/* ECDSA signatures over text, with SHA-256, in base64. */
#pragma once

#include "base/crypto/pki.h"

/* The caller frees the result. */
char *signature_make(EVP_PKEY *key, const char *text);
bool signature_is_good(EVP_PKEY *key, const char *text, const char *signature);
