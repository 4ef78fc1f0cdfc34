/* The checks that need no network. */
#include "base/clock.h"
#include "base/crypto/pkcs11.h"
#include "base/crypto/pki.h"
#include "base/shell.h"
#include "tui/doctor/checks.h"

#include <sys/stat.h>

#define WARN_WITHIN (14 * DAY)

enum verdict check_config(struct checkup *checkup, struct buf *found, struct error *err)
{
    struct setup *setup = &checkup->setup;
    if (!setup_resolve(setup, checkup->arguments, err) ||
        !setup_load_trust(setup, &checkup->identity, err))
        return VERDICT_FAILED;
    const char *origin = setup->origins[SETTING_PORTAL];
    buf_printf(found, "%s, from %s%s", checkup->identity.portal, origin ? "" : "context ",
               origin ? origin : setup->context.name);
    return VERDICT_OK;
}

static const char *key_of(const struct setup *setup)
{
    return setup->values[setup->values[SETTING_KEY] ? SETTING_KEY : SETTING_CERT];
}

/* A token or a pipe has no permissions to check. */
enum verdict check_permissions(struct checkup *checkup, struct buf *found, struct error *err)
{
    const char *const secrets[] = {key_of(&checkup->setup),
                                   checkup->setup.values[SETTING_PASSPHRASE_FILE]};
    for (size_t i = 0; i < COUNT(secrets); i++) {
        struct stat status;
        if (!secrets[i] || stat(secrets[i], &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        if (status.st_mode & (S_IRWXG | S_IRWXO)) {
            AUTO_FREE char *quoted = shell_quote(secrets[i]);
            error_set(err, ERROR_IDENTITY_UNUSABLE, "%s is open to other users (mode %03o)",
                      secrets[i], (unsigned)status.st_mode & 0777);
            error_set_next(err,
                           "Run: chmod 600 %s\nIf someone may have read it, have an admin revoke "
                           "the certificate.",
                           quoted);
            return VERDICT_FAILED;
        }
        buf_join(found, "",
                 found->length ? " and its passphrase" : "only its owner can read the key");
    }
    return found->length ? VERDICT_OK : VERDICT_SKIPPED;
}

enum verdict check_key(struct checkup *checkup, struct buf *found, struct error *err)
{
    if (!checkup->setup.values[SETTING_CERT]) {
        error_set(err, ERROR_NO_CERTIFICATE, "no certificate is named");
        error_set_next(err, "Get one with 'sandbox-admin login', or name yours with --cert.");
        return VERDICT_FAILED;
    }
    if (!setup_load_certificate(&checkup->setup, &checkup->identity, err))
        return VERDICT_FAILED;
    buf_printf(found, "belongs to the certificate%s",
               token_is_uri(key_of(&checkup->setup)) ? ", and is on a token" : "");
    return VERDICT_OK;
}

enum verdict check_dates(struct checkup *checkup, struct buf *found, struct error *err)
{
    AUTO_CERT X509 *cert = cert_from_pem(checkup->identity.cert);
    const bool renewable = checkup->identity.cert_name != NULL;
    const int64_t now = clock_now();
    const int64_t end = cert_not_after(cert);
    if (now < cert_not_before(cert)) {
        error_set(err, ERROR_CERTIFICATE_EARLY, "the certificate is not valid before %s",
                  clock_local(cert_not_before(cert)).text);
        error_set_next(err, "Check this machine's date, which reads %s.", clock_local(now).text);
        return VERDICT_FAILED;
    }
    if (end - now > WARN_WITHIN) {
        buf_printf(found, "the certificate ends %s", clock_relative(end, now).text);
        return VERDICT_OK;
    }
    error_set(err, ERROR_CERTIFICATE_EXPIRED, "the certificate %s %s",
              end > now ? "ends" : "expired", clock_relative(end, now).text);
    error_set_next(err, !renewable  ? "Get a new one from its issuer, and have an admin map it."
                        : end > now ? "Run 'sandbox-admin admins renew'."
                                    : "Run 'sandbox-admin login', or with no identity provider "
                                      "'sandbox-admin admins request'.");
    return end > now ? VERDICT_WARNING : VERDICT_FAILED;
}
