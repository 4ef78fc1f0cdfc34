#include "base/net/request_parser.h"

#include "tests/support/test.h"

#include <string.h>

#define CHUNKED "POST /a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"

enum {
    LINE_BYTES = 40,
    HEADERS = 3,
    BODY_BYTES = 8,
};

/* "METHOD target [body] what follows", or why there is none. The text arrives in steps. */
static char *parse(const char *text, size_t step)
{
    struct request_parser parser = {LINE_BYTES, .most_headers = HEADERS};
    AUTO_BUF struct buf unread = {0};
    AUTO_BUF struct buf body = {0};
    enum parse_result result = PARSE_INCOMPLETE;
    while (result == PARSE_INCOMPLETE && *text) {
        const size_t length = strnlen(text, step);
        buf_add_bytes(&unread, text, length);
        text += length;
        result = request_parser_head(&parser, &unread);
        if (result == PARSE_DONE)
            result = request_parser_body(&parser, &unread, BODY_BYTES, &body);
    }
    static const char *const failures[] = {[PARSE_INCOMPLETE] = "incomplete",
                                           [PARSE_REFUSED] = "refused",
                                           [PARSE_BODY_TOO_LARGE] = "too large"};
    char *seen = result == PARSE_DONE
                     ? xasprintf("%s %s [%s]%s%s %s%s", parser.method, parser.target,
                                 buf_text(&body), parser.is_gzip ? " gzip" : "",
                                 parser.is_http_1 ? "" : " not HTTP/1", buf_text(&unread), text)
                     : xstrdup(failures[result]);
    request_parser_free(&parser);
    return seen;
}

static void expect(const char *text, const char *expected)
{
    for (size_t step = 1; step <= strlen(text); step++)
        assert_made(parse(text, step), expected);
}

static void a_request_reads_the_same_however_it_is_split(UNUSED void **state)
{
    expect("CONNECT a.test:443 HTTP/1.1\r\nHost: a\r\n\r\nhello", "CONNECT a.test:443 [] hello");
    expect("GET /a?b HTTP/1.0\nEmpty:\n\nGET /c HTTP/1.1\n\n", "GET /a?b [] GET /c HTTP/1.1\n\n");
    expect("POST /a HTTP/1.1\nContent-Length: 3\ncontent-encoding: GZIP \n\na\nbc",
           "POST /a [a\nb] gzip c");
    expect(CHUNKED "2;x=y\r\nab\r\n6\r\ncdefgh\r\n0\r\nA: b\r\n\r\n", "POST /a [abcdefgh] ");
    expect("GET /a\r\n\r\n", "GET /a [] not HTTP/1 ");
}

static void a_malformed_request_is_refused(UNUSED void **state)
{
    expect("\r\n\r\n", "refused");
    expect("GET /a b HTTP/1.1\r\n\r\n", "refused");
    expect("GET /a HTTP/1.1\r\nno colon\r\n\r\n", "refused");
    expect("GET /a HTTP/1.1\r\n\rxGET /b HTTP/1.1\r\n\r\n", "refused");
    expect("POST /a HTTP/1.1\r\nContent-Length: -1\r\n\r\n", "refused");
    expect(CHUNKED "x\r\n", "refused");
    expect(CHUNKED "1\r\nabc0\r\n\r\n", "refused");
    expect(CHUNKED "1\r\na\r\n", "incomplete");
}

static void lines_headers_and_bodies_are_bounded(UNUSED void **state)
{
    expect("GET /a HTTP/1.1\nA: 1\nB: 2\nC: 3\n\n", "GET /a [] ");
    expect("GET /a HTTP/1.1\nA: 1\nB: 2\nC: 3\nD: 4\n\n", "refused");
    expect("GET /0123456789012345678901234567890123456789", "refused");
    expect(CHUNKED "1;0123456789012345678901234567890123456789", "refused");
    expect("POST /a HTTP/1.1\nContent-Length: 9\n\n", "too large");
    expect(CHUNKED "2\r\nab\r\n7\r\n", "too large");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_reads_the_same_however_it_is_split),
        cmocka_unit_test(a_malformed_request_is_refused),
        cmocka_unit_test(lines_headers_and_bodies_are_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
