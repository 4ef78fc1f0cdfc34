/* Moving old events to files: the chain still verifies, and nothing goes missing in silence. */
#include "api/model/archive.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "tests/support/admin.h"
#include "tests/support/files.h"
#include "tests/support/host.h"
#include "tests/support/seed.h"

/* A time that is later than every event so far, and no later than any to come. */
static const char *moment(struct site *site)
{
    const int64_t now = clock_now();
    WAIT_UNTIL(clock_now() > now);
    return site_text(site, "%s", clock_rfc3339_ms(now + 1).text);
}

/* All the events so far. One more is added first, since the last always stays. */
static const char *archive(struct site *site, const char *name)
{
    const char *before = moment(site);
    seed_events(site, site_text(site, "after-%s", name), 1);
    HOST(site, EXIT_DONE, "archive", "--before", before, "--file", site_path(site, name));
    return site_path(site, name);
}

#define SAID(site, ...) SAYS_AS((site)->admin, EXIT_DONE, __VA_ARGS__)

static void the_log_and_its_archives_verify_apart_and_together(void **state)
{
    struct site *site = *state;
    seed_device(site, "maria@example.com", "Μαρία \x1b[2J \"%s\" \\ 東京", NULL);
    seed_events(site, "old", 594);
    const char *first = archive(site, "first");
    assert_contains(ADMIN(site->admin, "audit", "verify"), "1 to 600 not read");
    const char *second = archive(site, "second");
    const char *third = archive(site, "third");

    assert_contains(SAYS(site, EXIT_DONE, "audit", "check", first, "--ca", site->ca_path),
                    "The archive is intact: 600 events.");
    const char *joined = ADMIN(site->admin, "audit", "verify", first, second, third, "--thorough");
    assert_contains(joined, "intact: 606 events");
    assert_lacks(joined, "unseen");
    assert_contains(ADMIN(site->admin, "audit", "verify", third), "1 to 602 not read");
    assert_contains(SAYS_AS(site->admin, EXIT_FAILED, "audit", "verify", first, third),
                    "event 601 is due");
    assert_contains(SAYS_AS(site->admin, EXIT_FAILED, "audit", "verify", first, second),
                    "Add the later ones");

    assert_int_equal(json_number(call_get(site->admin, "/v1/events/count"), "total"), 2);
    assert_int_equal(call_count(site->admin, "events", "old"), 0);
    assert_string_equal(
        rows_column(site, call_rows(site->admin, "events", "type:=audit.archived"), "target"),
        third);
    const char *export = host_export(site, "rest.jsonl", NULL);
    assert_contains(ADMIN(site->admin, "audit", "check", export), "but for what is archived");
    host_restore(site, host_backup(site, "b"));
    ADMIN(site->admin, "audit", "verify", third);
}

static void whatever_reaches_back_to_archived_events_says_so(void **state)
{
    struct site *site = *state;
    seed_device(site, "maria@example.com", "mbp", NULL);
    const char *later = site_text(site, "time:>=%s", moment(site));
    archive(site, "a");
    assert_contains(SAID(site, "audit", "list"), "Events up to 6 (");
    assert_contains(SAID(site, "audit", "list", "seq:3"), "are archived");
    assert_contains(SAID(site, "audit", "export", "--since", "1d"), "are archived");
    assert_contains(SAID(site, "audit", "export", "seq:<4"), "are archived");
    assert_contains(SAID(site, "devices", "timeline", "mbp"), "are archived");
    assert_lacks(SAID(site, "audit", "list", "seq:>6"), "are archived");
    assert_lacks(SAID(site, "audit", "export", later), "are archived");
    assert_contains(SAYS_AS(site->admin, EXIT_FAILED, "audit", "tail", "--after", "2"),
                    "--after 6");
    AUTO_PROCESS struct process tail =
        admin_start(site->admin, WORDS("sandbox-admin", "audit", "tail", "--after", "6"));
    process_wait_for(&tail, "audit.archived");
}

static void an_altered_log_is_not_archived(void **state)
{
    struct site *site = *state;
    const char *path = site_path(site, "a");
    seed_events(site, "p", 4);
    site_stop(site);
    site_start(site);
    seed_events(site, "q", 1);
    tamper(site, "UPDATE events SET body = replace(body, 'root@', 'eve@') WHERE seq = 4");
    assert_contains(HOST(site, EXIT_FAILED, "archive", "--before", "0s", "--file", path),
                    "event 4 does not fit its hash");
    tamper_and_rehash(site, 4, "root@", "eve@");
    assert_contains(HOST(site, EXIT_FAILED, "archive", "--before", "0s", "--file", path),
                    "event 6 is not what the portal signed");
    assert_false(file_exists(path));
    assert_int_equal(call_count(site->admin, "events", ""), 7);
}

static void a_deletion_does_not_pass_for_an_archive(void **state)
{
    struct site *site = *state;
    seed_events(site, "p", 3);
    archive(site, "a");
    seed_events(site, "q", 2);
    assert_refused(site->admin, "/v1/audit/checkpoint?q=" ARCHIVE_FILTER, NULL, "bad_filter", "");

    tamper(site, "INSERT INTO events SELECT 3, time, type, body, hash FROM events WHERE seq = 6");
    assert_contains(SAYS_AS(site->admin, EXIT_FAILED, "audit", "verify"), "event 3 is out of");
    tamper(site, "DELETE FROM events WHERE seq = 3;"
                 "UPDATE meta SET value = json_set(value, '$.seq', 6, '$.hash',"
                 " (SELECT hash FROM events WHERE seq = 6)) WHERE key = 'anchor';"
                 "DELETE FROM events WHERE seq = 6");
    assert_contains(SAYS_AS(site->admin, EXIT_FAILED, "audit", "verify"), "no such archive");
    tamper(site,
           "UPDATE meta SET value = json_set(value, '$.authority', 'x') WHERE key = 'anchor'");
    assert_contains(SAYS_AS(site->admin, EXIT_FAILED, "audit", "verify"), "no such archive");
}

static void a_rewrite_is_found_even_once_it_is_archived(void **state)
{
    struct site *site = *state;
    seed_events(site, "p", 4);
    ADMIN(site->admin, "audit", "verify");
    tamper_and_rehash(site, 4, "root@", "eve@");
    seed_events(site, "q", 1);
    const char *path = archive(site, "a");
    assert_contains(SAYS_AS(site->admin, EXIT_FAILED, "audit", "verify", path),
                    "event 4 is not what this client verified");
    const char *blind = ADMIN(site->admin, "audit", "verify");
    assert_contains(blind, "a rewrite may go unseen");
    assert_contains(blind, ".json.until-");
}

static void an_archiving_that_fails_halfway_leaves_a_log_that_verifies(void **state)
{
    struct site *site = *state;
    const char *half = site_path(site, "half");
    seed_events(site, "p", 520);
    tamper(site, "CREATE TRIGGER fault BEFORE DELETE ON events WHEN old.seq = 510"
                 " BEGIN SELECT RAISE(ABORT, 'disk fault'); END");
    assert_contains(HOST(site, EXIT_FAILED, "archive", "--before", "0s", "--file", half),
                    "events from 501 on are still in the store");
    assert_contains(ADMIN(site->admin, "audit", "verify", half), "intact: 523 events");
    tamper(site, "DROP TRIGGER fault");
    const char *rest = archive(site, "rest");
    assert_contains(ADMIN(site->admin, "audit", "verify", half, rest), "intact: 525 events");
    assert_contains(
        HOST(site, EXIT_DONE, "archive", "--before", "1d", "--file", site_path(site, "no")),
        "No file was written");
    HOST(site, EXIT_USAGE, "archive", "--before", "2999-01-01", "--file", site_path(site, "no"));
    assert_false(file_exists(site_path(site, "no")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(the_log_and_its_archives_verify_apart_and_together),
        SITE_TEST(whatever_reaches_back_to_archived_events_says_so),
        SITE_TEST(an_altered_log_is_not_archived),
        SITE_TEST(a_deletion_does_not_pass_for_an_archive),
        SITE_TEST(a_rewrite_is_found_even_once_it_is_archived),
        SITE_TEST(an_archiving_that_fails_halfway_leaves_a_log_that_verifies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
