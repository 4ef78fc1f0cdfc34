/* Keeping a laptop's certificate fresh, and its record straight. */
#include "base/file.h"
#include "connect/schedule.h"
#include "connect/state.h"
#include "tests/support/net/socket.h"
#include "tests/support/sign_in.h"

#include <stdlib.h>
#include <unistd.h>

#define FOLDER "a \"laptop\" \\ 100% $HOME <&>"
#define ARGV(site, ...) WORDS("sandbox-connect", "--dir", site_path(site, FOLDER), __VA_ARGS__)

static void expect(const char *const *argv, const char *const *environment, int exit_code,
                   const char *words)
{
    AUTO_PROCESS struct process run =
        process_run((struct launch){argv, .environment = environment});
    assert_contains(exit_code ? run.err : run.out, words);
    assert_int_equal(run.exit_code, exit_code);
}

static void enroll(struct site *site)
{
    expect(ARGV(site, "enroll", "--portal", site->url, "--ca", site->ca_path, "--invite",
                seed_invite(site, MARIA)),
           NULL, 0, "enrolled");
}

static int64_t renewals(struct site *site)
{
    return call_count(site->admin, "events", "type:device.renewed");
}

static void it_is_due_at_half_life_and_then_happens_before_any_use(void **state)
{
    struct site *site = *state;
    enroll(site);
    laptop_redate(site, FOLDER, -11 * HOUR, 13 * HOUR);
    expect(ARGV(site, "renew", "--if-due"), NULL, 0, "ends in 13 hours");
    assert_int_equal(renewals(site), 0);
    for (const char *const *verb = WORDS("status", "vms", "ssh", "ssh-config"); *verb; verb++) {
        const int64_t before = renewals(site);
        laptop_redate(site, FOLDER, -13 * HOUR, 11 * HOUR);
        AUTO_PROCESS struct process run = process_run((struct launch){.argv = ARGV(site, *verb)});
        assert_lacks(run.err, "warning");
        assert_int_equal(renewals(site), before + 1);
    }
}

static void several_at_once_renew_once(void **state)
{
    struct site *site = *state;
    enroll(site);
    laptop_redate(site, FOLDER, -13 * HOUR, 11 * HOUR);

    /* A use does not wait for whoever is renewing. */
    AUTO_ERROR struct error err = {0};
    const int lock = state_lock(site_path(site, FOLDER), 0, &err);
    struct process runs[4];
    for (size_t i = 0; i < COUNT(runs); i++)
        runs[i] = process_start((struct launch){.argv = ARGV(site, "renew", "--if-due")});
    expect(ARGV(site, "status"), NULL, 0, "ends in 11 hours");
    state_unlock(&lock);
    for (size_t i = 0; i < COUNT(runs); i++) {
        assert_int_equal(process_wait(&runs[i]), 0);
        assert_contains(runs[i].out, "ends in 24 hours");
        process_free(&runs[i]);
    }
    assert_int_equal(renewals(site), 1);
}

static const char *read_text(struct site *site, const char *path)
{
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *text = file_read(path, &err);
    assert_done(text, &err);
    return site_text(site, "%s", text);
}

/* A PATH with no real scheduler: stand-ins note in the site's "calls" what they were asked. */
static const char *stand_ins(struct site *site)
{
    AUTO_ERROR struct error err = {0};
    const char *script =
        site_text(site, "#!/bin/sh\necho \"$*\" >>'%s'\n", site_path(site, "calls"));
    for (const char *const *name = WORDS("systemctl", "launchctl", "id"); *name; name++)
        assert_done(file_write(site_path(site, *name), script, 0700, &err), &err);
    return site->folder;
}

static void a_systemd_timer_is_installed_and_removed(void **state)
{
    struct site *site = *state;
    const char *const *environment = WORDS(site_text(site, "PATH=%s", stand_ins(site)));
    AUTO_FREE char *home = process_home();
    const char *units = site_text(site, "%s/.config/systemd/user", home);
    expect(ARGV(site, "renew", "--install"), environment, EXIT_REFUSED, "not enrolled");
    enroll(site);
    expect(ARGV(site, "renew", "--install"), environment, 0, "sandbox-connect-renew.timer");
    assert_contains(read_text(site, site_text(site, "%s/sandbox-connect-renew.service", units)),
                    "/a \\\"laptop\\\" \\\\ 100%% $HOME <&>\" renew --if-due\n");
    expect(ARGV(site, "renew", "--uninstall"), environment, 0, "Removed");
    expect(ARGV(site, "renew", "--uninstall"), environment, 0, "");
    assert_true(folder_is_empty(units));
    assert_string_equal(read_text(site, site_path(site, "calls")),
                        "--user daemon-reload\n--user enable --now sandbox-connect-renew.timer\n"
                        "--user disable --now sandbox-connect-renew.timer\n");
}

static void a_launchd_agent_is_installed_and_removed(void **state)
{
    struct site *site = *state;
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *home = process_home();
    const char *agent =
        site_text(site, "%s/Library/LaunchAgents/sandbox-connect-renew.plist", home);
    setenv("HOME", home, true);
    setenv("PATH", stand_ins(site), true);
    assert_false(schedule_install("Darwin", "/bin/connect", "/two\nlines", &err));
    assert_done(schedule_install("Darwin", "/My Tools/connect", "/" FOLDER, &err), &err);
    assert_contains(read_text(site, agent),
                    "<string>/a &quot;laptop&quot; \\ 100% $HOME &lt;&amp;&gt;</string>");
    assert_contains(read_text(site, site_path(site, "calls")), agent);
    assert_done(schedule_uninstall("Darwin", &err), &err);
    assert_false(file_exists(agent));
}

static void a_reimaged_laptop_is_linked_by_a_real_serial_only(void **state)
{
    struct site *site = *state;
    const struct caller *older = seed_device(site, MARIA, "before", "C02XK1JHJG");
    const struct caller *newer = seed_device(site, MARIA, "after", "c02xk1jhjg");
    assert_string_equal(json_text(call_get(site->admin, "/v1/devices/%s", newer->id), "replaces"),
                        older->id);
    for (const char *const *text = WORDS(older->id, newer->id, "C02XK1JHJG"); *text; text++)
        assert_int_equal(call_count(site->admin, "devices", *text), 2);
    expect(WORDS("sandbox-admin", "--portal", site->url, "--ca", site->ca_path, "--cert",
                 site->admin->cert_path, "--key", site->admin->key_path, "devices", "show",
                 "before"),
           NULL, 0, newer->id);

    for (const char *const *junk = WORDS("Default string", "To Be Filled By O.E.M.", "0000000", "");
         *junk; junk++) {
        seed_device(site, MARIA, "one", *junk);
        assert_int_equal(
            call_count(site->admin, "devices", seed_device(site, MARIA, "other", *junk)->id), 1);
    }
}

static void a_wrong_clock_is_recorded_on_the_attempt_and_the_device(void **state)
{
    struct site *site = *state;
    struct attempt attempt = attempt_prepare(site, seed_invite(site, MARIA), "mbp");
    json_set_text(attempt.request, "clock", clock_rfc3339(clock_now() + 2 * HOUR).text);
    attempt_start(site, &attempt);
    const json_t *issued =
        call_post(site->stranger, attempt.finish_path, attempt_proof(attempt.secret, attempt.code));
    assert_int_equal(call_count(site->admin, "enrollments", "skew:>7000"), 1);
    assert_int_equal(call_count(site->admin, "devices", "skew:>7000"), 1);

    struct caller *laptop = site_caller(site, json_text(issued, "certificate"), attempt.key);
    json_set_text(attempt.request, "clock", clock_rfc3339(clock_now() - DAY).text);
    call_post(laptop, "/v1/device/renew", json_incref(attempt.request));
    expect(WORDS("sandbox-admin", "--portal", site->url, "--ca", site->ca_path, "--cert",
                 site->admin->cert_path, "--key", site->admin->key_path, "devices", "show", "mbp"),
           NULL, 0, "behind the portal's");
}

/* What a laptop sees when its clock has run two days ahead: the server's certificate has expired,
 * and the time that the server tells lies before that. */
static void a_wrong_clock_is_named_when_the_portals_certificate_seems_expired(void **state)
{
    static const char script[] =
        "cd \"$1\" && mkdir v1 && echo \"$2\" >v1/authority &&"
        " openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=old"
        "  -keyout old.key | openssl x509 -req -signkey old.key -days -1 -out old.pem &&"
        " exec openssl s_server -WWW -accept \"$3\" -cert old.pem -key old.key";
    struct site *site = *state;
    uint16_t port = 0;
    const int reservation = socket_reserve(&port);
    const char *address = site_text(site, "127.0.0.1:%u", (unsigned)port);
    const char *told = site_text(site, "{\"portal_time\": \"%s\"}",
                                 clock_rfc3339(clock_now() - 2 * DAY - HOUR).text);
    AUTO_PROCESS struct process server = process_start(
        (struct launch){.argv = WORDS("sh", "-c", script, "sh", site->folder, told, address)});
    process_wait_for(&server, "ACCEPT");
    expect(ARGV(site, "enroll", "--no-browser", "--portal", address, "--ca",
                site_path(site, "old.pem")),
           NULL, EXIT_REFUSED, "This laptop's clock is 2 days ahead of the portal's.");
    close(reservation);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(it_is_due_at_half_life_and_then_happens_before_any_use),
        SITE_TEST(several_at_once_renew_once),
        SITE_TEST(a_reimaged_laptop_is_linked_by_a_real_serial_only),
        SITE_TEST(a_wrong_clock_is_recorded_on_the_attempt_and_the_device),
        SITE_TEST(a_wrong_clock_is_named_when_the_portals_certificate_seems_expired),
        SITE_TEST(a_systemd_timer_is_installed_and_removed),
        SITE_TEST(a_launchd_agent_is_installed_and_removed), /* last: it changes the environment */
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
