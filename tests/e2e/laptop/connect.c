/* The real sandbox-connect, as a person runs it on a laptop. */
#include "base/crypto/pki.h"
#include "base/file.h"
#include "tests/support/seed.h"

#include <sys/stat.h>

#define MARIA "maria@example.com"
#define CONNECT(site, ...) RUN("sandbox-connect", "--dir", site_path(site, "laptop"), __VA_ARGS__)
#define ZEROS "00000000000000000000000000000000"

/* Checks and frees a finished program. */
static void expect(struct process process, int exit_code, const char *words)
{
    assert_contains(exit_code ? process.err : process.out, words);
    assert_int_equal(process.exit_code, exit_code);
    process_free(&process);
}

static struct process enroll(struct site *site, const char *invite)
{
    return CONNECT(site, "enroll", "--portal", site->url, "--ca", site->ca_path, "--invite", invite,
                   "--name", "maria-mbp", "--serial", "C02XK1JHJG");
}

/* The laptop as its device.pem now stands. */
static struct caller *laptop_of(struct site *site)
{
    AUTO_ERROR struct error err = {0};
    AUTO_WIPE char *pem = file_read(site_path(site, "laptop/device.pem"), &err);
    assert_done(pem, &err);
    return site_caller(site, pem, pem);
}

static void a_laptop_gets_a_private_key_and_a_certificate_for_one_day(void **state)
{
    struct site *site = *state;
    const char *invite = seed_invite(site, MARIA);
    const char *path = site_path(site, "laptop/device.pem");
    const int64_t before = clock_now();
    expect(enroll(site, invite), 0, "This laptop is enrolled.");
    AUTO_CERT X509 *cert = cert_from_pem(laptop_of(site)->identity.cert);
    assert_in_range(cert_not_after(cert), before + DAY - SECOND, clock_now() + DAY);

    struct stat file = {0};
    assert_int_equal(stat(path, &file), 0);
    assert_int_equal(file.st_mode & 0777, 0600);
    expect(RUN("openssl", "verify", "-x509_strict", "-purpose", "sslclient", "-CAfile",
               site->ca_path, path),
           0, ": OK");
    expect(CONNECT(site, "status"), 0, "Status       active");
    assert_int_equal(call_count(site->admin, "devices", "serial:C02XK1JHJG owner:maria"), 1);
    expect(enroll(site, invite), EXIT_REFUSED, "this invite has already been used");
    expect(CONNECT(site, "status"), 0, "Status       active");
}

static void a_wrong_fingerprint_keeps_the_invite_from_being_sent(void **state)
{
    struct site *site = *state;
    seed_user(site, MARIA, NULL, NULL);
    const json_t *invite = call_post(site->admin, "/v1/users/" MARIA "/invite", json_object());
    const char *code = json_text(invite, "code");
    const char *wrong = "sha256:" ZEROS ZEROS;
    expect(CONNECT(site, "enroll", "--portal", site->url, "--fingerprint", wrong, "--invite", code),
           EXIT_REFUSED, "has no authority with that fingerprint");
    assert_int_equal(call_count(site->admin, "events", "type:enrollment"), 0);
    assert_true(folder_is_empty(site_path(site, "laptop")));

    const struct launch right = {WORDS("sandbox-connect", "enroll", "--portal", site->url,
                                       "--fingerprint", json_text(invite, "fingerprint"),
                                       "--invite", "-"),
                                 .input = site_text(site, "%s\n", code)};
    expect(process_run(right), 0, MARIA);
    expect(RUN("sandbox-connect", "status"), 0, "active");
}

static void status_says_why_a_laptop_is_not_let_in(void **state)
{
    struct site *site = *state;
    expect(CONNECT(site, "status"), EXIT_REFUSED, "this laptop is not enrolled");
    expect(enroll(site, seed_invite(site, MARIA)), 0, "enrolled");
    device_change(site->admin, laptop_of(site), "hold");
    expect(CONNECT(site, "status"), EXIT_REFUSED, "this device is on hold");
    device_change(site->admin, laptop_of(site), "revoke");
    expect(CONNECT(site, "renew"), EXIT_REFUSED, "this device has been revoked");
    site_stop(site);
    expect(CONNECT(site, "status"), EXIT_UNREACHABLE, "cannot reach the portal");
}

static void renewing_changes_the_key_and_keeps_the_record(void **state)
{
    struct site *site = *state;
    expect(enroll(site, seed_invite(site, MARIA)), 0, "enrolled");
    const struct caller *old = laptop_of(site);
    expect(CONNECT(site, "renew"), 0, "ends in 24 hours");
    struct caller *renewed = laptop_of(site);
    AUTO_KEY EVP_PKEY *old_key = key_from_pem(old->identity.key);
    AUTO_KEY EVP_PKEY *new_key = key_from_pem(renewed->identity.key);
    assert_int_equal(EVP_PKEY_eq(old_key, new_key), 0);
    assert_string_equal(json_text(call_get(renewed, "/v1/whoami"), "id"), old->id);
}

static void an_expired_laptop_keeps_its_record_but_a_revoked_one_does_not(void **state)
{
    struct site *site = *state;
    expect(enroll(site, seed_invite(site, MARIA)), 0, "enrolled");
    const struct caller *first = laptop_of(site);
    WAIT_UNTIL(call_count(site->admin, "devices", "status:expired") == 1);
    expect(CONNECT(site, "status"), EXIT_REFUSED, "the device certificate expired");
    expect(enroll(site, seed_invite(site, MARIA)), 0, first->id);

    device_change(site->admin, first, "revoke");
    expect(enroll(site, seed_invite(site, MARIA)), 0, "enrolled");
    assert_string_not_equal(laptop_of(site)->id, first->id);
    assert_string_equal(device_status(first), "revoked");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(a_laptop_gets_a_private_key_and_a_certificate_for_one_day),
        SITE_TEST(a_wrong_fingerprint_keeps_the_invite_from_being_sent),
        SITE_TEST(status_says_why_a_laptop_is_not_let_in),
        SITE_TEST(renewing_changes_the_key_and_keeps_the_record),
        SITE_TEST_WITH(an_expired_laptop_keeps_its_record_but_a_revoked_one_does_not,
                       "device_certificate_life = 1s"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
