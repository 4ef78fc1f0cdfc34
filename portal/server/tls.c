#include "portal/server/tls.h"

#include "api/model/trust.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "portal/ca/browser.h"
#include "portal/ca/cards.h"
#include "portal/ca/rotation.h"

#include <stdlib.h>
#include <strings.h>

#define SIGN_IN_NOTICE (14 * DAY)

struct tls {
    const struct portal *portal;
    SSL_CTX *context;
    struct store *store;
    const struct keys *keys; /* that the context was last set up from */
    int64_t issued;          /* when that was */
    int64_t warned;          /* when ends were last looked at */
    struct browser_cert browser;
    char *complaint; /* the latest that was logged */
};

/* The verdict stays on the connection, where tls_peer reads it. */
static int carry_on(UNUSED int verified, UNUSED X509_STORE_CTX *context)
{
    return 1;
}

/* A browser is asked for no certificate, which would open a dialog, so by this name only the public
 * routes can be reached. */
static int choose_certificate(SSL *ssl, void *context)
{
    const struct browser_cert *browser = context;
    const char *name = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
    if (!name || strcasecmp(name, browser->host) != 0)
        return 1;
    SSL_certs_clear(ssl);
    SSL_set_verify(ssl, SSL_VERIFY_NONE, NULL);
    return SSL_use_cert_and_key(ssl, browser->cert, browser->key, browser->issuers, 1);
}

/* Retired authorities stay in the context, so that a refusal can say that they were retired. The
 * certificate is dated a day early, to allow for laptops' clocks. */
static bool take_up(struct tls *tls, const struct keys *keys, struct error *err)
{
    const struct settings *settings = &tls->portal->settings;
    const int64_t now = clock_now();
    AUTO_KEY EVP_PKEY *key = key_generate();
    AUTO_CERT X509 *cert = authority_issue_server(
        &keys->serving, key, settings->hosts,
        (struct validity){now - DAY, now + settings->server_certificate_life});
    AUTO_CERTS STACK_OF(X509) *issuers = X509_chain_up_ref(keys->serving.chain);
    X509_free(sk_X509_pop(issuers)); /* a root is never sent */

    bool done = SSL_CTX_use_cert_and_key(tls->context, cert, key, issuers, 1);
    for (int i = 0; done && i < sk_X509_num(keys->certs); i++)
        done = X509_STORE_add_cert(SSL_CTX_get_cert_store(tls->context),
                                   sk_X509_value(keys->certs, i));
    if (!done)
        return fail(err, ERROR_FAILED, "cannot set up TLS: %s", pki_failure());
    tls->keys = keys;
    tls->issued = now;
    return true;
}

/* The chain may end at the portal's authority instead of a root, so that nothing else which the
 * organisation issues is trusted. */
static bool configure(struct tls *tls, struct error *err)
{
    SSL_CTX *context = tls->context = SSL_CTX_new(TLS_server_method());

    /* The groups are named because some systems prefer P-384, which is three times slower. */
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) ||
        !SSL_CTX_set1_groups_list(context, "X25519:P-256") ||
        !X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context),
                                     X509_V_FLAG_NO_CHECK_TIME | X509_V_FLAG_PARTIAL_CHAIN))
        return fail(err, ERROR_FAILED, "cannot set up TLS: %s", pki_failure());
    SSL_CTX_set_app_data(context, tls);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, carry_on);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
    if (tls->browser.host)
        SSL_CTX_set_cert_cb(context, choose_certificate, &tls->browser);

    /* No resumption: every connection proves its key afresh. */
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
    SSL_CTX_set_num_tickets(context, 0);
    return true;
}

struct tls *tls_new(const struct portal *portal, struct error *err)
{
    struct tls *tls = xcalloc(1, sizeof *tls);
    tls->portal = portal;
    if (browser_cert_open(&tls->browser, &portal->settings, portal->folder, err) &&
        configure(tls, err) && take_up(tls, portal_keys(portal), err))
        return tls;
    tls_free(tls);
    return NULL;
}

void tls_free(struct tls *tls)
{
    if (!tls)
        return;
    SSL_CTX_free(tls->context);
    store_close(tls->store);
    browser_cert_free(&tls->browser);
    free(tls->complaint);
    free(tls);
}

SSL_CTX *tls_context(const struct tls *tls)
{
    return tls->context;
}

const X509 *tls_sign_in_certificate(const struct tls *tls)
{
    return tls->browser.cert;
}

static bool follow_store(struct tls *tls, struct error *err)
{
    if (!tls->store)
        tls->store = store_open(tls->portal->store_path, STORE_READ, err);
    return tls->store && rotation_follow(tls->portal, tls->store, err);
}

/* By the wall clock, as clients judge it, and so also when that has been set back. */
static bool renew_if_due(struct tls *tls, struct error *err)
{
    const struct keys *keys = portal_keys(tls->portal);
    const int64_t age = clock_now() - tls->issued;
    if (keys == tls->keys && age > -HOUR && age < tls->portal->settings.server_certificate_life / 2)
        return true;
    if (!take_up(tls, keys, err))
        return false;
    log_line("renewed the portal's certificate");
    return true;
}

static void warn_of_end(const char *what, int64_t end, int64_t notice, const char *next)
{
    const int64_t now = clock_now();
    if (end - now < notice)
        log_line("warning: %s %s %s. %s", what, end > now ? "ends" : "expired",
                 clock_relative(end, now).text, next);
}

static void warn_daily(struct tls *tls)
{
    if (llabs(clock_now() - tls->warned) < DAY)
        return;
    tls->warned = clock_now();
    warn_of_end("the portal's authority", certs_not_after(tls->keys->serving.chain),
                AUTHORITY_NOTICE, "Rotate it and retire it: see 'sandbox-admin authorities list'.");
    if (tls->browser.cert)
        warn_of_end("the sign-in certificate", cert_not_after(tls->browser.cert), SIGN_IN_NOTICE,
                    "Replace the sign_in_cert_file.");
}

void tls_refresh(struct tls *tls)
{
    AUTO_ERROR struct error err = {0};
    const bool followed = follow_store(tls, &err);
    if ((!renew_if_due(tls, &err) || !followed) && !text_equal(tls->complaint, err.cause))
        log_error(&err);
    string_set(&tls->complaint, err.cause);

    bool replaced = false;
    if (!browser_cert_refresh(&tls->browser, &replaced, &err))
        log_error(&err);
    if (replaced)
        log_line("took up a new sign-in certificate, which ends %s",
                 clock_rfc3339(cert_not_after(tls->browser.cert)).text);
    warn_daily(tls);
}

/* A card's subject is ignored. Its holder counts as staff, and has no role until an admin maps the
 * card. */
static void read_card(const struct tls *tls, const SSL *ssl, struct peer *peer)
{
    X509_STORE *cards = tls->portal->cards;
    AUTO_ERROR struct error untrusted = {0};
    if (!cards || !cards_verify(cards, peer->certificate, SSL_get_peer_cert_chain(ssl),
                                &peer->not_after, &untrusted))
        return;
    peer->trusted = peer->is_card = true;
    peer->kind = HOLDER_ADMIN;
}

/* The portal issues directly, so the second of the chain must be one of its authorities. */
static void read_own(const struct tls *tls, const SSL *ssl, struct peer *peer)
{
    const STACK_OF(X509) *chain = SSL_get0_verified_chain(ssl);
    peer->generation = sk_X509_num(chain) == 2 ? sk_X509_num(tls->keys->certs) - 1 : -1;
    while (peer->generation >= 0 && X509_cmp(sk_X509_value(tls->keys->certs, peer->generation),
                                             sk_X509_value(chain, 1)) != 0)
        peer->generation--;

    AUTO_FREE char *kind = cert_subject_part(peer->certificate, NID_organizationalUnitName);
    peer->kind = holder_kind_named(kind);
    peer->trusted = peer->kind != HOLDER_NONE && peer->generation >= 0;
    peer->id = cert_subject_part(peer->certificate, NID_commonName);
    peer->not_after = certs_not_after(chain);
}

struct peer tls_peer(const SSL *ssl)
{
    struct peer peer = {.certificate = SSL_get1_peer_certificate(ssl)};
    if (!peer.certificate)
        return peer;
    peer.not_before = cert_not_before(peer.certificate);
    const struct tls *tls = SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl));
    (SSL_get_verify_result(ssl) == X509_V_OK ? read_own : read_card)(tls, ssl, &peer);
    return peer;
}
