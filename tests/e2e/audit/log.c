/* The audit log's chain, and the stream that follows it. */
#include "api/tail.h"
#include "base/crypto/secret.h"
#include "tests/support/net/raw.h"
#include "tests/support/net/relay.h"
#include "tests/support/seed.h"

#include <string.h>

struct listener {
    struct site *site;
    struct tail *tail;
    json_t *events;
    json_t *changes;
};

static void on_event(void *context, json_t *event)
{
    json_array_append(((struct listener *)context)->events, event);
}

static void on_changed(void *context, const char *resource)
{
    json_object_set_new(((struct listener *)context)->changes, resource, json_true());
}

static void do_nothing(UNUSED void *context)
{
}

/* Handles what has arrived, without blocking, and gives the link's state. */
static enum link_state hear(const struct listener *listener)
{
    struct timer at_once = {.fire = do_nothing};
    timer_start(listener->site->loop, &at_once, 0);
    loop_turn(listener->site->loop);
    timer_stop(&at_once);
    return tail_link(listener->tail)->state;
}

static void listen_as(struct listener *listener, struct caller *caller, struct tail_request request)
{
    struct site *site = caller->site;
    request.event = on_event;
    request.changed = on_changed;
    request.context = listener;
    *listener = (struct listener){site, tail_start(caller->api, &request),
                                  site_keep(site, json_array()), site_keep(site, json_object())};
    WAIT_UNTIL(hear(listener) == LINK_LIVE || hear(listener) == LINK_ENDED);
}

static const char *heard(const struct listener *listener, size_t count, const char *field)
{
    WAIT_UNTIL(hear(listener) == LINK_ENDED || json_array_size(listener->events) >= count);
    return rows_column(listener->site, listener->events, field);
}

static void expect_end(const struct listener *listener, enum error_code code)
{
    WAIT_UNTIL(hear(listener) == LINK_ENDED);
    assert_string_equal(error_code_name(tail_link(listener->tail)->error.code),
                        error_code_name(code));
    tail_stop(listener->tail);
}

static void the_chain_is_gapless_and_can_be_verified_from_the_rows(void **state)
{
    struct site *site = *state;
    const struct caller *laptop =
        seed_device(site, "maria@example.com", "Μαρία \x1b[2J \"%s\"", NULL);
    assert_refused(site->admin, "/v1/devices/hold", json_pack("{s[ss]}", "ids", laptop->id, "none"),
                   "not_found", "none");
    device_change(site->admin, laptop, "revoke");

    const json_t *rows = call_rows(site->admin, "events", "");
    assert_string_equal(rows_column(site, rows, "seq"), "1 2 3 4 5 6 7");
    assert_string_equal(rows_column(site, rows, "type"),
                        "portal.created admin.added user.added user.invited enrollment.started "
                        "device.enrolled device.revoked");
    struct sha256_hex hash = {""};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        AUTO_JSON json_t *event = json_deep_copy(json_array_get(rows, i));
        json_object_del(event, "hash");
        AUTO_FREE char *bytes = json_dumps(event, JSON_COMPACT);
        const char *chained = site_text(site, "%s%s", hash.text, bytes);
        hash = sha256_hex(chained, strlen(chained));
        assert_string_equal(json_text(json_array_get(rows, i), "hash"), hash.text);
    }
}

static void the_tail_resumes_after_a_crash_with_no_gap_and_no_repeat(void **state)
{
    struct site *site = *state;
    struct relay *relay = relay_start(site->port);
    struct listener listener;
    listen_as(&listener, site_caller_via(site->admin, relay_url(relay)), (struct tail_request){0});
    seed_events(site, "heard", 2);
    assert_string_equal(heard(&listener, 2, "seq"), "3 4");

    relay_swallow_replies(relay);
    seed_events(site, "missed", 2);
    site_kill(site);
    WAIT_UNTIL(hear(&listener) == LINK_RECONNECTING);
    site_start(site);
    seed_events(site, "later", 2);
    assert_string_equal(heard(&listener, 6, "seq"), "3 4 5 6 7 8");
    tail_stop(listener.tail);
    relay_stop(relay);
}

static void a_stalled_portal_is_noticed_and_so_is_its_return(void **state)
{
    struct site *site = *state;
    struct listener listener;
    listen_as(&listener, site->admin, (struct tail_request){.backlog = 1});
    site_pause(site);
    WAIT_UNTIL(hear(&listener) == LINK_STALLED);
    site_resume(site);
    seed_events(site, "later", 1);
    assert_string_equal(heard(&listener, 2, "seq"), "2 3");
    assert_int_equal(hear(&listener), LINK_LIVE);
    tail_stop(listener.tail);
}

static void a_filtered_tail_starts_where_it_is_told(void **state)
{
    struct site *site = *state;
    struct listener listener;
    seed_events(site, "wanted", 2);
    seed_events(site, "other", 2);
    listen_as(&listener, site->admin, (struct tail_request){"wanted", .after = "3"});
    seed_user(site, "wanted@example.com", NULL, NULL);
    assert_string_equal(heard(&listener, 2, "seq"), "4 7");
    tail_stop(listener.tail);
}

static void a_place_in_another_log_is_refused(void **state)
{
    struct site *site = *state;
    struct listener listener;
    listen_as(&listener, site->admin, (struct tail_request){.after = "99"});
    expect_end(&listener, ERROR_EPOCH_CHANGED);
    assert_contains(
        raw_request(site->admin, "GET /v1/events/stream", "Last-Event-ID: other-1\r\n", ""),
        "\"code\":\"epoch_changed\"");
}

static void an_open_stream_closes_when_its_certificate_expires(void **state)
{
    const struct site *site = *state;
    struct listener listener;
    /* On a very busy machine the certificate may be gone before the stream opens. */
    bool opened = false;
    for (int64_t life = 2 * SECOND; !opened && life < WAIT_TIMEOUT; life *= 2) {
        listen_as(&listener, seed_redated(site->admin, clock_now() - HOUR, clock_now() + life),
                  (struct tail_request){.backlog = 1});
        opened = *heard(&listener, 1, "seq") != '\0';
        expect_end(&listener, ERROR_CERTIFICATE_EXPIRED);
    }
    assert_true(opened);
}

static void a_role_without_the_log_hears_only_which_of_its_lists_changed(void **state)
{
    struct site *site = *state;
    struct caller *manager = seed_staff(site, "boss@example.com", "manager", "research");
    const struct caller *laptop = seed_device(site, "maria@example.com", "maria-mbp", NULL);
    struct listener listener;
    listen_as(&listener, manager, (struct tail_request){0});
    expect_end(&listener, ERROR_ROLE);

    listen_as(&listener, manager, (struct tail_request){.changes_only = true});
    device_change(site->admin, laptop, "revoke");
    seed_user(site, "nikos@example.com", NULL, "research");
    WAIT_UNTIL(hear(&listener) == LINK_LIVE && json_flag(listener.changes, "users"));
    assert_int_equal(json_object_size(listener.changes), 1);
    assert_int_equal(json_array_size(listener.events), 0);
    tail_stop(listener.tail);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(the_chain_is_gapless_and_can_be_verified_from_the_rows),
        SITE_TEST(the_tail_resumes_after_a_crash_with_no_gap_and_no_repeat),
        SITE_TEST(a_stalled_portal_is_noticed_and_so_is_its_return),
        SITE_TEST(a_filtered_tail_starts_where_it_is_told),
        SITE_TEST(a_place_in_another_log_is_refused),
        SITE_TEST(an_open_stream_closes_when_its_certificate_expires),
        SITE_TEST(a_role_without_the_log_hears_only_which_of_its_lists_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
