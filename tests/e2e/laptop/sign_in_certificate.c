/* The organisation's own certificate on the sign-in pages. */
#include "base/text.h"
#include "tests/support/calls.h"
#include "tests/support/host.h"
#include "tests/support/organisation.h"
#include "tests/support/sign_in.h"
#include "tests/support/staff.h"

#include <string.h>

#define FILES "sign_in_cert_file = ../web.pem\nsign_in_key_file = ../web.key\n"
#define NAMED "sign_in_url = https://" SIGN_IN_HOST "\n"

static const char *handshake(struct site *site, const char *name)
{
    AUTO_PROCESS struct process client =
        process_run((struct launch){WORDS("openssl", "s_client", "-connect",
                                          site->url + strlen("https://"), "-servername", name),
                                    .input = ""});
    return site_text(site, "%s", client.out);
}

static void a_browser_that_trusts_only_the_organisation_signs_a_laptop_in(void **state)
{
    struct world *world = *state;
    struct site *site = world->site;
    call_get(laptop_sign_in(world, "mbp", NULL, MARIA), "/v1/whoami");

    assert_contains(handshake(site, "localhost"), "OU = portal");
    assert_contains(handshake(site, "localhost"), "Requested Signature Algorithms");
    assert_lacks(handshake(site, SIGN_IN_HOST), "Requested Signature Algorithms");
    assert_contains(TOOL(site, "curl", "-sS", "--cacert", world->browser_ca, "--cert",
                         site->admin->cert_path, "--key", site->admin->key_path,
                         site_text(site, "%s/v1/whoami", world->browser_url)),
                    "certificate_required");
}

static void a_replaced_pair_is_taken_up_and_half_of_one_is_not(void **state)
{
    struct site *site = *state;
    org_issue(site, "web", "/CN=first", FOR_SIGN_IN, NULL);
    site_stop(site);
    staff_write(site, "portal/portal.conf", NAMED FILES);
    site_start(site);

    org_issue(site, "root", "/CN=Root", ORG_AUTHORITY, NULL);
    org_issue(site, "middle", "/CN=Middle", ORG_AUTHORITY, "root");
    const char *key = org_key(site, "next");
    const char *request = TOOL(site, "openssl", "req", "-new", "-newkey", "rsa:2048", "-nodes",
                               "-subj", "/CN=second", "-keyout", key);
    org_sign(site, "next", request, FOR_SIGN_IN, "middle", 90);
    staff_write(site, "web.pem", staff_read(site, org_chain(site, WORDS("middle", "next"))));
    process_wait_for(&site->portal, "keeping the earlier one");
    assert_contains(handshake(site, SIGN_IN_HOST), "CN = first");

    staff_write(site, "web.key", staff_read(site, key));
    process_wait_for(&site->portal, "took up a new sign-in certificate");
    assert_contains(handshake(site, SIGN_IN_HOST), "CN = second");
    TOOL(site, "curl", "-sS", "--cacert", site_path(site, "root.pem"),
         site_text(site, "https://" SIGN_IN_HOST ":%u/v1/authority", (unsigned)site->port));
}

static void what_is_wrong_with_the_settings_is_named_at_the_start(void **state)
{
    static const char *const cases[][3] = {
        {FILES, FOR_SIGN_IN, "go together"},
        {"sign_in_url = https://localhost\n" FILES, FOR_SIGN_IN, "a DNS name of its own"},
        {"sign_in_url = https://127.0.0.2\n" FILES, FOR_SIGN_IN, "a DNS name of its own"},
        {NAMED FILES, "subjectAltName=DNS:other.localhost", "does not have that name"},
        {NAMED FILES, "subjectAltName=DNS:" SIGN_IN_HOST "\nextendedKeyUsage=clientAuth",
         "is not for a TLS server"},
        {NAMED "sign_in_cert_file = ../web.pem\nsign_in_key_file = ../web.pem\n", FOR_SIGN_IN,
         "holds no private key"},
        {NAMED "sign_in_cert_file = ../web.pem\nsign_in_key_file = admin/key.pem\n", FOR_SIGN_IN,
         "Replace both files"},
        {NAMED "sign_in_cert_file = absent\nsign_in_key_file = ../web.key\n", FOR_SIGN_IN,
         "absent: No such file"},
    };
    struct site *site = *state;
    site_stop(site);
    for (size_t i = 0; i < COUNT(cases); i++) {
        org_issue(site, "web", "/CN=web", cases[i][1], NULL);
        staff_write(site, "portal/portal.conf", cases[i][0]);
        const char *said = HOST(site, EXIT_FAILED, "serve", "--listen", "127.0.0.1:0");
        assert_contains(said, cases[i][2]);
        assert_contains(said, text_starts_with(cases[i][0], NAMED) ? "portal.conf:2: "
                                                                   : "portal.conf:1: ");
        assert_string_equal(HOST(site, EXIT_FAILED, "check"), said);
    }
}

static void a_restore_does_not_need_the_files_outside_the_folder(void **state)
{
    struct site *site = *state;
    org_issue(site, "web", "/CN=web", FOR_SIGN_IN, NULL);
    staff_write(site, "portal/portal.conf", NAMED FILES "webhook_url_file = ../hook\n");
    const char *hook = staff_write(site, "hook", "http://127.0.0.1:1/");
    const char *backup = host_backup(site, "b");
    assert_lacks(TOOL(site, "sandbox-portal", "restore", "--file", backup, "--dir",
                      site_path(site, "here"), "--recovery-key", host_recovery_key(site)),
                 "Mend");
    TOOL(site, "rm", hook);
    assert_contains(TOOL(site, "sandbox-portal", "restore", "--file", backup, "--dir",
                         site_path(site, "new"), "--recovery-key", host_recovery_key(site)),
                    "Mend this first");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST_WITH(a_browser_that_trusts_only_the_organisation_signs_a_laptop_in, FILES),
        SITE_TEST(a_replaced_pair_is_taken_up_and_half_of_one_is_not),
        SITE_TEST(what_is_wrong_with_the_settings_is_named_at_the_start),
        SITE_TEST(a_restore_does_not_need_the_files_outside_the_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
