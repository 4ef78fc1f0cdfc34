/* Input with no end, given to programs that die if they hold too much of it. */
#include "base/crypto/pki.h"
#include "portal/portal.h"
#include "portal/server/connection.h"
#include "tests/support/admin.h"
#include "tests/support/calls.h"
#include "tests/support/net/raw.h"
#include "tests/support/net/socket.h"

#include <string.h>
#include <unistd.h>

/* RLIMIT_AS cannot hold a sanitized program, which maps terabytes. */
#define MEMORY_CAP                                                                                 \
    "ASAN_OPTIONS=hard_rss_limit_mb=256:max_allocation_size_mb=80:quarantine_size_mb=8"

static int capped_site_setup(void **state)
{
    struct site *site = *state = site_new("");
    site_stop(site);
    process_free(&site->portal);
    site->portal =
        process_start((struct launch){WORDS("sandbox-portal", "serve", "--dir", site->portal_folder,
                                            "--listen", site->url + strlen("https://")),
                                      .environment = WORDS(MEMORY_CAP)});
    process_wait_for(&site->portal, site->url);
    return 0;
}

/* Runs a shell's command line, in which `admin` is a capped sandbox-admin. */
static struct process start_script(const struct caller *caller, const char *script)
{
    struct site *site = caller->site;
    const struct admin_settings sign_in = admin_settings(caller);
    const char *const *settings = sign_in.variables;
    AUTO_FREE char *program = process_path("sandbox-admin");
    return process_start((struct launch){
        WORDS("sh", "-c", site_text(site, "admin() { \"$0\" \"$@\"; }; %s", script), program,
              site_path(site, "file")),
        .environment = WORDS(MEMORY_CAP, settings[0], settings[1], settings[2], settings[3])});
}

static void a_file_past_a_limit_is_refused_in_little_memory(void **state)
{
#define ENDLESS(start, byte) "{ printf '" start "'; tr '\\0' '" byte "' </dev/zero; } | "
#define BOMB(start) ENDLESS(start, "\\n") "head -c 20000000 | gzip >$1; "
    static const char *const cases[][2] = {
        {ENDLESS("email\\n", "a") "admin users import -", "line 2: the row is longer than 1 MiB"},
        {ENDLESS("cost,project\\n\"", "\\n") "admin spend import -", "row is longer than 1 MiB"},
        {ENDLESS("", "a") "admin spend import -", "has no header row"},
        {ENDLESS("{\"a\":", "[") "admin audit import -", "the object is larger than 1 MiB"},
        {"{ printf '{\"a\":'; printf '[%.0s' $(seq 2048); printf ']%.0s' $(seq 2048); echo }; } | "
         "admin spend import -",
         "maximum parsing depth reached"},
        {BOMB("[{}") "admin audit import $1", "unpacks to more than 400 times its size"},
        {ENDLESS("", "a") "admin audit check -", "line 1 is longer than 1 MiB"},
        {"admin --cert /dev/zero whoami", "/dev/zero is larger than 1 MiB"},
    };
    struct site *site = *state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_PROCESS struct process admin = start_script(site->admin, cases[i][0]);
        assert_in_range(process_wait(&admin), EXIT_FAILED, EXIT_REFUSED);
        assert_contains(admin.err, cases[i][1]);
    }
    assert_int_equal(call_count(site->admin, "users", ""), 0);
}

static const char *post_user(struct site *site, int name_bytes, int depth)
{
    AUTO_BUF struct buf body = {0};
    buf_printf(&body, "{\"email\":\"%d@example.com\",\"name\":\"%0*d\",\"more\":", depth,
               name_bytes, 0);
    for (int i = 1; i < 2 * depth - 1; i++)
        buf_add_char(&body, i < depth ? '[' : ']');
    buf_add(&body, "}");
    return raw_request(site->admin, "POST /v1/users", "", body.data);
}

static void a_request_may_reach_each_limit_and_no_further(void **state)
{
    struct site *site = *state;
    assert_contains(post_user(site, 200, 2048), " 200 OK");
    assert_contains(post_user(site, 201, 2), "the name is longer than 200 bytes");
    assert_contains(post_user(site, 200, 2049), "maximum parsing depth reached");
    assert_contains(post_user(site, 200, 100000), "maximum parsing depth reached");

    const char *fullest =
        site_text(site, "{\"email\":\"a@example.com\"%*s", MAX_BODY_BYTES - 24, "}");
    assert_contains(raw_request(site->admin, "POST /v1/users", "", fullest), " 200 OK");
    call_get(site->admin, "/v1/devices?q=%01000d", 0);
    assert_refused(site->admin, site_text(site, "/v1/devices?q=%01001d", 0), NULL, "bad_filter",
                   "1000 bytes");
}

static void a_request_with_no_end_is_cut_off(void **state)
{
    static const char *const cases[][2] = {
        {"GET /", "%04000d"},
        {"GET /v1/authority HTTP/1.1\r\n", "X: %04000d\r\n"},
        {"POST /v1/enrollments HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n",
         "fa0\r\n%04000d\r\n"},
        {"POST /v1/enrollments HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n", "%04000d"},
    };
    struct site *site = *state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_RAW struct raw raw = raw_open(site->stranger);
        const char *more = site_text(site, cases[i][1], 0);
        raw_send(&raw, cases[i][0]);
        for (size_t sent = 0; sent < (size_t)3 * MAX_BODY_BYTES && raw_send(&raw, more);)
            sent += strlen(more);
        assert_lacks(raw_read(&raw, NULL), "200 OK");
        call_get(site->admin, "/v1/whoami");
    }
}

/* Plays the portal for one call, and sends digits after the start until the client leaves. */
static void reply_without_end(struct site *site, int listener, const char *start)
{
    AUTO_ERROR struct error err = {0};
    AUTO_PORTAL struct portal portal = {0};
    assert_done(portal_open(&portal, site->portal_folder, &err), &err);
    AUTO_KEY EVP_PKEY *key = key_generate();
    AUTO_CERT X509 *cert = authority_issue_server(&portal_keys(&portal)->serving, key, "127.0.0.1",
                                                  validity_from(clock_now(), HOUR));
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    AUTO_RAW struct raw raw = {.ssl = SSL_new(context)};
    assert_int_equal(SSL_use_cert_and_key(raw.ssl, cert, key, NULL, 1), 1);
    SSL_CTX_free(context);
    int fd = -1;
    WAIT_UNTIL((fd = socket_accept(listener)) >= 0);
    BIO *socket = BIO_new_socket(fd, BIO_CLOSE);
    SSL_set_bio(raw.ssl, socket, socket);
    assert_int_equal(SSL_accept(raw.ssl), 1);
    raw_read(&raw, "\r\n\r\n");
    raw_send(&raw, site_text(site, "HTTP/1.1 200 OK\r\n\r\n%s", start));
    const char *more = site_text(site, "%016000d", 0);
    for (size_t sent = 0; raw_send(&raw, more); sent += strlen(more))
        assert_true(sent < (size_t)128 << 20);
}

static void a_reply_with_no_end_is_given_up(void **state)
{
    struct site *site = *state;
    uint16_t port = 0;
    const int listener = socket_listen(&port);
    const struct caller *caller =
        site_caller_via(site->admin, site_text(site, "https://127.0.0.1:%u", (unsigned)port));

    AUTO_PROCESS struct process whoami = start_script(caller, "admin whoami");
    reply_without_end(site, listener, "{\"a\":\"");
    assert_int_equal(process_wait(&whoami), EXIT_UNREACHABLE);
    assert_contains(whoami.err, "its reply is larger than 32 MiB");

    AUTO_PROCESS struct process tail = start_script(caller, "exec \"$0\" audit tail -o json");
    reply_without_end(site, listener, "data: {\"seq\":71}\r\n\r\ndata: ");
    process_wait_for(&tail, "it sent an event that is too large");
    assert_contains(tail.out, "71");
    close(listener);
}

#define CAPPED_TEST(test) cmocka_unit_test_setup_teardown(test, capped_site_setup, site_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(a_file_past_a_limit_is_refused_in_little_memory),
        CAPPED_TEST(a_request_may_reach_each_limit_and_no_further),
        CAPPED_TEST(a_request_with_no_end_is_cut_off),
        SITE_TEST(a_reply_with_no_end_is_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
