/* The real sandbox-connect, a browser and the real oidc-provider. */
#include "tests/support/sign_in.h"

#include "base/file.h"
#include "base/text.h"
#include "tests/support/net/socket.h"

#include <string.h>
#include <unistd.h>

#define CONNECT(site, ...) RUN("sandbox-connect", "--dir", site_path(site, "mbp"), __VA_ARGS__)

static void a_person_signs_in_and_their_laptop_is_enrolled(void **state)
{
    struct world *world = *state;
    struct site *site = world->site;
    AUTO_LAPTOP_RUN struct laptop_run run = laptop_begin(world, "<b>mbp", NULL);
    assert_string_equal(attempt_record(site, run.reference), "open started: ");
    browse(world, "jar", run.url, NULL, NULL);
    process_wait_for(&run.process, "Step         signing in\n");

    const char *page = browse(world, "jar", run.url, "Maria@Example.com", NULL).page;
    assert_contains(page, "&lt;b&gt;mbp now belongs to " MARIA);
    assert_contains(page, run.reference);
    assert_contains(page, "Content-Security-Policy: default-src 'none'");
    laptop_expect(&run, 0, "Owner        " MARIA);
    assert_string_equal(json_text(call_get(laptop_caller(site, "<b>mbp"), "/v1/whoami"), "email"),
                        MARIA);
    assert_string_equal(attempt_record(site, run.reference), "done enrolled: ");
    assert_refused(site->admin, "/v1/users/" MARIA "/invite", json_object(), "conflict",
                   "takes no invites");
    assert_refused(site->stranger, "/v1/enrollments",
                   json_incref(attempt_prepare(site, "any", "x").request), "invite_refused",
                   "takes no invites");
}

static void the_link_is_opened_in_the_browser_and_printed_too(void **state)
{
    struct world *world = *state;
    struct site *site = world->site;
    AUTO_ERROR struct error err = {0};
    const char *script = site_path(site, "browser");
    const char *noted = site_path(site, "browser.url");
    assert_done(file_write(script, "#!/bin/sh\necho \"$1\" >\"$0.new\"; mv \"$0.new\" \"$0.url\"\n",
                           0700, &err),
                &err);
    AUTO_PROCESS struct process enroll = process_start((struct launch){
        WORDS("sandbox-connect", "enroll", "--portal", site->url, "--ca", site->ca_path),
        .environment = WORDS(site_text(site, "BROWSER=%s.missing:%s", script, script))});
    WAIT_UNTIL(file_exists(noted));
    AUTO_FREE char *url = file_read(noted, &err);
    assert_contains(url, "/v1/sign-in/start?state=");
    process_wait_for(&enroll, url);
}

static void strangers_on_the_loopback_port_neither_hold_up_nor_spoil_it(void **state)
{
    struct world *world = *state;
    AUTO_LAPTOP_RUN struct laptop_run run = laptop_begin(world, "mbp", NULL);
    const char *back = browse(world, "jar", run.url, MARIA, LOOPBACK_PATH).url;
    const char *digits = back + strlen("http://127.0.0.1:");
    int64_t port = 0;
    assert_true(
        text_to_number(site_text(world->site, "%.*s", (int)strcspn(digits, "/"), digits), &port));

    int idle[50];
    for (size_t i = 0; i < COUNT(idle); i++) {
        idle[i] = socket_connect((uint16_t)port);
        assert_int_equal(write(idle[i], "GET /sig", i % 8), i % 8);
    }
    for (const char *const *path = WORDS("/favicon.ico", "/signed-in?state=guess&code=guess");
         *path; path++) {
        const char *url = site_text(world->site, "http://127.0.0.1:%d%s", (int)port, *path);
        assert_contains(browse(world, "jar", url, NULL, NULL).page, "404 Not Found");
    }
    assert_contains(browse(world, "jar", back, NULL, NULL).page, "This laptop is enrolled");
    laptop_expect(&run, 0, "enrolled");
    for (size_t i = 0; i < COUNT(idle); i++)
        close(idle[i]);
}

static void an_unknown_person_is_refused_by_name_unless_their_domain_is_admitted(void **state)
{
    struct world *world = *state;
    struct site *site = world->site;
    AUTO_LAPTOP_RUN struct laptop_run run = laptop_begin(world, "mbp", NULL);
    const char *page = browse(world, "eve", run.url, "eve@not.example.org", NULL).page;
    assert_contains(page, "The portal has no user eve@not.example.org.");
    assert_contains(page, run.reference);
    laptop_expect(&run, EXIT_REFUSED, "failed: the portal has no user eve@not.example.org");
    assert_int_equal(call_count(site->admin, "enrollments", "eve@not status:failed"), 1);

    laptop_sign_in(world, "air", NULL, "nikos@example.org");
    assert_string_equal(json_text(call_get(site->admin, "/v1/users/nikos@example.org"), "name"),
                        "Signed In");
    assert_int_equal(call_count(site->admin, "events", "type:user.added actor:portal nikos"), 1);
}

static void an_abandoned_attempt_times_out_everywhere_at_its_last_step(void **state)
{
    struct world *world = *state;
    AUTO_LAPTOP_RUN struct laptop_run run = laptop_begin(world, "mbp", NULL);
    laptop_expect(&run, EXIT_REFUSED, "timed out: no browser opened the link in time");
    assert_contains(run.process.err, run.reference);
    assert_string_equal(attempt_record(world->site, run.reference),
                        "timed_out started: no browser opened the link in time");
    const char *page = browse(world, "jar", run.url, MARIA, NULL).page;
    assert_contains(page, "This enrollment timed out");
    assert_contains(page, run.reference);
}

static void a_sign_in_survives_a_restart_of_the_portal(void **state)
{
    struct world *world = *state;
    AUTO_LAPTOP_RUN struct laptop_run run = laptop_begin(world, "mbp", NULL);
    const char *back = browse(world, "jar", run.url, MARIA, LOOPBACK_PATH).url;
    site_stop(world->site);
    assert_contains(browse(world, "jar", back, NULL, NULL).page, "Waiting for the portal");
    site_start(world->site);
    laptop_expect(&run, 0, "This laptop is enrolled.");
}

static void after_a_weekend_asleep_one_sign_in_restores_the_same_device(void **state)
{
    struct world *world = *state;
    struct site *site = world->site;
    const struct caller *first = laptop_sign_in(world, "mbp", NULL, MARIA);
    laptop_redate(site, "mbp", -3 * DAY, -2 * DAY);
    AUTO_PROCESS struct process status = CONNECT(site, "status");
    assert_contains(status.err, "expired 2 days ago");
    assert_string_equal(laptop_sign_in(world, "mbp", NULL, MARIA)->id, first->id);
    assert_int_equal(call_count(site->admin, "devices", ""), 1);
}

static void a_leaver_cannot_renew_for_ever(void **state)
{
    struct world *world = *state;
    struct site *site = world->site;
    laptop_sign_in(world, "mbp", NULL, MARIA);
    const int64_t due = clock_now() + SECOND;
    WAIT_UNTIL(clock_now() > due);
    laptop_redate(site, "mbp", -13 * HOUR, 11 * HOUR);
    assert_refused(laptop_caller(site, "mbp"), "/v1/device/renew",
                   json_incref(attempt_prepare(site, "", "x").request), "sign_in_due",
                   "a fresh sign-in is due");

    AUTO_PROCESS struct process status = CONNECT(site, "status");
    assert_contains(status.err, "warning: the certificate was not renewed: a fresh sign-in");
    assert_contains(status.out, "Status       active");
    assert_int_equal(status.exit_code, 0);
    const struct caller *laptop = laptop_sign_in(world, "mbp", NULL, MARIA);
    const json_t *row = call_get(site->admin, "/v1/devices/%s", laptop->id);
    assert_true(json_time(row, "signed_in") > json_time(row, "enrolled"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST_WITH(a_person_signs_in_and_their_laptop_is_enrolled,
                        "oidc_ca_file = provider.pem"),
        WORLD_TEST(the_link_is_opened_in_the_browser_and_printed_too),
        WORLD_TEST(strangers_on_the_loopback_port_neither_hold_up_nor_spoil_it),
        WORLD_TEST_WITH(an_unknown_person_is_refused_by_name_unless_their_domain_is_admitted,
                        "admit_domains = example.net, Example.org"),
        WORLD_TEST_WITH(an_abandoned_attempt_times_out_everywhere_at_its_last_step,
                        "enrollment_life = 1s"),
        WORLD_TEST(a_sign_in_survives_a_restart_of_the_portal),
        WORLD_TEST(after_a_weekend_asleep_one_sign_in_restores_the_same_device),
        WORLD_TEST_WITH(a_leaver_cannot_renew_for_ever, "sign_in_every = 1s"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
