#include "base/net/url.h"

#include "tests/support/test.h"

static void escaping_leaves_only_unreserved_characters(UNUSED void **state)
{
    assert_made(url_escape("a-._~ /?&+%ά"), "a-._~%20%2F%3F%26%2B%25%CE%AC");
}

static void a_portal_is_an_https_host_and_nothing_more(UNUSED void **state)
{
    AUTO_ERROR struct error err = {0};
    assert_made(url_of_portal("portal.example.com:8443", &err), "https://portal.example.com:8443");
    assert_made(url_of_portal("https://[::1]:1/", &err), "https://[::1]:1");
    static const char *const wrong[] = {"",
                                        "http://example.com",
                                        "https://example.com/v1",
                                        "https://me@example.com",
                                        "https://example.com?x",
                                        "https://example.com:99999"};
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_null(url_of_portal(wrong[i], &err));
}

static void loopback_is_known_by_address_and_not_by_looks(UNUSED void **state)
{
    assert_true(url_is_loopback("https://localhost:1"));
    assert_true(url_is_loopback("https://127.0.0.2"));
    assert_true(url_is_loopback("https://[::1]:1"));
    assert_false(url_is_loopback("https://127.0.0.1.example.com"));
}

static void an_endpoint_needs_a_host_and_a_port(UNUSED void **state)
{
    AUTO_ERROR struct error err = {0};
    struct endpoint endpoint = {0};
    assert_true(endpoint_parse("[::1]:65535", &endpoint, &err));
    assert_string_equal(endpoint.host, "::1");
    assert_made(endpoint_format(&endpoint), "[::1]:65535");
    static const char *const wrong[] = {"", "host", ":1", "host:", "host:65536", "::1:80", "[]:1"};
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_false(endpoint_parse(wrong[i], &endpoint, &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escaping_leaves_only_unreserved_characters),
        cmocka_unit_test(a_portal_is_an_https_host_and_nothing_more),
        cmocka_unit_test(loopback_is_known_by_address_and_not_by_looks),
        cmocka_unit_test(an_endpoint_needs_a_host_and_a_port),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
