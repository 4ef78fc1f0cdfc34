/* Each fault that doctor knows, really brought about. Nothing here leaves the loopback address. */
#include "base/text.h"
#include "tests/support/host.h"
#include "tests/support/net/socket.h"
#include "tests/support/seed.h"
#include "tests/support/staff.h"

#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DOCTOR(...) WORDS("sandbox-admin", "doctor", "-o", "json", __VA_ARGS__)
#define HOLDING(caller) "--cert", (caller)->cert_path, "--key", (caller)->key_path
#define AS_AT(caller, portal) "--portal", portal, "--ca", (caller)->site->ca_path, HOLDING(caller)
#define AS(caller) AS_AT(caller, (caller)->identity.portal)

/* A label of over 63 bytes cannot be put in a DNS query, so none is ever sent. */
#define NO_NAME "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.invalid"

/* "check status: detail; fix" for each that failed or warned, a line each. */
static const char *findings(struct site *site, struct process *doctor)
{
    const int exit_code = process_wait(doctor);
    const json_t *rows = admin_parse(site->admin, doctor->out);
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (*json_text(row, "fix"))
            buf_printf(&text, "%s %s: %s; %s\n", json_text(row, "check"), json_text(row, "status"),
                       json_text(row, "detail"), json_text(row, "fix"));
    }
    assert_int_equal(exit_code != 0, strstr(buf_text(&text), " failed: ") != NULL);
    return site_text(site, "%s", buf_text(&text));
}

/* That check is the only one to fail. */
static void expect_only(const char *found, const char *check, const char *cause, const char *fix)
{
    assert_contains(found, cause);
    assert_contains(found, fix);
    if (!text_starts_with(found, check) || strstr(strchr(found, ':'), " failed: "))
        fail_msg("not only %s:\n%s", check, found);
}

static const char *examine(struct site *site, const char *const *environment,
                           const char *const *argv)
{
    AUTO_PROCESS struct process doctor =
        process_start((struct launch){argv, .environment = environment});
    return findings(site, &doctor);
}

static void all_is_well(void **state)
{
    struct site *site = *state;
    const char *said = ADMIN(site->admin, "doctor");
    assert_contains(said, "ok: " SITE_ADMIN " (admin)");
    assert_lacks(said, "skipped");
}

static void nothing_is_set_up(void **state)
{
    expect_only(examine(*state, NULL, DOCTOR(NULL)), "config", "no portal is named", "login");
}

static void the_context_has_a_slip(void **state)
{
    struct site *site = *state;
    const char *const *own = WORDS(site_text(site, "XDG_CONFIG_HOME=%s", site->folder));
    SAYS_IN(site, own, 0, "context", "add", "prod", AT(site));
    expect_only(examine(site, own, DOCTOR(NULL)), "key", "no certificate is named", "login");
    staff_write(site, "sandbox-admin/contexts/prod/context.conf", "\nprotal = x\n");
    expect_only(examine(site, own, DOCTOR(NULL)), "config", "context.conf:2: unknown key",
                "The keys are: portal");
}

static void others_can_read_the_key(void **state)
{
    const struct caller *me = staff_aged(*state, 1);
    assert_int_equal(chmod(me->key_path, 0644), 0);
    expect_only(examine(*state, NULL, DOCTOR(AS(me))), "permissions", "mode 644", "chmod 600");
}

static void the_key_is_another_certificates(void **state)
{
    struct site *site = *state;
    const char *other = seed_staff(site, "kim@example.com", "auditor", NULL)->key_path;
    expect_only(
        examine(site, NULL, DOCTOR(AT(site), "--cert", site->admin->cert_path, "--key", other)),
        "key", "does not belong", "requested with");
    expect_only(
        examine(site, NULL, DOCTOR(AT(site), "--cert", site_path(site, "portal/admin/cert.pem"))),
        "key", "holds no private key", "--key");
}

static void the_certificate_is_out_of_its_dates(void **state)
{
    const struct {
        int age;
        const char *check, *cause, *fix;
    } cases[] = {{80, "dates warning", "ends in 10 days", "admins renew"},
                 {92, "dates failed", "expired 2 days ago", "login"},
                 {-2, "dates failed", "not valid before", "this machine's date"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct caller *me = staff_aged(*state, cases[i].age);
        expect_only(examine(*state, NULL, DOCTOR(AS(me))), cases[i].check, cases[i].cause,
                    cases[i].fix);
    }
}

static void the_name_has_no_address(void **state)
{
    struct site *site = *state;
    expect_only(examine(site, NULL, DOCTOR(AS_AT(site->admin, NO_NAME))), "lookup",
                "cannot be looked up", "VPN");
}

static void nobody_listens(void **state)
{
    struct site *site = *state;
    uint16_t port = 0;
    const int held = socket_reserve(&port);
    expect_only(
        examine(site, NULL, DOCTOR(AS_AT(site->admin, site_text(site, "127.0.0.1:%u", port)))),
        "connection", "Connection refused", "running");
    close(held);
}

static void the_proxy_is_down_unless_it_is_bypassed(void **state)
{
    struct site *site = *state;
    uint16_t port = 0;
    const int held = socket_reserve(&port);
    const char *proxy = site_text(site, "https_proxy=http://kim:hunter2@127.0.0.1:%u", port);
    const char *const *argv = DOCTOR(AS_AT(site->admin, NO_NAME));
    const char *found = examine(site, WORDS(proxy), argv);
    expect_only(found, "proxy", "https_proxy does not lead to the portal", "no_proxy");
    assert_lacks(found, "hunter2");
    found = examine(
        site, WORDS(site_text(site, "https_proxy=htp://kim:hunter2@127.0.0.1:%u", port)), argv);
    expect_only(found, "proxy", "its address is not valid", "Correct its address");
    assert_lacks(found, "hunter2");
    expect_only(examine(site, WORDS(proxy, "no_proxy=.invalid"), argv), "lookup",
                "cannot be looked up", "VPN");
    host_prove_recovery_key(site);
    assert_string_equal(examine(site, WORDS(proxy), DOCTOR(AS(site->admin))), "");
    close(held);
}

/* Runs doctor against a listener that gives that answer to whatever it is first told. */
static const char *examine_answering(struct site *site, int listener, const char *answer,
                                     const char *const *environment, const char *const *argv)
{
    AUTO_PROCESS struct process doctor =
        process_start((struct launch){argv, .environment = environment});
    int fd = -1;
    WAIT_UNTIL((fd = socket_accept(listener)) >= 0);
    char request[4096];
    assert_int_equal(poll(&(struct pollfd){fd, .events = POLLIN}, 1, WAIT_TIMEOUT), 1);
    assert_true(read(fd, request, sizeof request) > 0 && write(fd, answer, strlen(answer)) > 0);
    const char *found = findings(site, &doctor);
    close(fd);
    close(listener);
    return found;
}

static void the_proxy_wants_a_password(void **state)
{
    struct site *site = *state;
    uint16_t port = 0;
    const int listener = socket_listen(&port);
    const char *found = examine_answering(
        site, listener, "HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n",
        WORDS(site_text(site, "HTTPS_PROXY=127.0.0.1:%u", port)),
        DOCTOR(AS_AT(site->admin, NO_NAME)));
    expect_only(found, "proxy", "HTTP 407", "password");
}

static void the_port_speaks_no_tls(void **state)
{
    struct site *site = *state;
    uint16_t port = 0;
    const int listener = socket_listen(&port);
    const char *found =
        examine_answering(site, listener, "HTTP/1.1 400 Bad Request\r\n\r\n", NULL,
                          DOCTOR(AS_AT(site->admin, site_text(site, "127.0.0.1:%u", port))));
    expect_only(found, "tls", "wrong version", "Check the port");
}

static void the_authority_or_the_name_is_not_the_portals(void **state)
{
    struct site *site = *state;
    struct site *other = site_new("hosts = portal.example.com");
    expect_only(
        examine(site, NULL,
                DOCTOR("--portal", site->url, "--ca", other->ca_path, HOLDING(site->admin))),
        "tls", "issuer", "ca.pem");
    expect_only(examine(site, NULL, DOCTOR(AS(other->admin))), "tls", "subject name", "`hosts`");
    site_free(other);
}

static void the_clock_is_wrong(void **state)
{
    struct site *site = *state;
    const struct caller *me = staff_aged(site, 10);
    AUTO_FREE char *program = process_path("sandbox-admin");
    const char *const *faked =
        WORDS(site_text(site, "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0:exitcode=%d",
                        SANITIZER_EXIT_CODE),
              "FAKETIME_DONT_FAKE_MONOTONIC=1");
    expect_only(examine(site, faked,
                        WORDS("faketime", "-f", "+2h", program, "doctor", "-o", "json", AS(me))),
                "clock", "2 hours ahead of", "automatic");

    /* So far behind that the portal's certificate is not valid yet. */
    const char *found = examine(
        site, faked, WORDS("faketime", "-f", "-3d", program, "doctor", "-o", "json", AS(me)));
    assert_contains(found, "not yet valid; Correct this machine's clock");
    assert_contains(found, "clock failed: this machine's clock is 3 days behind");
}

static void the_role_is_revoked_or_there_is_none(void **state)
{
    struct site *site = *state;
    const struct caller *lee = seed_staff(site, "lee@example.com", "auditor", NULL);
    ADMIN(site->admin, "admins", "revoke", lee->id, "--yes");
    expect_only(examine(site, NULL, DOCTOR(AS(lee))), "role", "revoked", "security team");
    const struct caller *laptop = seed_device(site, "maria@example.com", "maria-mbp", NULL);
    assert_contains(examine(site, NULL, DOCTOR(AS(laptop))),
                    "role failed: this is a device certificate");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_is_well),
        cmocka_unit_test(nothing_is_set_up),
        cmocka_unit_test(the_context_has_a_slip),
        cmocka_unit_test(others_can_read_the_key),
        cmocka_unit_test(the_key_is_another_certificates),
        cmocka_unit_test(the_certificate_is_out_of_its_dates),
        cmocka_unit_test(the_name_has_no_address),
        cmocka_unit_test(nobody_listens),
        cmocka_unit_test(the_proxy_is_down_unless_it_is_bypassed),
        cmocka_unit_test(the_proxy_wants_a_password),
        cmocka_unit_test(the_port_speaks_no_tls),
        cmocka_unit_test(the_authority_or_the_name_is_not_the_portals),
        cmocka_unit_test(the_clock_is_wrong),
        cmocka_unit_test(the_role_is_revoked_or_there_is_none),
    };
    return cmocka_run_group_tests(tests, site_setup, site_teardown);
}
