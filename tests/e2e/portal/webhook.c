/* Alerts on their way to a chat service, which this test plays on loopback. */
#include "base/text.h"
#include "portal/webhook/chat_text.h"
#include "tests/support/net/socket.h"
#include "tests/support/spend/bills.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define MARIA "maria@example.com"

struct post {
    int fd;
    json_t *body;
};

static json_t *read_on(int fd, struct buf *request)
{
    char bytes[4096];
    const ssize_t length = recv(fd, bytes, sizeof bytes, MSG_DONTWAIT);
    buf_add_bytes(request, bytes, (size_t)GREATER(length, 0));
    const char *body = strstr(buf_text(request), "\r\n\r\n");
    return body ? json_loads(body, 0, NULL) : NULL;
}

static struct post await_post(struct site *site, int listener)
{
    struct post post;
    AUTO_BUF struct buf request = {0};
    WAIT_UNTIL((post.fd = socket_accept(listener)) >= 0);
    WAIT_UNTIL((post.body = read_on(post.fd, &request)));
    assert_true(text_starts_with(request.data, "POST /hook "));
    site_keep(site, post.body);
    return post;
}

static const char *answer(struct post post, int status)
{
    dprintf(post.fd, "HTTP/1.1 %d X\r\nContent-Length: 0\r\n\r\n", status);
    close(post.fd);
    return json_text(post.body, "text");
}

static struct site *site_with_hook(int *listener, const char *more)
{
    uint16_t port = 0;
    *listener = socket_listen(&port);
    AUTO_FREE char *settings = xasprintf("webhook_url = http://127.0.0.1:%u/hook\n%s", port, more);
    return site_new(settings);
}

static void an_alert_is_retried_across_a_restart_and_delays_no_revocation(UNUSED void **state)
{
    int listener = -1;
    struct site *site = site_with_hook(&listener, "name = prod");
    const struct caller *first = seed_device(site, MARIA, "<!channel> @all", NULL);
    const struct caller *second = seed_device(site, MARIA, "maria-air", NULL);
    call_outcome(site->stranger, "/v1/devices", NULL);
    device_change(site->admin, first, "revoke");

    const struct post unanswered = await_post(site, listener);
    device_change(site->admin, second, "hold");
    assert_string_equal(answer(unanswered, 503),
                        "prod: ‹!channel› (at)all was revoked, by root(at)example(.)com");
    answer(await_post(site, listener), 429);
    site_kill(site);
    for (int late; (late = socket_accept(listener)) >= 0;)
        close(late);
    site_start(site);

    const struct post again = await_post(site, listener);
    assert_string_equal(json_text(again.body, "id"), json_text(unanswered.body, "id"));
    answer(again, 204);
    assert_contains(answer(await_post(site, listener), 200), "maria-air was put on hold");
    site_free(site);
    close(listener);
}

static char *post_about_budget(const char *settings)
{
    int listener = -1;
    struct site *site = site_with_hook(&listener, settings);
    seed_spender(site, MARIA, "Research", "m");
    bill_import(site, site_text(site, EXPORT_HEADER "%s",
                                bill_row_at(site, "m", clock_now(), "eu", "81.25")));
    ADMIN(site->admin, "spend", "budget", "100", "--user", MARIA);
    const struct post post = await_post(site, listener);
    answer(post, 200);
    char *body = json_encode(post.body);
    site_free(site);
    close(listener);
    return body;
}

static void amounts_go_to_chat_only_if_the_settings_say_so(UNUSED void **state)
{
    AUTO_FREE char *discreet = post_about_budget("webhook_text_only = on");
    assert_contains(
        discreet, "{\"text\":\"maria(at)example(.)com has used 80% of the month's budget (month=");
    assert_lacks(discreet, "81.25");
    assert_lacks(discreet, "seq");
    AUTO_FREE char *open = post_about_budget("webhook_amounts = on");
    assert_contains(open, "81.25 of 100.00 USD");
}

static const char *next_body(struct site *site, int listener)
{
    const struct post post = await_post(site, listener);
    answer(post, 200);
    AUTO_FREE char *body = json_encode(post.body);
    return site_text(site, "%s", body);
}

static void no_reason_that_staff_typed_is_posted(UNUSED void **state)
{
    int listener = -1;
    struct site *site = site_with_hook(&listener, "");
    const struct caller *laptop = seed_device(site, "bob@example.com", "bob-mbp", NULL);
    seed_user(site, MARIA, NULL, NULL);
    ADMIN(site->admin, "users", "suspend", MARIA, "--reason", "under investigation", "--yes");
    ADMIN(site->admin, "devices", "revoke", laptop->id, "--reason", "under investigation", "--yes");
    assert_int_equal(call_count(site->admin, "events", "investigation"), 2);

    const char *suspension = next_body(site, listener);
    assert_contains(suspension, "\"maria(at)example(.)com was suspended, by root(at)");
    assert_contains(suspension, "\"user\":\"" MARIA "\"");
    assert_lacks(suspension, "investigation");
    const char *revocation = next_body(site, listener);
    assert_contains(revocation, laptop->id);
    assert_lacks(revocation, "investigation");
    site_free(site);
    close(listener);
}

static void a_laptops_name_is_no_link_in_any_member(UNUSED void **state)
{
    int listener = -1;
    struct site *site = site_with_hook(&listener, "");
    struct caller *laptop = seed_device(site, MARIA, "<https://evil.test|reset> #all", NULL);
    device_change(site->admin, laptop, "revoke");
    call_outcome(laptop, "/v1/whoami", NULL);
    for (const char *const *type = WORDS("device.revoked", "access.refused"); *type; type++) {
        const char *body = next_body(site, listener);
        assert_contains(body, *type);
        assert_contains(body, "evil(.)test");
        for (const char *const *live = WORDS("<", "://", "evil.test", "#"); *live; live++)
            assert_lacks(body, *live);
    }
    site_free(site);
    close(listener);
}

static void links_mentions_and_markup_become_plain_text(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"www.evil.test", "www(.)evil(.)test"},
        {"mailto:eve@evil.test", "mailto(:)eve(at)evil(.)test"},
        {"203.0.113.25", "203(.)0(.)113(.)25"},
        {"evil。test evil．test", "evil\uFFFDtest evil\uFFFDtest"},
        {"<users/all> <at>Eve</at>", "‹users(/)all› ‹at›Eve‹(/)at›"},
        {"x@here #general", "x(at)here (hash)general"},
        {"[reset](//evil)", "(reset)((/)(/)evil)"},
        {"&#64;all {{DATE}}", "(and)(hash)64;all ((DATE))"},
        {"*a* _b_ `c`\n", "\uFFFDa\uFFFD \uFFFDb\uFFFD \uFFFDc\uFFFD\uFFFD"},
        {"Μαρία’s 東京 dev_1 → box", "Μαρία’s 東京 dev_1 → box"},
        {"at 81% of budget: 1,081.25 of 100.00", "at 81% of budget: 1,081.25 of 100.00"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_FREE char *shown = chat_text(cases[i][0]);
        assert_string_equal(shown, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_alert_is_retried_across_a_restart_and_delays_no_revocation),
        cmocka_unit_test(amounts_go_to_chat_only_if_the_settings_say_so),
        cmocka_unit_test(no_reason_that_staff_typed_is_posted),
        cmocka_unit_test(a_laptops_name_is_no_link_in_any_member),
        cmocka_unit_test(links_mentions_and_markup_become_plain_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
