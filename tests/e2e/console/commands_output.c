/* What commands print, for people and for scripts. */
#include "api/model/resource.h"
#include "tests/support/admin.h"
#include "tests/support/console.h"

#include <signal.h>
#include <string.h>

/* As bytes, because the linter objects to it in a string. */
static const char right_to_left[] = {'\xe2', '\x80', '\xae', '\0'};

static size_t count_lines(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

/* A %s in the line becomes the format's name, so that each run can add a different person. */
static const char *run_as(struct site *site, const char *line, const char *format)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words,
                  site_text(site, "sandbox-admin %s -o %s", site_text(site, line, format), format),
                  " ");
    return admin_run(site->admin, EXIT_DONE, (const char *const *)words.items);
}

static void every_command_prints_a_table_json_and_csv(void **state)
{
    struct site *site = *state;
    static const struct {
        const char *line;
        const char *field;
        const char *value;
        bool is_list;
    } commands[] = {
        {"whoami", "email", SITE_ADMIN, false},
        {"devices list anna", "serial", "SERIAL-4", true},
        {"devices show bob-xps", "user", "bob@example.com", false},
        {"devices hold bob-xps --yes", "name", "bob-xps", true},
        {"devices release bob-xps", "name", "bob-xps", true},
        {"devices revoke maria-air --yes", "name", "maria-air", true},
        {"users list anna", "email", "anna@example.com", true},
        {"users show bob@example.com", "email", "bob@example.com", false},
        {"users add %s@example.org --team sales", "email", "@example.org", false},
        {"users invite anna@example.com", "command", "sandbox-connect enroll", false},
        {"admins list", "email", SITE_ADMIN, true},
        {"audit list type:device.held", "actor", SITE_ADMIN, true},
    };
    seed_laptops(site);
    for (size_t i = 0; i < COUNT(commands); i++) {
        assert_contains(run_as(site, commands[i].line, "table"), commands[i].value);

        const json_t *json = admin_parse(site->admin, run_as(site, commands[i].line, "json"));
        assert_int_equal(json_array_size(json), commands[i].is_list);
        const json_t *row = commands[i].is_list ? json_array_get(json, 0) : json;
        assert_contains(json_text(row, commands[i].field), commands[i].value);

        AUTO_STRLIST struct strlist csv = {0};
        strlist_split(&csv, run_as(site, commands[i].line, "csv"), "\n");
        assert_int_equal(csv.count, 2);
        assert_contains(csv.items[0], commands[i].field);
        assert_contains(csv.items[1], commands[i].value);
    }
    assert_string_equal(ADMIN(site->admin, "devices", "list", "nobody", "-o", "json"), "[]\n");
}

static void hostile_names_are_harmless_in_every_format(void **state)
{
    struct site *site = *state;
    static const char *const formats[] = {"table", "json", "csv"};
    static const char *const tricks[] = {ESC, "\a", "\r", right_to_left, "\xc2\x9b", "\xff"};
    AUTO_BUF struct buf name = {0};
    for (size_t i = 0; i < COUNT(tricks); i++)
        buf_printf(&name, "%%s%%n%s", tricks[i]);
    seed_device(site, "eve@example.com", buf_text(&name), "EVE");
    static const char *const lines[] = {"devices list", "devices show EVE",
                                        "devices hold EVE --yes", "audit list"};
    for (size_t i = 0; i < COUNT(lines) * COUNT(formats); i++) {
        const char *printed = run_as(site, lines[i / COUNT(formats)], formats[i % COUNT(formats)]);
        assert_contains(printed, "%s%n");
        for (size_t trick = 0; trick < COUNT(tricks); trick++)
            assert_lacks(printed, tricks[trick]);
    }
    assert_contains(json_text(ADMIN_JSON(site->admin, "devices", "show", "EVE"), "name"),
                    "%s%n" ESC);
}

static void a_csv_cell_cannot_become_a_formula(void **state)
{
    struct site *site = *state;
    static const char *const formulas[] = {"=1+1", "+SUM(A1)", "-2+3", "@cmd"};
    for (size_t i = 0; i < COUNT(formulas); i++)
        seed_device(site, "eve@example.com", formulas[i], NULL);
    const char *csv = ADMIN(site->admin, "devices", "list", "-o", "csv");
    for (size_t i = 0; i < COUNT(formulas); i++) {
        assert_contains(csv, site_text(site, "'%s", formulas[i]));
        assert_lacks(csv, site_text(site, ",%s", formulas[i]));
    }
}

static void a_list_longer_than_a_page_is_printed_whole(void **state)
{
    struct site *site = *state;
    const int count = PAGE_MAX_ROWS + 5;
    seed_events(site, "p", count);
    const json_t *events = ADMIN_JSON(site->admin, "audit", "list");
    assert_int_equal(json_array_size(events), call_count(site->admin, "events", ""));
    for (size_t i = 0; i < json_array_size(events); i++)
        assert_int_equal(json_number(json_array_get(events, i), "seq"), i + 1);
    assert_int_equal(count_lines(ADMIN(site->admin, "users", "list", "p-")), 1 + count);
    assert_int_equal(count_lines(ADMIN(site->admin, "users", "list", "p-", "-o", "csv")),
                     1 + count);
    assert_int_equal(json_array_size(ADMIN_JSON(site->admin, "users", "list", "--limit", "1002")),
                     1002);
}

static void an_exact_filter_leaves_out_longer_values(void **state)
{
    struct site *site = *state;
    seed_device(site, "ann@example.com", "mbp", NULL);
    seed_device(site, "joann@example.com", "mbp-2", NULL);
    const json_t *loose = ADMIN_JSON(site->admin, "devices", "list", "name:mbp", "--sort=-name");
    const json_t *exact = ADMIN_JSON(site->admin, "devices", "list", "owner:=ann@example.com");
    assert_string_equal(rows_column(site, loose, "name"), "mbp-2 mbp");
    assert_string_equal(rows_column(site, exact, "name"), "mbp");
}

static void a_tail_goes_on_across_a_restart_with_no_gap_and_no_repeat(void **state)
{
    struct site *site = *state;
    AUTO_PROCESS struct process tail = admin_start(
        site->admin, WORDS("sandbox-admin", "audit", "tail", "--after", "0", "-o", "json"));
    seed_events(site, "before", 3);
    process_wait_for(&tail, "before-002");
    site_kill(site);
    process_wait_for(&tail, "reconnecting");
    process_signal(&tail, SIGSTOP);
    site_start(site);
    seed_events(site, "missed", 3);
    process_signal(&tail, SIGCONT);
    seed_events(site, "after", 1);
    process_wait_for(&tail, "after-000");
    WAIT_UNTIL(process_has_ended(&tail) || tail.out[strlen(tail.out) - 1] == '\n');

    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, tail.out, "\n");
    assert_int_equal(lines.count, call_count(site->admin, "events", ""));
    for (size_t i = 0; i < lines.count; i++)
        assert_int_equal(json_number(admin_parse(site->admin, lines.items[i]), "seq"), i + 1);
}

static void a_tail_starts_from_now_and_takes_a_filter(void **state)
{
    struct site *site = *state;
    seed_events(site, "wanted-old", 1);
    AUTO_PROCESS struct process tail =
        admin_start(site->admin, WORDS("sandbox-admin", "audit", "tail", "wanted", "-o", "csv"));
    process_wait_for(&tail, "following the audit log");
    seed_events(site, "noise", 1);
    seed_events(site, "wanted-new", 1);
    process_wait_for(&tail, "wanted-new");
    assert_contains(tail.out, "seq,time,type,");
    assert_lacks(tail.out, "wanted-old");
    assert_lacks(tail.out, "noise");
}

static void a_tail_ends_quietly_when_its_reader_does(void **state)
{
    struct site *site = *state;
    AUTO_FREE char *program = process_path("sandbox-admin");
    AUTO_PROCESS struct process pipeline = admin_start(
        site->admin,
        WORDS("sh", "-c", "(\"$0\" audit tail --after 0; echo \"exit $?\" >&2) | head -n 1",
              program));
    process_wait_for(&pipeline, "SEQ");
    process_wait(&pipeline);
    assert_string_equal(pipeline.err, "sandbox-admin: following the audit log\nexit 0\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(every_command_prints_a_table_json_and_csv),
        SITE_TEST(hostile_names_are_harmless_in_every_format),
        SITE_TEST(a_csv_cell_cannot_become_a_formula),
        SITE_TEST(a_list_longer_than_a_page_is_printed_whole),
        SITE_TEST(an_exact_filter_leaves_out_longer_values),
        SITE_TEST(a_tail_goes_on_across_a_restart_with_no_gap_and_no_repeat),
        SITE_TEST(a_tail_starts_from_now_and_takes_a_filter),
        SITE_TEST(a_tail_ends_quietly_when_its_reader_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
