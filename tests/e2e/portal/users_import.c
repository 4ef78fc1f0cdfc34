/* `users import`, from a file to the portal's rows. */
#include "tests/support/admin.h"
#include "tests/support/calls.h"
#include "tests/support/files.h"
#include "tests/support/seed.h"
#include "tests/support/terminal.h"

#define IMPORT(site, text, ...)                                                                    \
    ADMIN((site)->admin, "users", "import", file_with(site, "people.csv", text), __VA_ARGS__)
#define IMPORT_FAILS(code, site, text, ...)                                                        \
    ADMIN_EXITS(code, (site)->admin, "users", "import", file_with(site, "people.csv", text),       \
                __VA_ARGS__)

static const char *users(struct site *site, const char *filter, const char *field)
{
    return rows_column(site, call_rows(site->admin, "users", filter), field);
}

static const char *many(struct site *site, int count)
{
    AUTO_BUF struct buf text = {0};
    buf_add(&text, "email,name\n");
    for (int i = 0; i < count; i++)
        buf_printf(&text, "p%d@example.com,%0150d\n", i, i);
    return site_text(site, "%s", buf_text(&text));
}

static void an_import_adds_and_changes_and_then_has_nothing_to_do(void **state)
{
    struct site *site = *state;
    static const char file[] = "Email;Team\nANN@example.com;sales\nbo@example.com;ops\n";
    seed_user(site, "ann@example.com", "Ann", "research");
    const char *plan = IMPORT(site, file, "--dry-run", "--read-only");
    assert_contains(plan, "1 added, 1 changed, 0 suspended, 0 unchanged");
    assert_contains(plan, "ann@example.com  team=\"sales\"");
    IMPORT_FAILS(EXIT_REFUSED, site, file, "--read-only");
    assert_int_equal(call_count(site->admin, "events", ""), 3);

    assert_contains(IMPORT(site, file, NULL), "Imported: 1 added, 1 changed");
    assert_string_equal(users(site, "", "team"), "sales ops");
    assert_string_equal(users(site, "ann", "name"), "Ann");
    assert_string_equal(rows_column(site, call_rows(site->admin, "events", "seq:>3"), "type"),
                        "users.imported user.changed user.added");

    assert_contains(IMPORT(site, file, NULL), "Nothing to change");
    assert_contains(IMPORT(site, ADMIN(site->admin, "users", "list", "-o", "csv"), NULL),
                    "2 unchanged");
    assert_int_equal(call_count(site->admin, "events", ""), 6);
}

static void one_bad_line_or_the_wrong_role_changes_nothing(void **state)
{
    struct site *site = *state;
    assert_contains(
        IMPORT_FAILS(EXIT_FAILED, site, site_text(site, "%sbroken,x\n", many(site, 2000)), NULL),
        "people.csv, line 2002: \"broken\" is not an email address");
    ADMIN_EXITS(EXIT_REFUSED, seed_staff(site, "desk@example.com", "helpdesk", NULL), "users",
                "import", file_with(site, "good.csv", many(site, 1)));
    assert_int_equal(call_count(site->admin, "users", ""), 0);
}

static void those_who_are_missing_or_disabled_are_suspended_but_never_the_importer(void **state)
{
    struct site *site = *state;
    static const char file[] = "mail,accountEnabled\nann@example.com,True\ncy@example.com,False\n";
    const struct caller *laptop = seed_device(site, "bo@example.com", "bo-mbp", NULL);
    seed_user(site, "ann@example.com", NULL, NULL);
    seed_user(site, "cy@example.com", NULL, NULL);
    seed_user(site, SITE_ADMIN, NULL, NULL);
    assert_contains(IMPORT(site, file, NULL), "2 active here");
    assert_contains(IMPORT_FAILS(EXIT_USAGE, site, file, "--suspend-missing"), "--yes");
    assert_contains(IMPORT(site, file, "--suspend-missing", "--dry-run"), "2 suspended");
    assert_string_equal(users(site, "status:suspended", "email"), "");

    AUTO_TERMINAL struct terminal *terminal = terminal_start((struct seat){
        site->admin, WORDS("users", "import", site_path(site, "people.csv"), "--suspend-missing"),
        .columns = 80});
    terminal_type(terminal, "yes\r");
    assert_int_equal(terminal_wait_exit(terminal), EXIT_DONE);
    assert_contains(terminal_errors(terminal), "Suspend 2 people whom the file lacks?");
    assert_string_equal(users(site, "status:suspended", "email"), "bo@example.com cy@example.com");
    assert_string_equal(device_status(laptop), "held");

    assert_contains(IMPORT(site, file, "--suspend-missing", "--yes"), "Nothing to change");
    assert_contains(IMPORT(site, "email\nbo@example.com\n", NULL), "users restore");
    assert_string_equal(users(site, "bo@", "status"), "suspended");
}

static void an_empty_wrong_or_truncated_file_suspends_nobody(void **state)
{
    struct site *site = *state;
    const char *const cases[][2] = {
        {"", "is empty"},
        {"email,name\n", "lists nobody"},
        {"cost,month\n1,2\n", "no header"},
        {"email\nother@example.org\n", "would suspend 30 of 30"},
        {many(site, 10), "--suspend-up-to 20"},
    };
    IMPORT(site, many(site, 30), NULL);
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_contains(IMPORT_FAILS(EXIT_FAILED, site, cases[i][0], "--suspend-missing", "--yes"),
                        cases[i][1]);
    AUTO_PROCESS struct process shown =
        admin_start(site->admin, WORDS("sandbox-admin", "users", "import",
                                       file_with(site, "people.csv", many(site, 10)),
                                       "--suspend-missing", "--dry-run"));
    assert_int_equal(process_wait(&shown), EXIT_FAILED);
    assert_contains(shown.out, "20 suspended");
    assert_contains(shown.err, "--suspend-up-to 20");
    IMPORT_FAILS(EXIT_FAILED, site, many(site, 28), "--suspend-missing", "-y", "--suspend-up-to=1");
    assert_int_equal(call_count(site->admin, "users", "status:active"), 30);
    IMPORT(site, many(site, 10), "--suspend-missing", "--yes", "--suspend-up-to", "20", "--reason",
           "merger");
    assert_int_equal(call_count(site->admin, "events", "type:user.suspended merger"), 20);
    assert_int_equal(call_count(site->admin, "users", "status:active"), 10);
}

static const char *start_import(struct caller *caller, int total)
{
    const json_t *import =
        call_post(caller, "/v1/user-imports", json_pack("{sssi}", "file", "f", "total", total));
    return site_text(caller->site, "/v1/user-imports/%s", json_text(import, "id"));
}

static json_t *one_row(int from, const char *email, bool suspend)
{
    return json_pack("{sis[{sssb}]}", "from", from, "rows", "email", email, "suspend", suspend);
}

static void the_portal_accepts_only_a_whole_import_of_good_rows(void **state)
{
    struct site *site = *state;
    struct caller *admin = site->admin;
    const char *import = start_import(admin, 2);
    const char *rows = site_text(site, "%s/rows", import);
    const char *accept = site_text(site, "%s/accept", import);
    call_post(admin, rows, one_row(0, "A@example.com", false));
    assert_refused(admin, rows, one_row(1, "nonsense", false), "bad_request", "rows[0]");
    assert_refused(admin, rows, one_row(1, SITE_ADMIN, true), "conflict", "never suspends");
    assert_refused(admin, rows, one_row(1, "no@example.com", true), "not_found", "no user");
    assert_refused(admin, rows, one_row(2, "b@example.com", false), "conflict", "no room");
    assert_refused(admin, accept, json_object(), "conflict", "only 1 of");
    call_post(admin, rows, one_row(1, "b@example.com", false));
    assert_refused(seed_staff(site, "two@example.com", "admin", NULL), accept, json_object(),
                   "not_found", "no import");
    site_kill(site);
    site_start(site);
    assert_string_equal(users(site, "", "email"), "");

    call_post(admin, accept, json_object());
    call_post(admin, accept, json_object());
    assert_string_equal(users(site, "", "email"), "a@example.com b@example.com");
    assert_int_equal(call_count(admin, "events", "type:users.imported"), 1);
}

static void an_accepted_import_lets_a_revoke_by_and_outlives_a_crash(void **state)
{
    struct site *site = *state;
    enum {
        PEOPLE = 4000
    };
    const struct caller *laptop = seed_device(site, "bo@example.com", "bo-mbp", NULL);
    AUTO_PROCESS struct process import =
        admin_start(site->admin, WORDS("sandbox-admin", "users", "import",
                                       file_with(site, "people.csv", many(site, PEOPLE))));
    WAIT_UNTIL(call_count(site->admin, "users", "") > 1);
    device_change(site->admin, laptop, "revoke");
    process_free(&import);
    site_kill(site);
    site_start(site);
    WAIT_UNTIL(call_count(site->admin, "users", "") == 1 + PEOPLE);

    assert_int_equal(call_count(site->admin, "events", "type:user.added"), 1 + PEOPLE);
    const json_t *last = ADMIN_JSON(site->admin, "audit", "list", "--sort=-seq", "--limit=1");
    assert_string_equal(rows_column(site, last, "type"), "user.added");
    assert_string_equal(rows_column(site, last, "actor"), SITE_ADMIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(an_import_adds_and_changes_and_then_has_nothing_to_do),
        SITE_TEST(one_bad_line_or_the_wrong_role_changes_nothing),
        SITE_TEST(those_who_are_missing_or_disabled_are_suspended_but_never_the_importer),
        SITE_TEST(an_empty_wrong_or_truncated_file_suspends_nobody),
        SITE_TEST(the_portal_accepts_only_a_whole_import_of_good_rows),
        SITE_TEST(an_accepted_import_lets_a_revoke_by_and_outlives_a_crash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
