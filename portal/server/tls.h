/* The portal's side of TLS. Any client finishes the handshake, with any certificate or none, so
 * that the reply can say why it is refused and the audit log can record it. For the loop's thread.
 */
#pragma once

#include "portal/dispatch/call.h"

#include <openssl/ssl.h>

struct tls;

/* With a new server key and certificate, which exist only in memory. */
struct tls *tls_new(const struct portal *portal, struct error *err);
void tls_free(struct tls *tls);

/* It stays the same for as long as `tls` lasts. */
SSL_CTX *tls_context(const struct tls *tls);

/* The organisation's certificate for the sign-in pages, or NULL. It lasts until tls_refresh. */
const X509 *tls_sign_in_certificate(const struct tls *tls);

/* Follows a rotation, renews the server's certificate when that is due, and takes up a replaced
 * sign-in certificate. Open connections go on as they are. It logs its own failures. */
void tls_refresh(struct tls *tls);

/* The caller frees `id` and `certificate`. */
struct peer tls_peer(const SSL *ssl);
