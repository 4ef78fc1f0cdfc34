/* Old rows are deleted, what others rest on is kept, and strangers cannot fill the store. */
#include "base/text.h"
#include "portal/db/sql.h"
#include "portal/server/address.h"
#include "tests/support/console.h"
#include "tests/support/files.h"
#include "tests/support/host.h"
#include "tests/support/sign_in.h"

#include <string.h>

#define DAYS " * 86400000"
#define SMALL_CAPS "max_anonymous_attempts = 10\nanonymous_log_rate = 4"

/* The first column of every row, as "a b c". */
static const char *query(struct site *site, const char *sql)
{
    AUTO_ERROR struct error err = {0};
    AUTO_STRLIST struct strlist texts = {0};
    struct store *store = store_open(site_path(site, "portal/portal.db"), STORE_READ, &err);
    assert_done(store && sql_get_texts(store, sql, NO_VALUES, &texts, &err), &err);
    store_close(store);
    AUTO_FREE char *joined = strlist_join(&texts, " ");
    return site_text(site, "%s", joined);
}

static void restart_after(struct site *site, const char *sql)
{
    site_stop(site);
    tamper(site, sql);
    site_start(site);
}

static void every_table_has_a_stated_retention(void **state)
{
    struct site *site = *state;
    AUTO_STRLIST struct strlist tables = {0};
    strlist_split(&tables,
                  query(site, "SELECT name FROM pragma_table_list"
                              " WHERE type = 'table' AND name NOT LIKE 'sqlite%'"),
                  " ");
    assert_true(strlist_has(&tables, "sessions"));
    AUTO_STRLIST struct strlist lines = {0};
    AUTO_BUF struct buf first_cells = {0};
    strlist_split(&lines, staff_read(site, "docs/limits.md"), "\n");
    for (size_t i = 0; i < lines.count; i++)
        if (*lines.items[i] == '|')
            buf_add_bytes(&first_cells, lines.items[i], 1 + strcspn(lines.items[i] + 1, "|"));
    for (size_t i = 0; i < tables.count; i++)
        if (!strstr(buf_text(&first_cells), site_text(site, "`%s`", tables.items[i])))
            fail_msg("docs/limits.md gives no retention for the table %s", tables.items[i]);
}

/* Reports a session as its VM would. With an `age` of 0 it is still open, and began long ago. */
static void report_session(struct caller *vm, const struct caller *laptop, const char *id,
                           int64_t age)
{
    static json_int_t seq;
    const int64_t ended = age ? clock_now() - age : 0;
    const int64_t started = age ? ended - HOUR : clock_now() - 900 * DAY;
    call_post(vm, "/v1/agent/sync",
              json_pack("{sss[{sIsssssssoso}]}", "actual", "unknown", "reports", "seq", ++seq,
                        "type", "session", "id", id, "device", laptop->id, "started",
                        json_from_time(started), "ended", json_from_time(ended)));
}

static void old_sessions_go_but_not_those_that_a_receipt_needs(void **state)
{
    struct site *site = *state;
    const struct caller *used = seed_device(site, MARIA, "used", NULL);
    const struct caller *idle = seed_device(site, MARIA, "idle", NULL);
    struct caller *vm = seed_vm(site, MARIA);
    report_session(vm, idle, "ses_idlefirst", 600 * DAY);
    report_session(vm, idle, "ses_idlelast", 500 * DAY);
    report_session(vm, used, "ses_open", 0);
    for (int i = 0; i < 60; i++)
        report_session(vm, used, site_text(site, "ses_old%d", i), 401 * DAY);
    report_session(vm, used, "ses_within", 399 * DAY);
    report_session(vm, used, "ses_recent", DAY);
    report_session(vm, used, "ses_oldlate", 402 * DAY);
    assert_int_equal(call_count(site->admin, "sessions", ""), 66);
    assert_null(json_object_get(call_get(site->admin, "/v1/sessions"), "pruned"));

    restart_after(site, "");
    WAIT_UNTIL(text_equal(query(site, "SELECT id FROM sessions ORDER BY n"),
                          "ses_idlelast ses_open ses_within ses_recent"));
    assert_int_equal(call_count(site->admin, "sessions", ""), 4);
    assert_string_equal(query(site, "SELECT count(DISTINCT doc) FROM sessions_words"), "4");
    report_session(vm, used, "ses_new", HOUR);
    assert_int_equal(call_count(site->admin, "sessions", ""), 5);
    assert_int_equal(call_count(site->admin, "sessions", "ses_old"), 0);
    assert_int_equal(call_count(site->admin, "events", "type:=session.closed"), 66);

    assert_contains(SAYS_AS(site->admin, EXIT_DONE, "sessions", "list"), "have been deleted");
    assert_lacks(SAYS_AS(site->admin, EXIT_DONE, "sessions", "list", "started:<30d"), "deleted");
    assert_lacks(SAYS_AS(site->admin, EXIT_DONE, "sessions", "list", "status:open"), "deleted");
    assert_refused(site->admin, "/v1/sessions/ses_old1", NULL, "not_found", "have been deleted");
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, "5", "incomplete to ");
    console_quit(console);
}

static void past_their_cap_sessions_go_sooner(void **state)
{
    struct site *site = *state;
    const struct caller *laptop = seed_device(site, MARIA, "mbp", NULL);
    struct caller *vm = seed_vm(site, MARIA);
    report_session(vm, laptop, "ses_a", 3 * DAY);
    report_session(vm, laptop, "ses_today", HOUR);
    report_session(vm, laptop, "ses_b", 2 * DAY);
    report_session(vm, laptop, "ses_c", 2 * DAY);
    report_session(vm, laptop, "ses_d", MINUTE);
    restart_after(site, "");
    WAIT_UNTIL(
        text_equal(query(site, "SELECT id FROM sessions ORDER BY n"), "ses_today ses_c ses_d"));
}

static void old_attempts_invites_and_replies_go_and_blocks_stay(void **state)
{
    struct site *site = *state;
    struct caller *lost = seed_device(site, MARIA, "lost", NULL);
    seed_device(site, MARIA, "latest", NULL);
    call_outcome(site->stranger, "/v1/enrollments",
                 json_incref(attempt_prepare(site, "made-up", "stranger").request));
    ADMIN(site->admin, "devices", "revoke", "lost", "--yes");
    assert_string_not_equal(query(site, "SELECT count(*) FROM replies"), "0");
    restart_after(site, "UPDATE enrollments SET expires = now() - 91" DAYS ";"
                        "UPDATE invites SET expires = now() - 91" DAYS ";"
                        "UPDATE replies SET time = time - 2" DAYS ";"
                        "INSERT INTO people_imports (id, actor, address, file, started, state,"
                        " reason, total) VALUES ('old', '', '', '', 1, 'done', '', 0),"
                        " ('new', '', '', '', now(), 'done', '', 0)");
    WAIT_UNTIL(text_equal(query(site, "SELECT id FROM people_imports"), "new"));
    assert_string_equal(query(site, "SELECT name FROM enrollments"), "latest");
    assert_string_equal(query(site, "SELECT n FROM invites"), "2");
    assert_string_equal(query(site, "SELECT count(*) FROM replies"), "0");
    assert_int_equal(call_count(site->admin, "enrollments", ""), 1);
    assert_contains(SAYS_AS(site->admin, EXIT_DONE, "enrollments", "list"), "have been deleted");
    assert_refused(lost, "/v1/whoami", NULL, "revoked", "");
    ADMIN(site->admin, "audit", "verify");
}

/* A request with no certificate to the site's own portal, from another loopback address. */
static const char *post_from(struct site *site, const char *address, const char *path,
                             const json_t *body)
{
    AUTO_FREE char *data = json_encode(body);
    return TOOL(site, "curl", "-sS", "--interface", address, "--cacert", site->ca_path, "-d", data,
                site_text(site, "%s%s", site->url, path));
}

static void a_flood_of_attempts_is_capped_and_locks_nobody_out(void **state)
{
    struct world *world = *state;
    struct site *site = world->site;
    const struct bare_attempt signed_in = bare_begin(world);
    const char *code = bare_sign_in(world, &signed_in, MARIA);
    const struct bare_attempt waiting = bare_begin(world);
    struct attempt invited = attempt_prepare(site, seed_invite(site, MARIA), "invited");
    attempt_start(site, &invited);

    const struct attempt flood = attempt_prepare(site, "made-up", "flood");
    for (int i = 0; i < 30; i++)
        assert_contains(post_from(site, site_text(site, "127.9.%d.%d", i % 3, i + 1),
                                  "/v1/enrollments", flood.request),
                        "invite_refused");
    assert_int_equal(call_count(site->admin, "enrollments", "name:flood"), 9);
    assert_int_equal(call_count(site->admin, "enrollments", ""), 12);
    assert_int_equal(call_count(site->admin, "events", "target:=flood"), 4);
    assert_int_equal(call_count(site->admin, "events", "too_many_to_log"), 1);

    call_post(site->stranger, invited.finish_path, attempt_proof(invited.secret, invited.code));
    call_post(site->stranger, signed_in.finish_path, attempt_proof(signed_in.secret, code));
    call_post(site->stranger, waiting.finish_path,
              attempt_proof(waiting.secret, bare_sign_in(world, &waiting, MARIA)));
    laptop_sign_in(world, "afterwards", NULL, MARIA);
    assert_int_equal(call_count(site->admin, "events", "type:=device.enrolled"), 4);
}

static void refusals_of_strangers_are_capped_and_then_counted(void **state)
{
    struct site *site = *state;
    struct caller *lost = seed_device(site, MARIA, "lost", NULL);
    device_change(site->admin, lost, "revoke");
    const json_t *empty = site_keep(site, json_object());
    for (int i = 0; i < 10; i++)
        assert_contains(post_from(site, site_text(site, "127.9.%d.1", i), "/v1/users", empty),
                        "certificate_required");
    assert_int_equal(call_count(site->admin, "events", "certificate_required"), 4);
    assert_refused(lost, "/v1/whoami", NULL, "revoked", "");
    assert_int_equal(call_count(site->admin, "events", "type:=access.refused target:=lost"), 1);

    restart_after(site, "UPDATE meta SET value = json_set(value, '$.since', now() - 3600000)"
                        " WHERE key = 'anonymous_requests'");
    WAIT_UNTIL(call_count(site->admin, "events", "too_many_to_log") == 2);
    assert_string_equal(query(site, "SELECT body ->> '$.detail.unlogged' FROM events"
                                    " ORDER BY seq DESC LIMIT 1"),
                        "6");
    post_from(site, "127.9.99.1", "/v1/users", empty);
    assert_int_equal(call_count(site->admin, "events", "certificate_required"), 5);
}

static void one_invite_cannot_start_attempts_without_end(void **state)
{
    struct site *site = *state;
    struct attempt attempt = attempt_prepare(site, seed_invite(site, MARIA), "mbp");
    for (int i = 0; i < 100; i++)
        attempt_start(site, &attempt);
    assert_refused(site->stranger, "/v1/enrollments", json_incref(attempt.request),
                   "invite_refused", "tried too many times");
    seed_device(site, MARIA, "mbp", NULL);
}

static void addresses_of_one_site_count_as_one_network(UNUSED void **state)
{
    assert_made(address_network("2001:db8:1:ff00::9"), "2001:db8:1::");
    assert_made(address_network("::ffff:203.0.113.7"), "203.0.113.0");
    assert_made(address_network("203.0.113.7"), "203.0.113.0");
    assert_made(address_group("2001:db8:1:ff00::9"), "2001:db8:1:ff00::");
    assert_made(address_group("::ffff:203.0.113.7"), "203.0.113.7");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(every_table_has_a_stated_retention),
        SITE_TEST(old_sessions_go_but_not_those_that_a_receipt_needs),
        SITE_TEST_WITH(past_their_cap_sessions_go_sooner, "max_sessions_kept = 2"),
        SITE_TEST(old_attempts_invites_and_replies_go_and_blocks_stay),
        WORLD_TEST_WITH(a_flood_of_attempts_is_capped_and_locks_nobody_out,
                        SMALL_CAPS "\ninvites = on"),
        SITE_TEST_WITH(refusals_of_strangers_are_capped_and_then_counted, SMALL_CAPS),
        SITE_TEST(one_invite_cannot_start_attempts_without_end),
        cmocka_unit_test(addresses_of_one_site_count_as_one_network),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
