/* The portal's authority under the organisation's, which openssl stands for. */
#include "base/file.h"
#include "tests/support/admin.h"
#include "tests/support/calls.h"
#include "tests/support/organisation.h"
#include "tests/support/rotation.h"
#include "tests/support/seed.h"

#include "tests/support/staff.h"

#include <string.h>

#define CLIENT "extendedKeyUsage=clientAuth"

/* Makes the site's portal anew, under a root and a middle authority. */
static struct site *subordinate(struct site *site, const char *settings)
{
    org_issue(site, "root", "/CN=Root", ORG_AUTHORITY, NULL);
    org_issue(site, "middle", "/O=Bank/CN=Middle", ORG_AUTHORITY, "root");
    site_stop(site);
    folder_remove(site->portal_folder);
    org_sign(site, "sub",
             TOOL(site, "sandbox-portal", "request-authority", "--dir", site->portal_folder),
             ORG_AUTHORITY, "middle", 365);
    const char *const *init = WORDS("sandbox-portal", "init", "--dir", site->portal_folder,
                                    "--admin", SITE_ADMIN, "--chain", site_path(site, "given.pem"));
    staff_write(site, "given.pem", staff_read(site, org_chain(site, WORDS("sub", "middle"))));
    assert_contains(staff_run(site, NULL, EXIT_USAGE, init), "does not reach a root");
    staff_write(site, "given.pem",
                staff_read(site, org_chain(site, WORDS("root", "sub", "middle"))));
    staff_run(site, NULL, EXIT_DONE, init);
    assert_false(file_exists(site_path(site, "portal/request.key")));

    staff_write(site, "portal/portal.conf", settings);
    site_start(site);
    site->admin = site_caller(site, staff_read(site, site_path(site, "portal/admin/cert.pem")),
                              staff_read(site, site_path(site, "portal/admin/key.pem")));
    rotation_reload(site);
    return site;
}

static void nothing_else_that_the_organisation_issues_gets_in(void **state)
{
    struct site *site = subordinate(*state, "");
    const char *const subjects[] = {
        site_text(site, "/OU=admin/CN=%s", site->admin->id),
        site_text(site, "/OU=device/CN=%s", seed_device(site, "bob@example.com", "xps", NULL)->id),
        site_text(site, "/OU=vm/CN=%s", seed_vm(site, "bob@example.com")->id)};
    org_issue(site, "sibling", "/CN=Sibling", ORG_AUTHORITY, "middle");
    const char *const issuers[] = {"root", "middle", "sibling"};
    for (size_t i = 0; i < COUNT(subjects); i++) {
        for (size_t j = 0; j < COUNT(issuers); j++) {
            org_issue(site, "leaf", subjects[i], CLIENT, issuers[j]);
            const char *chain = org_chain(site, WORDS("leaf", "sub", "sibling", "middle", "root"));
            assert_refused(org_caller(site, "leaf", chain), "/v1/whoami", NULL,
                           "certificate_untrusted", "not issued by this portal's authority");
        }
    }
}

static void with_the_root_as_staff_ca_its_certificates_are_only_cards(void **state)
{
    struct site *site = subordinate(*state, "staff_ca_file = ../root.pem\n");
    const char *leaf = org_issue(site, "leaf", site_text(site, "/OU=admin/CN=%s", site->admin->id),
                                 CLIENT, "root");
    assert_refused(org_caller(site, "leaf", leaf), "/v1/whoami", NULL, "holder_unknown",
                   "this card");
    assert_contains(ADMIN(site->admin, "whoami"), SITE_ADMIN);
}

static void browsers_trust_the_portal_by_the_root_and_its_clients_trust_nothing_else(void **state)
{
    struct site *site = subordinate(*state, "");
    const char *root = site_path(site, "root.pem");
    const char *root_text = staff_read(site, root);
    assert_contains(
        TOOL(site, "curl", "-sS", "--cacert", root, site_text(site, "%s/v1/authority", site->url)),
        "fingerprint");
    const char *laptop = enroll_into(site, "mbp");
    const char *const *by_root =
        WORDS("sandbox-admin", "--portal", site->url, "--ca", root, "--cert",
              site->admin->cert_path, "--key", site->admin->key_path, "whoami");
    assert_contains(staff_run(site, NULL, 0, by_root), "trusted in its place");
    assert_string_equal(staff_read(site, root), root_text);

    site_stop(site);
    const char *web = org_issue(site, "web", "/CN=web", "subjectAltName=IP:127.0.0.1", "root");

    AUTO_PROCESS struct process other = process_start((struct launch){
        .argv = WORDS("openssl", "s_server", "-www", "-accept", site->url + strlen("https://"),
                      "-cert", web, "-key", org_key(site, "web"))});
    process_wait_for(&other, "ACCEPT");
    TOOL(site, "curl", "-sS", "--cacert", root, site->url);
    assert_contains(staff_run(site, NULL, EXIT_REFUSED, by_root), "is not trusted");
    assert_contains(ADMIN_EXITS(EXIT_REFUSED, site->admin, "whoami"), "is not trusted");
    assert_contains(
        staff_run(site, NULL, EXIT_REFUSED, WORDS("sandbox-connect", "--dir", laptop, "status")),
        "is not trusted");
}

static const char *refusal_of(struct site *site, const char *chain)
{
    return ADMIN_EXITS(EXIT_USAGE, site->admin, "authorities", "rotate", "--chain", chain);
}

static void a_chain_that_the_portal_could_not_work_with_is_refused(void **state)
{
    static const struct {
        const char *root, *own;
        int days;
        const char *words;
    } cases[] = {
        {ORG_AUTHORITY, "basicConstraints=CA:FALSE", 365, "lacks basicConstraints CA:TRUE"},
        {ORG_AUTHORITY, "basicConstraints=CA:TRUE\nkeyUsage=cRLSign", 365, "lacks keyCertSign"},
        {ORG_AUTHORITY, ORG_AUTHORITY "subjectKeyIdentifier=none", 365, "no subjectKeyIdentifier"},
        {ORG_AUTHORITY, ORG_AUTHORITY "extendedKeyUsage=serverAuth", 365, "a laptop's certificate"},
        {ORG_AUTHORITY, ORG_AUTHORITY "nameConstraints=permitted;DNS:bank.example", 365, "subtree"},
        {"basicConstraints=CA:TRUE,pathlen:0", ORG_AUTHORITY, 365, "path length constraint"},
        {ORG_AUTHORITY, ORG_AUTHORITY, 7, "leaves no time"},
    };
    struct site *site = *state;
    const char *root = org_issue(site, "root", "/CN=Root", ORG_AUTHORITY, NULL);
    assert_contains(ADMIN_EXITS(EXIT_FAILED, site->admin, "authorities", "rotate", "--chain", root),
                    "no request for an authority is waiting");
    const char *request = ADMIN(site->admin, "authorities", "request");
    assert_contains(refusal_of(site, root), "no certificate in the chain is for the key");
    assert_contains(refusal_of(site, org_key(site, "root")), "holds no certificate");
    for (size_t i = 0; i < COUNT(cases); i++) {
        org_issue(site, "root", "/CN=Root", cases[i].root, NULL);
        org_sign(site, "sub", request, cases[i].own, "root", cases[i].days);
        assert_contains(refusal_of(site, org_chain(site, WORDS("sub", "root"))), cases[i].words);
    }
    assert_int_equal(call_count(site->admin, "events", "type:authority.rotated"), 0);

    /* As Windows' authorities hand a chain out. */
    org_sign(site, "sub", request, ORG_AUTHORITY, "root", 365);
    const char *pkcs7 = site_path(site, "chain.p7b");
    TOOL(site, "openssl", "crl2pkcs7", "-nocrl", "-certfile", org_chain(site, WORDS("root", "sub")),
         "-outform", "DER", "-out", pkcs7);
    assert_contains(rotation_start(site, pkcs7), "Signed by CN=Root");
    rotation_finish(site);
    assert_contains(ADMIN_EXITS(EXIT_USAGE, site->admin, "authorities", "rotate"), "--self-signed");
    assert_contains(
        ADMIN_EXITS(EXIT_FAILED, site->admin, "authorities", "rotate", "--chain", pkcs7),
        "no request");
    assert_contains(ADMIN(site->admin, "authorities", "rotate", "--self-signed"),
                    "Signed by itself");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(nothing_else_that_the_organisation_issues_gets_in),
        SITE_TEST(with_the_root_as_staff_ca_its_certificates_are_only_cards),
        SITE_TEST(browsers_trust_the_portal_by_the_root_and_its_clients_trust_nothing_else),
        SITE_TEST(a_chain_that_the_portal_could_not_work_with_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
