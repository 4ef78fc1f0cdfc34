/* Reading a certificate or a key in whichever form its owner holds it: PEM, with or without a
 * passphrase; a certificate in DER; PKCS #12; or a pkcs11: URI. The form is told by the content. */
#pragma once

#include "base/crypto/pki.h"
#include "base/error.h"

#define AUTO_CREDENTIAL AUTO(credential_free)

enum credential_part {
    CREDENTIAL_CERTS = 1 << 0,
    CREDENTIAL_KEY = 1 << 1,
};

struct credential {
    STACK_OF(X509) * certs;
    EVP_PKEY *key;
};

/* Sets those parts, and fails unless each is there. A passphrase is got by passphrase_get, and only
 * if it is needed. Call credential_free whatever the result. */
bool credential_read(struct credential *credential, const char *name, unsigned parts,
                     const char *passphrase_file, struct error *err);
void credential_free(struct credential *credential);
