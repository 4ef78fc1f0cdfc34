/* An organisation's own authorities, made with openssl. A certificate called NAME is NAME.pem in
 * the site's folder, and its key NAME.key. The site owns every text that is returned. */
#pragma once

#include "tests/support/site.h"

#define ORG_AUTHORITY "basicConstraints=critical,CA:TRUE\nkeyUsage=keyCertSign\n"
#define SIGN_IN_HOST "sign-in.localhost"
#define FOR_SIGN_IN "subjectAltName=DNS:" SIGN_IN_HOST "\nextendedKeyUsage=serverAuth\n"

/* Makes a key and a certificate with those extensions, a line each, and returns the certificate's
 * path. With no issuer it signs itself. */
const char *org_issue(struct site *site, const char *name, const char *subject,
                      const char *extensions, const char *issuer);

/* The same for a request that was made elsewhere, and for that many days. */
const char *org_sign(struct site *site, const char *name, const char *request,
                     const char *extensions, const char *issuer, int days);

const char *org_key(struct site *site, const char *name);

/* A caller with the certificate at that path and the key called `name`. */
struct caller *org_caller(struct site *site, const char *name, const char *path);

/* Writes those certificates, ended by NULL, to one new file, and returns its path. */
const char *org_chain(struct site *site, const char *const *names);
