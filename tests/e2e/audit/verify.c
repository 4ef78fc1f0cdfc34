/* `audit verify` and `audit tail` against a portal.db that really is altered. */
#include "api/model/resource.h"
#include "tests/support/admin.h"
#include "tests/support/calls.h"
#include "tests/support/files.h"
#include "tests/support/host.h"
#include "tests/support/seed.h"

#include <inttypes.h>
#include <signal.h>

#define SAVE "CREATE TABLE saved AS SELECT * FROM events"
#define PUT_BACK "DELETE FROM events; INSERT INTO events SELECT * FROM saved"

/* Each fault as "kind first-last". The first must be named on standard error too. */
static const char *faults(struct site *site)
{
    AUTO_PROCESS struct process verify =
        admin_start(site->admin, WORDS("sandbox-admin", "audit", "verify", "-o", "json"));
    const int code = process_wait(&verify);
    const json_t *verdict = admin_parse(site->admin, verify.out);
    const json_t *list = json_object_get(verdict, "faults");
    assert_int_equal(code, json_array_size(list) ? EXIT_FAILED : EXIT_DONE);
    assert_int_equal(json_flag(verdict, "intact"), code == EXIT_DONE);
    assert_contains(verify.err, json_text(json_array_get(list, 0), "text"));
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *fault = json_array_get(list, i);
        buf_printf(&text, "%s%s %" PRId64 "-%" PRId64, i ? ", " : "", json_text(fault, "kind"),
                   json_number(fault, "first"), json_number(fault, "last"));
    }
    return site_text(site, "%s", buf_text(&text));
}

static void restart(struct site *site)
{
    site_stop(site);
    site_start(site);
}

static void an_honest_log_passes_whatever_its_events_hold(void **state)
{
    struct site *site = *state;
    struct caller *auditor = seed_staff(site, "audit@example.com", "auditor", NULL);
    seed_device(site, "maria@example.com", "Μαρία \x1b[2J \"%s\" OR * \\ 東京 \xf0\x9f\x92\xbb",
                "-");
    assert_contains(ADMIN(auditor, "audit", "verify"), "never");
    restart(site);
    seed_events(site, "more", PAGE_MAX_ROWS);
    const char *said = ADMIN(auditor, "audit", "verify", "--read-only");
    assert_contains(said, "The audit log is intact: 1,007 events.");
    assert_contains(said, "up to event 7");
    assert_contains(said, "2 checkpoints");

    tamper(site, "DELETE FROM events WHERE seq IN (1001, 1002)");
    assert_string_equal(faults(site), "removed 1001-1002");
}

static void each_alteration_is_named_with_no_memory_of_the_log(void **state)
{
    struct site *site = *state;
    static const char *const cases[][2] = {
        {"UPDATE events SET body = replace(body, 'root@', 'eve@') WHERE seq = 5", "edited 5-5"},
        {"UPDATE events SET body = 'rubbish' WHERE seq IN (1, 7)", "edited 1-1, edited 7-7"},
        {"UPDATE events SET hash = 'f' || hash WHERE seq = 5", "edited 5-5"},
        {"DELETE FROM events WHERE seq = 5", "removed 5-5"},
        {"DELETE FROM events WHERE seq < 4", "removed 1-3"},
        {"DELETE FROM events WHERE seq > 7", "cut_off 8-10"},
        {"DELETE FROM events", "removed 1-1, cut_off 1-10"},
        {"UPDATE events SET seq = -seq WHERE seq IN (4, 5);"
         "UPDATE events SET seq = 9 + seq WHERE seq < 0",
         "moved 5-5, moved 4-4"},
        {"INSERT INTO events SELECT 0, time, type, body, hash FROM saved WHERE seq = 4",
         "added 0-0"},
        {"UPDATE events SET time = time - 86400000 WHERE seq = 6", "misfiled 6-6"},
        {"UPDATE events SET type = 'device.seen' WHERE seq = 6", "misfiled 6-6"},
    };
    seed_events(site, "p", 8);
    restart(site);
    tamper(site, SAVE);
    for (size_t i = 0; i < COUNT(cases); i++) {
        tamper(site, cases[i][0]);
        assert_string_equal(faults(site), cases[i][1]);
        tamper(site, PUT_BACK);
    }
    assert_string_equal(faults(site), "");
}

static void an_event_hidden_from_searches_is_named(void **state)
{
    struct site *site = *state;
    seed_events(site, "p", 4);
    assert_int_equal(call_count(site->admin, "events", "p-001"), 1);
    tamper(site,
           "INSERT INTO events_index (events_index, rowid, text) VALUES ('delete', 4, '001')");
    assert_int_equal(call_count(site->admin, "events", "p-001"), 0);
    assert_string_equal(faults(site), "misfiled 4-4");

    site_stop(site);
    tamper(site, "DROP INDEX events_by_time;"
                 "CREATE INDEX events_by_time ON events (time) WHERE seq <> 5;"
                 "PRAGMA writable_schema = ON;"
                 "UPDATE sqlite_schema SET sql = 'CREATE INDEX events_by_time ON events (time)'"
                 " WHERE name = 'events_by_time'");
    site_start(site);
    assert_int_equal(call_count(site->admin, "events", "time:<1h"), 5);
    assert_string_equal(faults(site), "misfiled 4-4, misfiled 5-5");
}

static void the_portals_checkpoints_show_a_rewritten_chain(void **state)
{
    struct site *site = *state;
    seed_events(site, "p", 3);
    restart(site);
    seed_events(site, "q", 3);
    WAIT_UNTIL(
        json_number(json_object_get(call_get(site->admin, "/v1/audit/checkpoint"), "last_kept"),
                    "seq") == 8);
    tamper(site, "DELETE FROM checkpoints WHERE seq IN (6, 7)");
    tamper_and_rehash(site, 7, "root@", "eve@");
    assert_string_equal(faults(site), "misfiled 7-7, replaced 6-8");

    tamper(site, "UPDATE checkpoints SET body = json_set(body, '$.hash',"
                 " (SELECT hash FROM events WHERE seq = checkpoints.seq))");
    assert_contains(faults(site), "forged 8-8");
}

static void the_clients_memory_shows_a_rewrite_that_left_no_other_trace(void **state)
{
    struct site *site = *state;
    seed_events(site, "p", 8);
    assert_string_equal(faults(site), "");
    site_stop(site);
    tamper_and_rehash(site, 6, "root@", "eve@");
    tamper(site, "DELETE FROM checkpoints");
    site_start(site);
    seed_events(site, "later", 2);
    assert_string_equal(faults(site), "replaced 6-6");
    assert_string_equal(faults(site), "replaced 6-6");
}

static void a_cut_is_found_even_once_the_log_has_grown_again(void **state)
{
    struct site *site = *state;
    seed_events(site, "p", 8);
    assert_string_equal(faults(site), "");
    tamper(site, "DELETE FROM events WHERE seq > 7; DELETE FROM checkpoints");
    assert_string_equal(faults(site), "cut_off 8-10");
    seed_events(site, "later", 5);
    assert_string_equal(faults(site), "replaced 8-8");

    /* Forgetting the old log does not explain the people whose events were cut. */
    assert_contains(SAYS_AS(site->admin, EXIT_FAILED, "audit", "verify", "--forget"),
                    "p-005@example.com is in the store, but no event added it");
    tamper(site, "DELETE FROM users WHERE email > 'p-005'");
    assert_string_equal(faults(site), "");
    assert_contains(ADMIN(site->admin, "audit", "verify", "--forget"), ".json.until-");
    assert_string_equal(faults(site), "");
}

static void each_portal_is_remembered_apart(void **state)
{
    struct site *site = *state;
    struct site *other = site_new("");
    const char *file = site_path(site, "kept/checkpoint.json");
    seed_events(site, "p", 2);
    ADMIN(site->admin, "audit", "verify");
    assert_contains(ADMIN(other->admin, "audit", "verify"), "never");
    assert_contains(ADMIN(site->admin, "audit", "verify"), "up to event 4");

    assert_contains(ADMIN(site->admin, "audit", "verify", "--checkpoint", file), "never");
    assert_contains(ADMIN_EXITS(EXIT_FAILED, other->admin, "audit", "verify", "--checkpoint", file),
                    "no checkpoint of this portal's");
    site_free(other);
}

static void other_roles_are_refused_and_that_is_an_event(void **state)
{
    struct site *site = *state;
    struct caller *security = seed_staff(site, "oncall@example.com", "security", NULL);
    assert_contains(ADMIN_EXITS(EXIT_REFUSED, security, "audit", "verify"), "admin or auditor");
    ADMIN_EXITS(EXIT_REFUSED, security, "audit", "export");
    const json_t *refused = ADMIN_JSON(security, "audit", "list", "outcome:refused");
    assert_string_equal(rows_column(site, refused, "target"), "GET /v1/audit/checkpoint");
    assert_string_equal(rows_column(site, refused, "actor"), "oncall@example.com");
    assert_int_equal(call_count(site->admin, "events", "type:export"), 0);
}

static struct process start_tail(struct site *site, const char *filter)
{
    struct process tail = admin_start(
        site->admin, WORDS("sandbox-admin", "audit", "tail", "--after", "0", "-o", "json", filter));
    seed_events(site, "first", 3);
    process_wait_for(&tail, "first-002");
    return tail;
}

static void a_tail_stops_when_the_portal_returns_with_another_history(void **state)
{
    struct site *site = *state;
    AUTO_PROCESS struct process tail = start_tail(site, NULL);
    process_signal(&tail, SIGSTOP);
    site_kill(site);
    tamper(site, "DELETE FROM events WHERE seq > 3");
    site_start(site);
    seed_events(site, "second", 4);
    process_signal(&tail, SIGCONT);
    assert_int_equal(process_wait(&tail), EXIT_FAILED);
    assert_contains(tail.err, "event 6 does not follow");
    assert_contains(tail.out, "second-002");
    assert_lacks(tail.out, "second-003");
}

static void a_tail_stops_when_the_log_shrinks_under_it(void **state)
{
    struct site *site = *state;
    AUTO_PROCESS struct process tail = start_tail(site, "first");
    tamper(site, "DELETE FROM events WHERE seq > 3");
    assert_int_equal(process_wait(&tail), EXIT_FAILED);
    assert_contains(tail.err, "event 5 is not in this portal's log, which ends at 3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(an_honest_log_passes_whatever_its_events_hold),
        SITE_TEST(each_alteration_is_named_with_no_memory_of_the_log),
        SITE_TEST(an_event_hidden_from_searches_is_named),
        SITE_TEST_WITH(the_portals_checkpoints_show_a_rewritten_chain, "checkpoint_every = 1s"),
        SITE_TEST(the_clients_memory_shows_a_rewrite_that_left_no_other_trace),
        SITE_TEST(a_cut_is_found_even_once_the_log_has_grown_again),
        SITE_TEST(each_portal_is_remembered_apart),
        SITE_TEST(other_roles_are_refused_and_that_is_an_event),
        SITE_TEST(a_tail_stops_when_the_portal_returns_with_another_history),
        SITE_TEST(a_tail_stops_when_the_log_shrinks_under_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
