/* Clients that hold connections and do nothing useful, a portal out of descriptors, and a stop. */
#include "tests/support/admin.h"
#include "tests/support/net/raw.h"
#include "tests/support/net/socket.h"
#include "tests/support/seed.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

/* No timeout comes to the rescue while a test runs. */
#define PATIENT "request_timeout = 10m\n"
#define SMALL PATIENT "max_connections = 24\nmax_strangers = 16\nmax_per_holder = 8"
#define ENDS " HTTP/1.1\r\nHost: portal\r\n\r\n"
#define WHOAMI "GET /v1/whoami" ENDS

enum {
    CROWD = 30,
    LARGE_CROWD = 400
};

static bool is_closed(int fd)
{
    return poll(&(struct pollfd){fd, .events = POLLRDHUP}, 1, 0) == 1;
}

static size_t count_open(const struct raw *raws, size_t count)
{
    size_t open = 0;
    for (size_t i = 0; i < count; i++)
        open += !is_closed(SSL_get_fd(raws[i].ssl));
    return open;
}

static void close_all(struct raw *raws, size_t count)
{
    for (size_t i = 0; i < count; i++)
        raw_close(&raws[i]);
}

static void ask(struct raw *raw)
{
    buf_free(&raw->received);
    raw_send(raw, WHOAMI);
    raw_read(raw, "}\n");
}

/* By the real program, and so on a new connection. */
static void revoke_a_laptop(struct site *site, const struct caller *laptop)
{
    ADMIN(site->admin, "devices", "revoke", laptop->id, "--yes");
    assert_string_equal(device_status(laptop), "revoked");
}

static void no_kind_of_idle_client_keeps_an_admin_out_or_ends_a_vms_connection(void **state)
{
    struct site *site = *state;
    struct caller *stolen = seed_device(site, "eve@example.com", "stolen", NULL);
    struct caller *revoked = seed_device(site, "eve@example.com", "revoked", NULL);
    device_change(site->admin, revoked, "revoke");
    AUTO_RAW struct raw vm = raw_open(seed_vm(site, "eve@example.com"));
    ask(&vm);
    const struct {
        const struct caller *caller;
        const char *says;
        size_t most_kept;
    } kinds[] = {
        {site->stranger, "", 16},
        {site->stranger, "GET /v1/authority HTTP/1.1\r\nX-Slow: ", 16},
        {site->stranger, "GET /v1/authority" ENDS "GET /v1/authority" ENDS, 16},
        {revoked, WHOAMI, 16},
        {stolen, "POST /v1/device/renew HTTP/1.1\r\nContent-Length: 9\r\n\r\n{", 16},
        {stolen, WHOAMI WHOAMI WHOAMI, 8},
        {seed_staff(site, "audit@example.com", "auditor", NULL), "GET /v1/events/stream" ENDS, 8},
    };
    for (size_t kind = 0; kind < COUNT(kinds); kind++) {
        const struct caller *lost = seed_device(site, "bob@example.com", "lost", NULL);
        struct raw crowd[CROWD];
        for (size_t i = 0; i < CROWD; i++) {
            crowd[i] = raw_open(kinds[kind].caller);
            raw_send(&crowd[i], kinds[kind].says);
        }
        revoke_a_laptop(site, lost);
        WAIT_UNTIL(count_open(crowd, CROWD) <= kinds[kind].most_kept);
        ask(&vm);
        close_all(crowd, CROWD);
    }
}

/* Every other one stops in the middle of its first TLS record. */
static void gather(int *fds, size_t count, const char *from, uint16_t port)
{
    for (size_t i = 0; i < count; i++) {
        assert_true((fds[i] = socket_connect_from(from, port)) >= 0);
        if (i % 2)
            send(fds[i], "\x16\x03\x01\x02\x01\x01", 6, MSG_NOSIGNAL);
    }
}

static void disperse(const int *fds, size_t count)
{
    for (size_t i = 0; i < count; i++)
        close(fds[i]);
}

static void a_crowd_from_one_address_pushes_out_only_its_own(void **state)
{
    struct site *site = *state;
    AUTO_RAW struct raw slow_admin = raw_open(site->admin);
    int crowd[LARGE_CROWD];
    gather(crowd, LARGE_CROWD, "127.0.0.2", site->port);
    WAIT_UNTIL(is_closed(crowd[LARGE_CROWD - CROWD]));
    ask(&slow_admin);
    assert_contains(buf_text(&slow_admin.received), SITE_ADMIN);
    process_wait_for(&site->portal, "connections closed to make room");
    disperse(crowd, LARGE_CROWD);
}

static void strangers_who_send_much_count_for_more(void **state)
{
    struct site *site = *state;
    struct raw crowd[8];
    for (size_t i = 0; i < COUNT(crowd); i++) {
        crowd[i] = raw_open(site->stranger);
        raw_send(&crowd[i], site_text(site,
                                      "POST /v1/enrollments HTTP/1.1\r\n"
                                      "Content-Length: 250000\r\n\r\n%240000s",
                                      ""));
    }
    WAIT_UNTIL(count_open(crowd, COUNT(crowd)) == 2);
    close_all(crowd, COUNT(crowd));
}

static void when_holders_fill_every_place_staff_still_get_one(void **state)
{
    struct site *site = *state;
    const struct caller *laptop = NULL;
    struct raw crowd[CROWD];
    AUTO_RAW struct raw console = raw_open(site->admin);
    ask(&console);
    for (size_t i = 0; i < CROWD; i++) {
        if (i % 6 == 0)
            laptop = seed_device(site, "bob@example.com", "mbp", NULL);
        crowd[i] = raw_open(laptop);
        ask(&crowd[i]);
    }
    revoke_a_laptop(site, laptop);
    ask(&console);
    WAIT_UNTIL(count_open(crowd, CROWD) <= 24);
    close_all(crowd, CROWD);
}

static void a_portal_that_runs_out_of_descriptors_still_takes_a_revoke(void **state)
{
    struct site *site = *state;
    const struct caller *lost = seed_device(site, "bob@example.com", "lost", NULL);
    assert_int_equal(prlimit(site->portal.pid, RLIMIT_NOFILE, &(struct rlimit){200, 200}, NULL), 0);
    int crowd[LARGE_CROWD];
    gather(crowd, LARGE_CROWD, "127.0.0.1", site->port);
    revoke_a_laptop(site, lost);
    disperse(crowd, LARGE_CROWD);
}

static void a_stop_answers_what_it_has_begun_and_waits_for_no_client(void **state)
{
    struct site *site = *state;
    int silent[4];
    gather(silent, COUNT(silent), "127.0.0.1", site->port);
    seed_events(site, "before", 20);
    AUTO_RAW struct raw deaf = raw_open(site->admin);
    for (int i = 0; i < 3000; i++)
        raw_send(&deaf, "GET /v1/events" ENDS);
    AUTO_RAW struct raw stream = raw_open(site->admin);
    raw_send(&stream, "GET /v1/events/stream" ENDS);
    raw_read(&stream, "heartbeat");

    struct raw clerks[CROWD];
    for (size_t i = 0; i < CROWD; i++)
        clerks[i] = raw_open(site->admin);
    for (size_t i = 0; i < CROWD; i++) {
        if (i == CROWD - 8)
            process_signal(&site->portal, SIGTERM);
        raw_send(&clerks[i], site_text(site,
                                       "POST /v1/users HTTP/1.1\r\nContent-Length: 28\r\n\r\n"
                                       "{\"email\":\"p%02zu@stop.example\"}",
                                       i));
    }
    assert_int_equal(process_wait(&site->portal), 0);

    site_start(site);
    for (size_t i = 0; i < CROWD; i++)
        assert_int_equal(call_count(site->admin, "users", site_text(site, "p%02zu@stop", i)),
                         strstr(raw_read(&clerks[i], NULL), " 200 OK") != NULL);
    close_all(clerks, CROWD);
    disperse(silent, COUNT(silent));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST_WITH(no_kind_of_idle_client_keeps_an_admin_out_or_ends_a_vms_connection, SMALL),
        SITE_TEST_WITH(a_crowd_from_one_address_pushes_out_only_its_own, SMALL),
        SITE_TEST_WITH(strangers_who_send_much_count_for_more, SMALL),
        SITE_TEST_WITH(when_holders_fill_every_place_staff_still_get_one, SMALL),
        SITE_TEST_WITH(a_portal_that_runs_out_of_descriptors_still_takes_a_revoke, PATIENT),
        SITE_TEST_WITH(a_stop_answers_what_it_has_begun_and_waits_for_no_client, PATIENT),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
