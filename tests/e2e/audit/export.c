/* `audit export`, and checking what it wrote without the portal. */
#include "api/model/resource.h"
#include "base/file.h"
#include "tests/support/admin.h"
#include "tests/support/calls.h"
#include "tests/support/files.h"
#include "tests/support/seed.h"

#include <sys/stat.h>

static json_t *parse_lines(struct site *site, const char *text)
{
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, text, "\n");
    json_t *events = site_keep(site, json_array());
    for (size_t i = 0; i < lines.count; i++)
        json_array_append(events, admin_parse(site->admin, lines.items[i]));
    return events;
}

/* Passes the export through a sed script, and returns all that `audit check` says of the result. */
static const char *check(struct site *site, const char *export, const char *script, int exit_code)
{
    AUTO_PROCESS struct process sed =
        process_run((struct launch){WORDS("sed", script), .input = export});
    AUTO_PROCESS struct process checked = process_run((struct launch){
        WORDS("sandbox-admin", "audit", "check", "-", "--ca", site->ca_path), .input = sed.out});
    if (checked.exit_code != exit_code)
        fail_msg("after '%s' it exited with %d:\n%s", script, checked.exit_code, checked.err);
    return site_text(site, "%s%s", checked.out, checked.err);
}

static void an_export_of_many_pages_is_whole_and_on_record(void **state)
{
    struct site *site = *state;
    struct caller *auditor = seed_staff(site, "audit@example.com", "auditor", NULL);
    seed_events(site, "p", PAGE_MAX_ROWS);
    const char *export = ADMIN(auditor, "audit", "export", "--read-only");
    const json_t *events = parse_lines(site, export);
    assert_int_equal(json_array_size(events), PAGE_MAX_ROWS + 3);
    for (size_t i = 0; i < json_array_size(events); i++)
        assert_int_equal(json_number(json_array_get(events, i), "seq"), i + 1);
    assert_string_equal(
        rows_column(site, call_rows(auditor, "events", "type:export.made"), "actor"),
        "audit@example.com");
    site_stop(site);
    assert_contains(check(site, export, "", EXIT_DONE), "intact: 1,003 events");
}

static void a_time_range_is_exported_exactly_and_checks_by_itself(void **state)
{
    struct site *site = *state;
    for (int i = 0; i < 6; i++) {
        const int64_t before = clock_now();
        WAIT_UNTIL(clock_now() > before);
        seed_user(site, site_text(site, "p%d@example.com", i), "Μα\x1b[2J\xc2\x9b \"x\"", NULL);
    }
    const char *since = json_text(call_get(site->admin, "/v1/events/4"), "time");
    const char *until = json_text(call_get(site->admin, "/v1/events/6"), "time");
    const char *export = ADMIN(site->admin, "audit", "export", "--since", since, "--until", until);
    assert_string_equal(rows_column(site, parse_lines(site, export), "seq"), "4 5 6");
    assert_lacks(export, "\xc2\x9b");
    assert_contains(check(site, export, "", EXIT_DONE), since);
    assert_contains(ADMIN(site->admin, "audit", "list", "type:export.made"), since);

    assert_string_equal(ADMIN(site->admin, "audit", "export", "--until", "2001-01-01"), "");
    assert_contains(ADMIN(site->admin, "audit", "export", "--since", "1h"), "portal.created");
    assert_contains(ADMIN_EXITS(EXIT_USAGE, site->admin, "audit", "export", "--since", "soon"),
                    "--since cannot be \"soon\"");
    ADMIN_EXITS(EXIT_USAGE, site->admin, "audit", "export", "--since", "1h", "--until", "2h");
}

static void each_alteration_of_an_export_is_named(void **state)
{
    struct site *site = *state;
    static const char *const cases[][2] = {
        {"3s/root@/eve@/", "event 5 does not fit its hash"},
        {"3d", "event 5 was removed"},
        {"5,$d", "events 7 to 8 were cut off"},
        {"1d", "first line holds no checkpoint"},
        {"2{h;d};3G", "event 4 is out of order"},
        {"3p", "event 5 is out of order"},
        {"3s/^{/{\"actor\":\"eve\",/", "line 3 is no event"},
        {"${p;s/\"seq\":8/\"seq\":9/}", "event 9 was added"},
        {"1s/\"seq\":8/\"seq\":7/;$d", "the signature does not fit"},
    };
    seed_events(site, "p", 6);
    const char *export = ADMIN(site->admin, "audit", "export", "seq:>=3");
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_contains(check(site, export, cases[i][0], EXIT_FAILED), cases[i][1]);
    assert_contains(check(site, export, "1s/^/\xef\xbb\xbf/;s/$/\r\\n/", EXIT_DONE), "6 events");

    struct site *other = site_new("");
    assert_contains(check(other, export, "", EXIT_FAILED), "not signed by an authority");
    site_free(other);
}

static void a_file_is_private_takes_its_format_from_its_name_and_replaces_nothing(void **state)
{
    struct site *site = *state;
    const char *path = site_path(site, "audit.CSV");
    seed_device(site, "eve@example.com", "=cmd()", NULL);
    assert_contains(ADMIN(site->admin, "audit", "export", "type:device", "--file", path),
                    "Exported 1 event to");
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *csv = file_read(path, &err);
    assert_contains(csv, "seq,time,type,");
    assert_contains(csv, ",'=cmd(),");
    assert_lacks(csv, "user.added");
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, FILE_PRIVATE);
    assert_contains(ADMIN_EXITS(EXIT_FAILED, site->admin, "audit", "export", "--file", path),
                    "left alone");

    site_stop(site);
    assert_done(folder_create(site_path(site, "out"), &err), &err);
    ADMIN_EXITS(EXIT_UNREACHABLE, site->admin, "audit", "export", "--file",
                site_path(site, "out/a"));
    assert_true(folder_is_empty(site_path(site, "out")));
}

static void an_export_of_any_list_is_recorded_for_those_who_may_read_it(void **state)
{
    struct site *site = *state;
    struct caller *manager = seed_staff(site, "boss@example.com", "manager", "research");
    call_post(manager, "/v1/exports", json_pack("{ssss}", "resource", "users", "filter", "team:r"));
    assert_refused(manager, "/v1/exports", json_pack("{ss}", "resource", "devices"), "role_refused",
                   "see devices");
    assert_refused(manager, "/v1/exports", json_pack("{ss}", "resource", "keys"), "bad_request",
                   "no list of");
    const json_t *made = call_rows(site->admin, "events", "type:export.made");
    assert_string_equal(rows_column(site, made, "target"), "users");
    assert_string_equal(rows_column(site, made, "detail"), "filter=team:r");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(an_export_of_many_pages_is_whole_and_on_record),
        SITE_TEST(a_time_range_is_exported_exactly_and_checks_by_itself),
        SITE_TEST(each_alteration_of_an_export_is_named),
        SITE_TEST(a_file_is_private_takes_its_format_from_its_name_and_replaces_nothing),
        SITE_TEST(an_export_of_any_list_is_recorded_for_those_who_may_read_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
