/* What the portal does with odd, slow and oversized HTTP. */
#include "tests/support/net/raw.h"
#include "tests/support/net/socket.h"
#include "tests/support/seed.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define ENDS " HTTP/1.1\r\nHost: portal\r\n\r\n"

static void plain_text_http_gets_nothing(void **state)
{
    static const char request[] = "GET /v1/authority" ENDS;
    struct site *site = *state;
    const int fd = socket_connect(site->port);
    char reply[256];
    assert_int_equal(send(fd, request, strlen(request), 0), strlen(request));
    const ssize_t count = recv(fd, reply, sizeof reply, MSG_WAITALL);
    close(fd);
    assert_in_range(GREATER(count, 0), 0, 7); /* at most one TLS alert */
    call_get(site->admin, "/v1/whoami");
}

static void no_tls_session_can_be_resumed(void **state)
{
    const struct site *site = *state;
    AUTO_RAW struct raw raw = raw_open(site->admin);
    raw_send(&raw, "GET /v1/whoami" ENDS);
    raw_read(&raw, SITE_ADMIN); /* a ticket would have come before the reply */
    assert_int_equal(SSL_version(raw.ssl), TLS1_3_VERSION);
    assert_false(SSL_SESSION_is_resumable(SSL_get0_session(raw.ssl)));
}

static void pipelined_requests_are_answered_in_order(void **state)
{
    const struct site *site = *state;
    AUTO_RAW struct raw raw = raw_open(site->admin);
    raw_send(&raw, "POST /v1/users HTTP/1.1\r\nHost: portal\r\nContent-Length: 25\r\n\r\n"
                   "{\"email\":\"a@example.com\"}"
                   "GET /v1/users/count" ENDS "GET /v1/nothing" ENDS "GET /v1/whoami" ENDS);
    const char *rest = raw_read(&raw, "portal_time");
    for (const char *const *part = WORDS("a@example.com", "\"total\":1", "not_found", SITE_ADMIN);
         *part && rest; part++) {
        assert_contains(rest, *part);
        rest = strstr(rest, *part);
    }
}

static void a_request_in_single_bytes_is_answered_and_holds_up_nobody(void **state)
{
    struct site *site = *state;
    AUTO_RAW struct raw raw = raw_open(site->admin);
    for (const char *c = "GET /v1/whoami" ENDS; *c; c++) {
        assert_true(raw_send(&raw, (char[]){*c, '\0'}));
        call_get(site->admin, "/v1/users/count");
    }
    raw_read(&raw, SITE_ADMIN);
}

static void a_request_that_drips_for_ever_is_cut_off(void **state)
{
    const struct site *site = *state;
    AUTO_RAW struct raw raw = raw_open(site->stranger);
    raw_send(&raw, "GET /v1/authority HTTP/1.1\r\nX-Slow: ");
    WAIT_UNTIL(!raw_send(&raw, "z"));
    assert_string_equal(raw_read(&raw, NULL), "");
}

static void an_oversized_body_is_refused_before_it_is_sent(void **state)
{
    struct site *site = *state;
    AUTO_RAW struct raw raw = raw_open(site->stranger);
    raw_send(&raw, "POST /v1/enrollments HTTP/1.1\r\nHost: portal\r\n"
                   "Content-Length: 50000000\r\n\r\n");
    raw_read(&raw, "HTTP/1.1 413");
    call_get(site->admin, "/v1/whoami");
}

static void a_malformed_request_gets_a_problem_that_names_the_fault(void **state)
{
    static const char *const cases[][4] = {
        {"POST /v1/users", "{", " 400 ", "not a JSON object"},
        {"POST /v1/users", "[]", " 400 ", "not a JSON object"},
        {"POST /v1/users", "{\"email\":\"a@b\",\"email\":\"c@d\"}", " 400 ", "duplicate"},
        {"POST /v1/users", "{\"email\":7}", " 400 ", "must hold text"},
        {"POST /v1/users", "{}", " 400 ", "the email is missing"},
        {"POST /v1/devices/revoke", "{\"ids\":[]}", " 400 ", "list of 1 to 1000"},
        {"GET /v1/devices?filter=x", "", " 400 ", "has no parameter"},
        {"GET /v1/devices?q=a&q=b", "", " 400 ", "given twice"},
        {"GET /v1/devices?limit=1001", "", " 400 ", "from 1 to 1000"},
        {"GET /v1/devices/a%00b", "", " 404 ", "there is no device"},
        {"GET /v1/devices/x/revoke", "", " 405 ", "Use POST"},
        {"DELETE /v1/devices/x", "", " 405 ", "Use GET or POST"},
    };
    const struct site *site = *state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *reply = raw_request(site->admin, cases[i][0], "", cases[i][1]);
        assert_contains(reply, "Content-Type: application/problem+json");
        assert_contains(reply, cases[i][2]);
        assert_contains(reply, cases[i][3]);
    }
}

static void a_client_that_leaves_before_its_reply_does_no_harm(void **state)
{
    struct site *site = *state;
    for (int i = 0; i < 10; i++) {
        AUTO_RAW struct raw raw = raw_open(site->admin);
        raw_send(&raw, i % 2 ? "GET /v1/events/stream" ENDS : "GET /v1/events" ENDS);
    }
    seed_events(site, "later", 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(plain_text_http_gets_nothing),
        SITE_TEST(no_tls_session_can_be_resumed),
        SITE_TEST(pipelined_requests_are_answered_in_order),
        SITE_TEST(a_request_in_single_bytes_is_answered_and_holds_up_nobody),
        SITE_TEST_WITH(a_request_that_drips_for_ever_is_cut_off, "request_timeout = 2s"),
        SITE_TEST(an_oversized_body_is_refused_before_it_is_sent),
        SITE_TEST(a_malformed_request_gets_a_problem_that_names_the_fault),
        SITE_TEST(a_client_that_leaves_before_its_reply_does_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
