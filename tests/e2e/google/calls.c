/* Calls to models as audit events, from Cloud Logging and from a file. */
#include "base/text.h"
#include "tests/support/cloud.h"
#include "tests/support/files.h"
#include "tests/support/seed.h"

#include <string.h>

#define LOGS BY_KEY "google_logs_every = 1s\ngoogle_logs_rate = 6000\ngoogle_logs = "
#define ENTRY(...) log_entry_text(site, (struct log_entry){.id = __VA_ARGS__})

static int64_t calls(struct site *site, const char *filter)
{
    return call_count(site->admin, "events", site_text(site, "type:model.called %s", filter));
}

static void each_call_is_one_event_in_the_tail_the_timeline_and_the_residency_check(void **state)
{
    struct cloud *cloud = *state;
    struct site *site = cloud->site;
    seed_device(site, PERSON, "maria-mbp", NULL);
    AUTO_PROCESS struct process tail = admin_start(
        site->admin, WORDS("sandbox-admin", "audit", "tail", "--after", "0", "-o", "json"));
    ORDER(cloud, "{'entries':[%s,%s,%s,%s,%s]}", ENTRY("a", .age = 3 * HOUR),
          ENTRY("b", .more = "'operation':{'id':'7','first':true},"),
          ENTRY("c", .more = "'operation':{'id':'7','last':true},"),
          ENTRY("d", .location = "us-east5", .payload = "'status':{'code':7},"),
          ENTRY("e", .project = "nobodys-project"));
    ADMIN(site->admin, "users", "set", PERSON, "--project", PROJECT);
    WAIT_UNTIL(calls(site, "") == 3);
    assert_int_equal(calls(site, "outcome:refused"), 1);
    assert_int_equal(call_count(site->admin, "events", "type:residency.flagged"), 0);

    ORDER(cloud,
          "{'entries':[%s],'forgetTokens':true,"
          "'faults':[{'match':'/logging','status':429,'times':1}]}",
          ENTRY("late", .location = "global", .age = 20 * MINUTE));
    process_wait_for(&tail, "residency.flagged");
    assert_contains(tail.out, with_quotes(site, "'type':'model.called','actor':'" PERSON "',"
                                                "'target':'claude-opus-5','outcome':'ok'"));
    assert_contains(tail.out, with_quotes(site, "'caller':'sandbox-vm@" PROJECT));
    assert_lacks(tail.out, "secret prompt");
    assert_contains(ADMIN(site->admin, "overview"), "1  Model calls out of region");

    const int polls = cloud_requests(cloud, "/logging");
    WAIT_UNTIL(cloud_requests(cloud, "/logging") > polls + 4);
    assert_int_equal(calls(site, ""), 4);
    const json_t *timeline =
        ADMIN_JSON(site->admin, "devices", "timeline", "maria-mbp", "--since", "1h");
    assert_int_equal(json_array_size(json_object_get(timeline, "model_calls")), 3);
    assert_contains(ADMIN(site->admin, "devices", "timeline", "maria-mbp", "--since", "1h"),
                    "claude-opus-5  in global");
    ADMIN(site->admin, "audit", "verify");
}

static void add_people_with_projects(struct site *site, int count)
{
    AUTO_BUF struct buf people = {0};
    buf_add(&people, "email,project\nodd@example.com,Not a project\n");
    for (int i = 0; i < count; i++)
        buf_printf(&people, "p%d@example.com,project-%04d\n", i, i);
    ADMIN(site->admin, "users", "import", file_with(site, "people.csv", buf_text(&people)));
}

static void thousands_of_projects_are_read_within_the_quota_though_one_is_refused(void **state)
{
    struct cloud *cloud = *state;
    struct site *site = cloud->site;
    add_people_with_projects(site, 2000);
    ORDER(cloud, "{'entries':[%s,%s,%s],'denied':['logging.privateLogEntries.list@project-0042']}",
          ENTRY("a", .project = "project-0041"),
          ENTRY("b", .project = "project-0042", .age = 2 * HOUR),
          ENTRY("c", .project = "project-1999"));
    cloud_configure(cloud, BY_KEY "google_logs = projects\n");
    WAIT_UNTIL(*cloud_source_field(cloud, "logs", "error"));
    assert_contains(cloud_source_field(cloud, "logs", "error"),
                    "projects/project-0042: Google answered 403");
    assert_int_equal(calls(site, ""), 2);
    assert_in_range(cloud_requests(cloud, "/logging"), 20, 50);

    ORDER(cloud, "{'denied':[]}");
    cloud_configure(cloud, BY_KEY "google_logs = projects\n");
    WAIT_UNTIL(!*cloud_source_field(cloud, "logs", "error"));
    assert_int_equal(calls(site, "user:p42@example.com"), 1);
}

static void one_view_serves_for_all_projects(void **state)
{
    struct cloud *cloud = *state;
    struct site *site = cloud->site;
    ORDER(cloud, "{'entries':[%s]}", ENTRY("a", .project = "nobodys-project"));
    WAIT_UNTIL(calls(site, "actor:sandbox-vm@nobodys-project") == 1);
}

static const char *entries_file(struct site *site, const char *text)
{
    return file_with(site, "entries.json", with_quotes(site, text));
}

static void a_file_gives_the_same_events_with_no_google_and_never_twice(void **state)
{
    struct site *site = *state;
    ADMIN(site->admin, "users", "add", PERSON, "--project", PROJECT);
    AUTO_BUF struct buf lines = {0};
    for (int i = 0; i < 450; i++)
        buf_printf(&lines, "%s\r\n", ENTRY(site_text(site, "%d", i)));
    const char *first = site_text(site, "%.*s", (int)strcspn(lines.data, "\r"), lines.data);
    buf_add(&lines, "{'textPayload':'something else'}\n");
    assert_contains(ADMIN(site->admin, "audit", "import", entries_file(site, lines.data)),
                    "Imported 450 model calls (0 outside the allowed locations). Left out: 0 known "
                    "already, 1 about other things.");

    const char *array =
        site_text(site, "[\n%s,\n%s,\n%s]", first,
                  ENTRY("s1", .location = "us-east5", .more = "'operation':{'id':'1'},"),
                  ENTRY("s2", .location = "us-east5", .more = "'operation':{'id':'1'},",
                        .payload = "'status':{'code':13},"));
    const json_t *counts = ADMIN_JSON(site->admin, "audit", "import", entries_file(site, array));
    assert_int_equal(json_number(counts, "added"), 1);
    assert_int_equal(json_number(counts, "repeated"), 2);
    assert_int_equal(calls(site, "outcome:failed user:" PERSON " " SITE_ADMIN), 1);
    assert_int_equal(call_count(site->admin, "events", "type:residency.flagged user:" PERSON), 1);
    assert_int_equal(calls(site, ""), 451);
    assert_int_equal(calls(site, "secret"), 0);
}

static void a_bad_file_is_refused_with_its_line(void **state)
{
    struct site *site = *state;
    const char *const cases[][2] = {
        {"insertId,timestamp\n", "neither JSON lines nor a JSON array"},
        {"", "is empty"},
        {"{'cost':1}\n", "has no entry for a call to a model"},
        {site_text(site, "%s\n{'cut", ENTRY("a")),
         "line 2: the JSON that is open here never closes"},
        {site_text(site, "\n\n%s", ENTRY("")), "line 3: the entry has no insertId"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_contains(ADMIN_EXITS(EXIT_FAILED, site->admin, "audit", "import",
                                    entries_file(site, cases[i][0])),
                        cases[i][1]);
    assert_contains(ADMIN_EXITS(EXIT_USAGE, site->admin, "audit", "import",
                                entries_file(site, ENTRY("b", .age = -9 * DAY))),
                    "still to come");
    assert_int_equal(calls(site, ""), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLOUD_TEST(each_call_is_one_event_in_the_tail_the_timeline_and_the_residency_check,
                   LOGS "projects\n"),
        CLOUD_TEST(thousands_of_projects_are_read_within_the_quota_though_one_is_refused, ""),
        CLOUD_TEST(one_view_serves_for_all_projects,
                   LOGS "projects/example-logs/locations/eu/buckets/models/views/_AllLogs\n"),
        SITE_TEST(a_file_gives_the_same_events_with_no_google_and_never_twice),
        SITE_TEST(a_bad_file_is_refused_with_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
