/* Replacing the authorities under a serving portal, as laptops and the portal's folder see it. */
#include "tests/support/rotation.h"

#include "api/model/trust.h"
#include "base/crypto/pki.h"
#include "base/crypto/sshkey.h"
#include "base/file.h"
#include "tests/support/admin.h"
#include "tests/support/calls.h"
#include "tests/support/files.h"
#include "tests/support/net/raw.h"
#include "tests/support/seed.h"
#include "tests/support/staff.h"

#include <sys/stat.h>

#define CONNECT(site, code, folder, ...)                                                           \
    staff_run(site, NULL, code, WORDS("sandbox-connect", "--dir", folder, __VA_ARGS__))

static size_t trusted_by(struct site *site, const char *laptop)
{
    return certificates_in(site, site_text(site, "%s/ca.pem", laptop));
}

static void laptops_that_call_during_the_overlap_move_and_the_rest_are_named(void **state)
{
    struct site *site = *state;
    const char *used = enroll_into(site, "used");
    const char *idle = enroll_into(site, "idle");
    const char *away = enroll_into(site, "away");
    struct caller *open = seed_device(site, "bob@example.com", "open", NULL);
    device_change(site->admin, seed_device(site, "bob@example.com", "lost", NULL), "revoke");
    assert_string_equal(stragglers(site), "");

    rotation_start(site, NULL);
    assert_string_equal(stragglers(site), "away idle open used");
    CONNECT(site, 0, used, "vms");
    CONNECT(site, 0, idle, "renew", "--if-due");
    const char *fresh = enroll_into(site, "fresh");
    assert_int_equal(trusted_by(site, used), 2);
    assert_string_equal(stragglers(site), "away open");
    assert_contains(ADMIN(site->admin, "stragglers", "list", "bob", "-o", "csv"),
                    ",laptop,open,bob@example.com,active,");
    assert_contains(ADMIN(site->admin, "authorities", "list"), "Yet to move: 2 laptops.");
    call_get(open, "/v1/whoami");

    assert_contains(ADMIN_EXITS(EXIT_USAGE, site->admin, "authorities", "retire"), "asks first");
    assert_contains(rotation_finish(site), "locking out 2 laptops");
    assert_refused(open, "/v1/whoami", NULL, "certificate_untrusted", "has been retired");
    assert_contains(CONNECT(site, EXIT_REFUSED, away, "status"), "is not trusted");
    const char *const moved[] = {used, idle, fresh};
    for (size_t i = 0; i < COUNT(moved); i++) {
        assert_contains(CONNECT(site, 0, moved[i], "status"), "active");
        assert_int_equal(trusted_by(site, moved[i]), 1);
    }
    assert_false(file_exists(site_path(site, "portal/authority/x509.key")));
    assert_int_equal(call_count(site->admin, "events", "type:authority.adopted"), 4);
    assert_int_equal(call_count(site->admin, "events", "type:authority.retired actor:" SITE_ADMIN),
                     1);
    assert_contains(CONNECT(site, 0, enroll_into(site, "away"), "status"), "active");
}

static void an_expired_laptop_still_learns_the_bundle(void **state)
{
    struct site *site = *state;
    const char *folder = enroll_into(site, "old");
    const char *both = staff_read(site, site_path(site, "old/device.pem"));
    const struct identity *expired =
        &seed_redated(site_caller(site, both, both), clock_now() - 2 * DAY, clock_now() - DAY)
             ->identity;
    staff_write(site, "old/device.pem", site_text(site, "%s%s", expired->cert, expired->key));
    rotation_start(site, NULL);
    assert_contains(CONNECT(site, EXIT_REFUSED, folder, "vms"), "expired");
    assert_int_equal(trusted_by(site, folder), 2);
    assert_string_equal(stragglers(site), "old");
}

static json_t *retiring(struct site *site, int lock_out)
{
    return json_pack("{sssi}", "fingerprint",
                     json_text(call_get(site->stranger, "/v1/authority"), "fingerprint"),
                     "lock_out", lock_out);
}

static void steps_out_of_turn_change_nothing(void **state)
{
    struct site *site = *state;
    struct caller *laptop = seed_device(site, "bob@example.com", "bob-xps", NULL);
    struct caller *other = seed_staff(site, "kim@example.com", "admin", NULL);
    const char *retire = "/v1/authorities/retire";
    assert_contains(ADMIN_EXITS(EXIT_FAILED, site->admin, "authorities", "retire", "--yes"),
                    "no rotation is under way");
    assert_refused(site->admin, retire, retiring(site, 9), "conflict", "not the outgoing");

    rotation_start(site, NULL);
    assert_refused(site->admin, "/v1/authorities/rotate", json_object(), "conflict", "under way");
    assert_refused(other, retire, retiring(site, 9), "conflict", "lock yourself out");
    assert_refused(site->admin, retire, retiring(site, 1), "conflict", "2 would be locked out");
    assert_refused(laptop, TRUST_CONFIRM_PATH, trust_confirmation(laptop->identity.authorities),
                   "conflict", "not the digest");
    assert_refused(laptop, TRUST_CONFIRM_PATH,
                   trust_confirmation(site->admin->identity.authorities), "conflict", "outgoing");
    assert_string_equal(stragglers(site), "bob-xps kim@example.com");
    assert_int_equal(call_count(site->admin, "stragglers", ""), 2);
}

/* Files are written before the commit and removed after it, so these are the states between. */
static void a_portal_starts_from_wherever_a_crash_left_a_rotation(void **state)
{
    struct site *site = *state;
    const char *laptop = enroll_into(site, "mbp");
    const char *key = staff_read(site, site_path(site, "portal/authority/x509.key"));
    site_kill(site);
    assert_int_equal(mkdir(site_path(site, "portal/authority/1"), 0700), 0);
    staff_write(site, "portal/authority/1/x509.key", key);
    site_start(site);
    assert_int_equal(json_array_size(ADMIN_JSON(site->admin, "authorities", "list")), 1);

    for (int round = 0; round < 2; round++) {
        rotation_start(site, NULL);
        site_kill(site);
        site_start(site);
        assert_string_equal(stragglers(site), "mbp");
        CONNECT(site, 0, laptop, "status");
        assert_lacks(rotation_finish(site), "locking out");
        site_kill(site);
        const char *left = staff_write(site, "portal/authority/x509.key", key);
        site_start(site);
        assert_false(file_exists(left));
    }
    CONNECT(site, 0, laptop, "status");
    assert_string_equal(rows_column(site, ADMIN_JSON(site->admin, "authorities", "list"), "status"),
                        "current retired retired");
}

static void a_rotation_whose_keys_cannot_be_written_does_not_begin(void **state)
{
    struct site *site = *state;
    file_with(site, "portal/authority/1", "in the way");
    assert_contains(ADMIN_EXITS(EXIT_FAILED, site->admin, "authorities", "rotate"), "authority/1");
    assert_int_equal(call_count(site->admin, "events", "type:authority.rotated"), 0);
    site_stop(site);
    site_start(site);
}

static json_t *vm_renewal(const char *key_pem)
{
    AUTO_KEY EVP_PKEY *key = key_from_pem(key_pem);
    AUTO_KEY EVP_PKEY *host_key = ssh_key_generate();
    AUTO_FREE char *csr = csr_create(key);
    AUTO_FREE char *line = ssh_key_line(host_key);
    return json_pack("{ssss}", "csr", csr, "host_key", line);
}

static struct caller *with_present_trust(const struct caller *caller)
{
    return site_caller(caller->site, caller->identity.cert, caller->identity.key);
}

static void after_a_theft_only_a_vms_own_key_still_counts(void **state)
{
    struct site *site = *state;
    const struct caller *laptop = seed_device(site, "bob@example.com", "bob-xps", NULL);
    const struct caller *vm = seed_vm(site, "bob@example.com");
    struct caller other_key = *vm;
    other_key.identity.key = laptop->identity.key;
    const struct caller *twin = seed_redated(&other_key, clock_now() - HOUR, clock_now() + HOUR);

    assert_contains(
        staff_run(site, NULL, EXIT_USAGE,
                  WORDS("sandbox-portal", "replace-authorities", "--dir", site->portal_folder)),
        "--lock-out-all");
    staff_write(site, "portal/admin/ca.pem",
                TOOL(site, "sandbox-portal", "replace-authorities", "--dir", site->portal_folder,
                     "--lock-out-all"));
    process_wait_for(&site->portal, "renewed the portal's certificate");
    assert_refused(site->admin, "/v1/whoami", NULL, "certificate_untrusted", "has been retired");
    assert_refused(with_present_trust(laptop), "/v1/device/renew", json_object(),
                   "certificate_untrusted", "has been retired");
    assert_refused(with_present_trust(twin), "/v1/agent/renew", vm_renewal(vm->identity.key),
                   "certificate_untrusted", "Only the agent");
    assert_refused(with_present_trust(twin), "/v1/agent/renew", vm_renewal(twin->identity.key),
                   "bad_request", "only the key that it joined with");
    call_post(with_present_trust(vm), "/v1/agent/renew", vm_renewal(vm->identity.key));

    const char *request = site_path(site, "admin.csr");
    SAYS(site, 0, "admins", "request", "--key", site->admin->key_path, "--csr", request);
    struct caller *admin =
        site_caller(site,
                    TOOL(site, "sandbox-portal", "recover-admin", "--dir", site->portal_folder,
                         "--admin", SITE_ADMIN, "--csr", request),
                    site->admin->identity.key);
    assert_int_equal(call_count(admin, "events", "type:authority.replaced"), 1);
}

static int64_t served_until(const struct caller *caller)
{
    AUTO_RAW struct raw raw = raw_open(caller);
    return cert_not_after(SSL_get0_peer_certificate(raw.ssl));
}

static void the_portals_certificate_renews_itself_and_connections_stay(void **state)
{
    struct site *site = *state;
    AUTO_RAW struct raw kept = raw_open(site->admin);
    const int64_t first = cert_not_after(SSL_get0_peer_certificate(kept.ssl));
    WAIT_UNTIL(served_until(site->admin) > first);
    raw_send(&kept, "GET /v1/whoami HTTP/1.1\r\n\r\n");
    assert_contains(raw_read(&kept, SITE_ADMIN), "200 OK");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(laptops_that_call_during_the_overlap_move_and_the_rest_are_named),
        SITE_TEST(an_expired_laptop_still_learns_the_bundle),
        SITE_TEST(steps_out_of_turn_change_nothing),
        SITE_TEST(a_portal_starts_from_wherever_a_crash_left_a_rotation),
        SITE_TEST(a_rotation_whose_keys_cannot_be_written_does_not_begin),
        SITE_TEST(after_a_theft_only_a_vms_own_key_still_counts),
        SITE_TEST_WITH(the_portals_certificate_renews_itself_and_connections_stay,
                       "server_certificate_life = 4s"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
