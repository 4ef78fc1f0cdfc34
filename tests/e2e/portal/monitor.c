/* Health, metrics and the portal's log. */
#include "base/crypto/pki.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "tests/support/calls.h"
#include "tests/support/cloud.h"
#include "tests/support/files.h"
#include "tests/support/host.h"
#include "tests/support/net/raw.h"
#include "tests/support/net/socket.h"
#include "tests/support/organisation.h"
#include "tests/support/seed.h"
#include "tests/support/staff.h"
#include "tests/support/test.h"

#include <math.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define WATCHED_TEST(test, settings)                                                               \
    cmocka_unit_test_prestate_setup_teardown(test, start_watched, stop_watched, (void *)(settings))

static uint16_t metrics_port, dead_port;
static int reservations[2];

/* Its webhook is at a port where nobody listens. */
static int start_watched(void **state)
{
    reservations[0] = socket_reserve(&metrics_port);
    reservations[1] = socket_reserve(&dead_port);
    AUTO_FREE char *settings =
        xasprintf("metrics_listen = 127.0.0.1:%u\nwebhook_url = http://127.0.0.1:%u/s3cret\n%s",
                  metrics_port, dead_port, (const char *)*state);
    *state = site_new(settings);
    return 0;
}

static int stop_watched(void **state)
{
    close(reservations[0]);
    close(reservations[1]);
    return site_teardown(state);
}

static const char *exchange(struct site *site, const char *request)
{
    const int fd = socket_connect(metrics_port);
    assert_int_equal(send(fd, request, strlen(request), MSG_NOSIGNAL), strlen(request));
    AUTO_BUF struct buf reply = {0};
    char bytes[4096];
    for (ssize_t length; (length = read(fd, bytes, sizeof bytes)) > 0;)
        buf_add_bytes(&reply, bytes, (size_t)length);
    close(fd);
    return site_text(site, "%s", buf_text(&reply));
}

static const char *scrape(struct site *site)
{
    const char *reply = exchange(site, "GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n");
    assert_contains(reply, "HTTP/1.1 200 OK\r\n");
    return strstr(reply, "\r\n\r\n") + 4;
}

/* NAN if there is no such series. */
static double sample(struct site *site, const char *series)
{
    const char *start = site_text(site, "\nsandbox_portal_%s ", series);
    const char *found = strstr(scrape(site), start);
    return found ? strtod(found + strlen(start), NULL) : NAN;
}

static const char *health(struct site *site)
{
    return call_outcome(site->stranger, "/v1/health", NULL);
}

static void health_needs_no_certificate_and_metrics_are_off(void **state)
{
    struct site *site = *state;
    for (int i = 0; i < 20; i++)
        assert_made(json_encode(call_get(site->stranger, "/v1/health")), "{\"status\":\"ok\"}");
    call_get(site->stranger, "/v1/authority");
    assert_refused(site->stranger, "/v1/authority", NULL, "rate_limited", "too many");
    assert_refused(site->stranger, "/metrics", NULL, "not_found", "no route");
    assert_int_equal(call_count(site->admin, "events", "type:access"), 0);
    site_stop(site);
    assert_lacks(site->portal.err, "metrics");
}

static void expect_illness(struct site *site, const char *logged)
{
    WAIT_UNTIL(!text_equal(health(site), "ok"));
    assert_string_equal(health(site),
                        "unavailable: the store cannot be read or written. See the portal's log.");
    assert_contains(exchange(site, "GET /v1/health HTTP/1.0\r\n\r\n"), "HTTP/1.1 503 ");
    assert_true(sample(site, "healthy") == 0);
    process_wait_for(&site->portal, logged);
}

static void expect_recovery(struct site *site)
{
    WAIT_UNTIL(text_equal(health(site), "ok"));
    assert_contains(exchange(site, "GET /v1/health HTTP/1.0\r\n\r\n"), "HTTP/1.1 200 ");
}

static void health_fails_while_the_store_cannot_be_written_or_read(void **state)
{
    struct site *site = *state;
    struct rlimit usual;
    assert_int_equal(prlimit(site->portal.pid, RLIMIT_FSIZE, NULL, &usual), 0);
    prlimit(site->portal.pid, RLIMIT_FSIZE, &(struct rlimit){4096, usual.rlim_max}, NULL);
    expect_illness(site, "level=error msg=\"the store failed a check\"");
    assert_true(sample(site, "commit_failures_total") >= 1);
    assert_true(sample(site, "audit_last_seq") >= 2);
    prlimit(site->portal.pid, RLIMIT_FSIZE, &usual, NULL);
    expect_recovery(site);

    const char *store = site_path(site, "portal/portal.db");
    assert_int_equal(rename(store, site_path(site, "moved")), 0);
    expect_illness(site, "was moved or removed");
    assert_int_equal(rename(site_path(site, "moved"), store), 0);

    tamper(site, "ALTER TABLE events RENAME COLUMN hash TO lost");
    WAIT_UNTIL((health(site), process_has_ended(&site->portal), strstr(site->portal.err, "hash")));
    expect_illness(site, "no such column");
    tamper(site, "ALTER TABLE events RENAME COLUMN lost TO hash");
    expect_recovery(site);
}

static void health_does_not_hang_with_the_writer(void **state)
{
    struct site *site = *state;
    sqlite3 *db = NULL;
    sqlite3_open(site_path(site, "portal/portal.db"), &db);
    sqlite3_busy_timeout(db, WAIT_TIMEOUT);
    assert_int_equal(sqlite3_exec(db, "BEGIN IMMEDIATE", NULL, NULL, NULL), SQLITE_OK);
    const int impatient = socket_connect(metrics_port);
    assert_true(dprintf(impatient, "GET /metrics HTTP/1.1\r\n\r\n") > 0);
    close(impatient);
    expect_illness(site, "no answer in 3 seconds");
    sqlite3_close(db);
    expect_recovery(site);
}

static void keep_busy(struct site *site)
{
    struct caller *laptop = seed_device(site, "maria@example.com", "maria-mbp", NULL);
    struct caller *vm = seed_vm(site, "maria@example.com");
    call_post(vm, "/v1/agent/sync", json_pack("{ss}", "actual", "running"));
    call_get(site->admin, "/v1/users/maria@example.com");
    call_outcome(site->admin, "/v1/devices/nikos@example.com", NULL);
    call_outcome(site->admin, "/maria", NULL);
    call_outcome(site->admin, "/nikos", NULL);
    device_change(site->admin, laptop, "revoke");
}

static void metrics_follow_what_happens_and_name_nobody(void **state)
{
    static const struct {
        const char *series;
        double value;
    } expected[] = {
        {"unconfirmed_cuts", 1},
        {"agents_in_contact", 1},
        {"agents_silent", 0},
        {"healthy", 1},
        {"requests_total{method=\"GET\",route=\"/v1/devices/{id}\",status=\"404\"}", 1},
        {"requests_total{method=\"other\",route=\"other\",status=\"404\"}", 2},
        {"request_duration_seconds_count{method=\"POST\",route=\"/v1/devices/{id}/revoke\"}", 1},
    };
    struct site *site = *state;
    assert_true(sample(site, "unconfirmed_cuts") == 0);
    assert_true(sample(site, "webhook_backlog_seconds") == 0);
    keep_busy(site);
    WAIT_UNTIL(sample(site, "audit_last_seq") == (double)call_count(site->admin, "events", ""));
    for (size_t i = 0; i < COUNT(expected); i++)
        if (sample(site, expected[i].series) != expected[i].value)
            fail_msg("%s is not %g:\n%s", expected[i].series, expected[i].value, scrape(site));
    WAIT_UNTIL(sample(site, "webhook_backlog_seconds") > 0);
    assert_true(sample(site, "commit_duration_seconds_count") >= 5);
    assert_true(sample(site, "disk_free_bytes") > 0);
    assert_true(sample(site, "last_admin_expiry_timestamp_seconds") * SECOND ==
                (double)json_time(call_get(site->admin, "/v1/whoami"), "cert_expires"));
    assert_true(sample(site, "certificate_expiry_timestamp_seconds{certificate=\"server\"}") *
                    SECOND >
                (double)clock_now());

    const double connections = sample(site, "connections");
    struct raw another = raw_open(site->admin);
    assert_true(sample(site, "connections") == connections + 1);
    raw_close(&another);
    WAIT_UNTIL(sample(site, "connections") == connections);
    for (const char *const *word = WORDS("maria", "nikos", "@", "dev_", "s3cret"); *word; word++)
        assert_lacks(scrape(site), *word);
}

static void a_waiting_portal_and_the_sign_in_certificate_are_seen(void **state)
{
    struct site *site = *state;
    const char *sign_in = "certificate_expiry_timestamp_seconds{certificate=\"sign_in\"}";
    assert_true(sample(site, "restore_pending") == 0);
    assert_true(isnan(sample(site, sign_in)));
    org_issue(site, "web", "/CN=web", "subjectAltName=DNS:web.localhost", NULL);
    staff_write(site, "portal/portal.conf",
                site_text(site,
                          "metrics_listen = 127.0.0.1:%u\nsign_in_url = https://web.localhost\n"
                          "sign_in_cert_file = ../web.pem\nsign_in_key_file = ../web.key\n",
                          metrics_port));
    host_restore(site, host_backup(site, "b"));
    assert_true(sample(site, "restore_pending") == 1);
    assert_string_equal(health(site), "ok");
    AUTO_CERT X509 *cert = cert_from_pem(staff_read(site, site_path(site, "web.pem")));
    assert_true(sample(site, sign_in) * SECOND == (double)cert_not_after(cert));
    HOST(site, EXIT_DONE, "accept-risk", "--reason", "a drill");
    WAIT_UNTIL(sample(site, "restore_pending") == 0);
}

static void a_held_poll_is_not_counted_as_slow(void **state)
{
    struct site *site = *state;
    seed_user(site, "maria@example.com", NULL, NULL);
    struct caller *vm = seed_vm(site, "maria@example.com");
    json_t *request = call_post(vm, "/v1/agent/sync", json_pack("{ss}", "actual", "running"));
    json_t *poll = json_pack(
        "{sssOsOsO}", "actual", "running", "epoch", json_object_get(request, "epoch"), "version",
        json_object_get(request, "version"), "lease_ms", json_object_get(request, "lease_ms"));
    const char *sum = "request_duration_seconds_sum{method=\"POST\",route=\"/v1/agent/sync\"}";
    const double before = sample(site, sum);
    const int64_t began = clock_steady();
    call_post(vm, "/v1/agent/sync", poll);
    const int64_t took = clock_steady() - began;
    assert_true((sample(site, sum) - before) * SECOND < (double)(took - SECOND / 2));
}

static void expect_documented_and_well_formed(struct site *site)
{
    const char *metrics = scrape(site);
    const char *manual = staff_read(site, "docs/monitoring.md");
    for (const char *at = metrics; (at = strstr(at, "# TYPE "));) {
        at +=
            strlen(text_starts_with(at, "# TYPE sandbox_") ? "# TYPE sandbox_portal_" : "# TYPE ");
        assert_contains(manual, site_text(site, "`%.*s`", (int)strcspn(at, " "), at));
    }
    /* Debian's package of it would start a service, so it is not installed for the tests. */
    AUTO_PROCESS struct process found = RUN("sh", "-c", "command -v promtool");
    if (found.exit_code != 0)
        return;
    AUTO_PROCESS struct process lint =
        process_run((struct launch){WORDS("promtool", "check", "metrics"), .input = metrics});
    assert_string_equal(lint.err, "");
    assert_int_equal(lint.exit_code, 0);
    TOOL(site, "promtool", "check", "rules", "docs/alerts.yml");
}

static void google_adds_its_metrics_and_the_manual_has_them_all(void **state)
{
    struct site *site = *state;
    assert_lacks(scrape(site), "google_");
    struct cloud *cloud = cloud_new(
        site, site_text(site, BY_KEY PROVISIONING "metrics_listen = 127.0.0.1:%u\n", metrics_port));
    seed_user(site, PERSON, NULL, NULL);
    assert_true(sample(site, "google_provisioning_backlog") == 0);
    assert_true(sample(site, "google_failing{source=\"provisioning\"}") == 0);
    process_signal(&cloud->google, SIGSTOP);
    call_post(site->admin, "/v1/users/" PERSON "/provision", json_object());
    WAIT_UNTIL(sample(site, "google_provisioning_backlog") == 1);
    process_signal(&cloud->google, SIGCONT);
    expect_documented_and_well_formed(site);
    cloud_free(cloud);
}

static void odd_and_silent_visitors_do_not_keep_a_scrape_out(void **state)
{
    struct site *site = *state;
    int silent[100];
    for (size_t i = 0; i < COUNT(silent); i++)
        silent[i] = socket_connect(metrics_port);
    assert_contains(exchange(site, "GET /v1/devices HTTP/1.1\r\n\r\n"), "HTTP/1.1 404 ");
    assert_contains(exchange(site, "POST /metrics HTTP/1.1\r\n\r\n"), "HTTP/1.1 400 ");
    assert_contains(exchange(site, "\r\n\r\n"), "HTTP/1.1 400 ");
    assert_contains(exchange(site, "GET /metrics?a=b HTTP/1.1\r\n\r\nGET / HTTP/1.1\r\n\r\n"),
                    "sandbox_portal_healthy 1");
    assert_string_equal(exchange(site, site_text(site, "GET /%09000d", 0)), "");
    assert_int_equal(read(silent[0], &(char){0}, 1), 0);
    for (size_t i = 0; i < COUNT(silent); i++)
        close(silent[i]);
}

static void the_debug_log_has_each_request_but_no_secret(void **state)
{
    struct site *site = *state;
    const char *invite = seed_invite(site, "maria@example.com");
    struct attempt attempt = attempt_prepare(site, invite, "laptop");
    attempt_start(site, &attempt);
    call_outcome(site->stranger, "/v1/sign-in/callback?state=s3cret&code=s3cret", NULL);
    keep_busy(site);
    process_wait_for(&site->portal, "level=warning msg=\"the webhook cannot be reached");
    site_stop(site);
    const char *log = site->portal.err;
    assert_contains(log, "level=debug msg=request method=POST route=/v1/users/{email}/invite "
                         "status=200 duration_us=");
    assert_contains(log, site_text(site, " address=127.0.0.1 holder=%s\n", site->admin->id));
    for (const char *const *word = WORDS(invite, attempt.code, "s3cret", "maria"); *word; word++)
        assert_lacks(log, *word);
    for (const char *line = log; *line; line = strchr(line, '\n') + 1)
        assert_true(text_starts_with(line, "time=2"));
}

int main(void)
{
    signal(SIGXFSZ, SIG_IGN); /* for the portals, so that a write past the limit merely fails */
    const struct CMUnitTest tests[] = {
        SITE_TEST_WITH(health_needs_no_certificate_and_metrics_are_off, "anonymous_rate = 1"),
        WATCHED_TEST(health_fails_while_the_store_cannot_be_written_or_read, ""),
        WATCHED_TEST(health_does_not_hang_with_the_writer, ""),
        WATCHED_TEST(metrics_follow_what_happens_and_name_nobody, ""),
        WATCHED_TEST(a_waiting_portal_and_the_sign_in_certificate_are_seen, ""),
        WATCHED_TEST(a_held_poll_is_not_counted_as_slow, "lease = 3s"),
        WATCHED_TEST(google_adds_its_metrics_and_the_manual_has_them_all, ""),
        WATCHED_TEST(odd_and_silent_visitors_do_not_keep_a_scrape_out, ""),
        WATCHED_TEST(the_debug_log_has_each_request_but_no_secret, "log_level = debug"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
