/* Certificates from the organisation's own authority, made here with openssl. */
#include "tests/support/calls.h"
#include "tests/support/seed.h"
#include "tests/support/staff.h"

#include <string.h>

#define KIM "kim@example.com"
#define FOR_CLIENT "extendedKeyUsage=clientAuth"
#define FOR_AUTHORITY "keyUsage=keyCertSign"

/* NAME.pem and NAME.key. With no issuer it signs itself. */
static struct caller *issue(struct site *site, const char *name, const char *subject,
                            const char *use, const char *issuer)
{
    const char *cert = site_text(site, "%s/%s.pem", site->folder, name);
    const char *key = site_text(site, "%s/%s.key", site->folder, name);
    const char *constraints =
        strcmp(use, FOR_AUTHORITY) ? "basicConstraints=CA:FALSE" : "basicConstraints=CA:TRUE";
    TOOL(site, "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-days", "365", "-subj", subject, "-addext", use, "-addext", constraints, "-out",
         cert, "-keyout", key, issuer ? "-CA" : NULL,
         site_text(site, "%s/%s.pem", site->folder, issuer ? issuer : ""), "-CAkey",
         site_text(site, "%s/%s.key", site->folder, issuer ? issuer : ""));
    return site_caller(site, staff_read(site, cert), staff_read(site, key));
}

static void configure(struct site *site, const char *settings)
{
    site_stop(site);
    staff_write(site, "portal/portal.conf", settings);
    site_start(site);
}

static struct site *trusting(void **state)
{
    issue(*state, "org", "/CN=Org", FOR_AUTHORITY, NULL);
    configure(*state, "staff_ca_file = ../org.pem\n");
    return *state;
}

static const char *map(const struct caller *card, int exit_code, const char *role)
{
    return ADMIN_EXITS(exit_code, card->site->admin, "admins", "add", KIM, "--role", role, "--card",
                       card->cert_path);
}

static void a_card_has_its_role_from_being_mapped_until_it_is_revoked(void **state)
{
    struct site *site = trusting(state);
    struct caller *card = issue(site, "kim", "/CN=Kim", FOR_CLIENT, "org");
    assert_refused(card, "/v1/whoami", NULL, "holder_unknown", "--card FILE");
    assert_contains(map(card, EXIT_DONE, "helpdesk"), "Mapped the card to " KIM " as helpdesk");
    assert_contains(map(card, EXIT_FAILED, "admin"), "already mapped, to " KIM);
    ADMIN(card, "users", "add", "maria@example.com");
    assert_int_equal(call_count(site->admin, "events", "type:user.added actor:" KIM), 1);
    assert_refused(card, "/v1/events", NULL, "role_refused", "helpdesk");
    assert_refused(issue(site, "twin", "/CN=Kim", FOR_CLIENT, "org"), "/v1/whoami", NULL,
                   "holder_unknown", "this card");

    assert_refused(card, "/v1/admins/renew", json_object(), "conflict", "cannot renew a card");
    assert_contains(ADMIN_EXITS(EXIT_FAILED, card, "admins", "renew"), "your organisation issues");
    ADMIN(site->admin, "admins", "revoke", KIM, "--yes");
    assert_refused(card, "/v1/whoami", NULL, "revoked", "revoked");

    map(card, EXIT_DONE, "auditor");
    assert_contains(ADMIN(card, "whoami"), "auditor");
    configure(site, "");
    assert_contains(ADMIN_EXITS(EXIT_REFUSED, card, "whoami"),
                    "not issued by this portal's authority");
}

static void a_card_is_never_the_holder_that_its_subject_names(void **state)
{
    struct site *site = trusting(state);
    const struct caller *laptop = seed_device(site, "maria@example.com", "maria-mbp", NULL);
    const char *const subjects[] = {site_text(site, "/OU=admin/CN=%s", site->admin->id),
                                    "/OU=vm/CN=vm_1",
                                    site_text(site, "/OU=device/CN=%s", laptop->id)};
    for (size_t i = 0; i < COUNT(subjects); i++) {
        struct caller *card = issue(site, "card", subjects[i], FOR_CLIENT, "org");
        assert_refused(card, "/v1/whoami", NULL, "holder_unknown", "this card");
        map(card, EXIT_DONE, "auditor");
        assert_string_equal(json_text(call_get(card, "/v1/whoami"), "email"), KIM);
        assert_refused(card, "/v1/device/vms", NULL, "wrong_certificate_kind", "not admin");
        assert_refused(card, "/v1/agent/renew", json_object(), "wrong_certificate_kind",
                       "not admin");
    }
}

static void only_a_client_certificate_under_the_named_authority_can_be_mapped(void **state)
{
    const struct caller *foreign = issue(*state, "other", "/CN=Org", FOR_CLIENT, NULL);
    assert_contains(map(foreign, EXIT_USAGE, "admin"), "Set staff_ca_file");
    struct site *site = trusting(state);
    assert_contains(map(foreign, EXIT_USAGE, "admin"), "does not vouch");
    assert_contains(map(seed_device(site, KIM, "kim-x1", NULL), EXIT_USAGE, "admin"),
                    "does not vouch");
    assert_contains(map(issue(site, "web", "/CN=web", "extendedKeyUsage=serverAuth", "org"),
                        EXIT_USAGE, "admin"),
                    "purpose");

    const struct caller *middle = issue(site, "middle", "/CN=Cards", FOR_AUTHORITY, "org");
    const struct identity *own = &issue(site, "kim", "/CN=Kim", FOR_CLIENT, "middle")->identity;
    const struct caller *card =
        site_caller(site, site_text(site, "%s%s", own->cert, middle->identity.cert), own->key);
    map(card, EXIT_DONE, "security");
    assert_contains(ADMIN(card, "whoami"), KIM);
    configure(site, "staff_ca_file = ../middle.pem\n");
    assert_contains(ADMIN(site_caller(site, own->cert, own->key), "whoami"), KIM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(a_card_has_its_role_from_being_mapped_until_it_is_revoked),
        SITE_TEST(a_card_is_never_the_holder_that_its_subject_names),
        SITE_TEST(only_a_client_certificate_under_the_named_authority_can_be_mapped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
