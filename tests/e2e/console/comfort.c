/* The mouse, the clipboard, files, ASCII, UTC, and the warning before a certificate ends. */
#include "base/crypto/secret.h"
#include "base/file.h"
#include "base/text.h"
#include "tests/support/admin.h"
#include "tests/support/console.h"

#include <string.h>

static void click_on(struct terminal *console, struct site *site, const char *text)
{
    terminal_wait_for(console, text);
    int row = 0;
    while (!strstr(terminal_row(console, row), text))
        row++;
    const int column = terminal_column_of(console, text, text) + 1;
    terminal_type(console, site_text(site, ESC "[<0;%d;%dM" ESC "[<0;%d;%dm", column, row + 1,
                                     column, row + 1));
}

static void the_mouse_chooses_opens_scrolls_and_never_confirms(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_open((struct seat){.caller = site->admin});
    assert_contains(terminal_bytes(console), ESC "[?1006h");
    click_on(console, site, "2 Devices");
    click_on(console, site, "SERIAL-3");
    terminal_wait_for(console, "▸ bob-xps");
    click_on(console, site, "▸ bob-xps");
    terminal_wait_for(console, "Devices › bob-xps");
    click_on(console, site, "Owner");
    terminal_wait_for(console, "bob-xps › bob@example.com");
    click_on(console, site, "Devices ›");
    terminal_wait_for(console, "▸ bob-xps");
    console_press(console, ESC "[<64;5;5M", "▸ anna-x1");
    console_press(console, ESC "[<65;5;5M", "▸ maria-mbp");

    /* A terminal with the older encoding sends a click at column 50 as the letter R. */
    terminal_type(console, ESC "[M#R!");
    console_catch_up(console);
    assert_lacks(terminal_bytes(console), "Revoke maria-mbp?");
    click_on(console, site, "R revoke");
    click_on(console, site, "Enter confirm");
    console_press(console, CTRL_C, "Cancelled");
    console_press(console, "M", "The mouse selects text");
    console_quit(console);
    assert_string_equal(laptops_that_are(site, "revoked"), "");
}

static const char *saved(struct site *site, const char *name)
{
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *text = file_read(site_path(site, name), &err);
    assert_done(text, &err);
    return site_text(site, "%s", text);
}

static void the_filtered_view_and_a_timeline_are_saved_and_nothing_is_overwritten(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console =
        console_start((struct seat){site->admin, WORDS("--read-only"), .columns = 160});
    const char *to_csv = site_text(site, "e" CTRL_U "%s\r", site_path(site, "view.csv"));
    console_press(console, "/maria\rO", "NAME ▼");
    console_press(console, to_csv, "Saved 2 devices");
    const char *csv = saved(site, "view.csv");
    assert_true(text_starts_with(csv, "\xef\xbb\xbfid,name,"));
    assert_true(strstr(csv, "maria-mbp") < strstr(csv, "maria-air"));
    assert_lacks(csv, "bob");
    assert_int_equal(call_count(site->admin, "events", "type:export.made maria"), 1);
    console_press(console, to_csv, "exists");
    console_press(console, "es\r", "End the name with .csv or .jsonl");

    console_press(console, "/bob\rt", "Since when?");
    console_press(console, "90m\r", "── Timeline");
    console_press(console, site_text(site, "e" CTRL_U "%s\r", site_path(site, "t.md")), "t.md");
    terminal_wait_for(console, "Saved to");
    console_press(console, site_text(site, "e" CTRL_U "%s\r", site_path(site, "t.json")),
                  site_text(site, "Saved to %s", site_path(site, "t.json")));
    assert_contains(saved(site, "t.md"), "# Timeline of `bob-xps`");
    assert_string_equal(
        json_text(json_object_get(admin_parse(site->admin, saved(site, "t.json")), "device"),
                  "name"),
        "bob-xps");
    console_quit(console);
}

static void a_row_is_copied_through_the_terminal(void **state)
{
    struct site *site = *state;
    const struct laptops laptops = seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, "jc", "Sent to the clipboard");
    const char *sent = strstr(terminal_bytes(console), ESC "]52;c;") + strlen(ESC "]52;c;");
    AUTO_BUF struct buf text = {0};
    assert_true(base64_decode(site_text(site, "%.*s", (int)strcspn(sent, "\a"), sent), &text));
    assert_contains(buf_text(&text), laptops.bob->id);
    console_quit(console);
}

static void without_unicode_every_screen_is_ascii(void **state)
{
    struct site *site = *state;
    seed_device(site, "zoe@example.com", "Zoë’s 田", NULL);
    const struct admin_settings settings = admin_settings(site->admin);
    const char *const *variables = settings.variables;
    AUTO_TERMINAL struct terminal *console = terminal_start((struct seat){
        .environment = WORDS(variables[0], variables[1], variables[2], variables[3], "LANG=C")});
    terminal_wait_for(console, "* live");
    terminal_wait_for(console, ".............%");
    console_press(console, "2", "> Zoe's ??");
    console_press(console, "p", "+Person +Signed in");
    console_press(console, "R", "+-- Revoke Zoe's ??");
    console_press(console, CTRL_C "?", "-- Help");
    console_quit(console);
    for (const char *byte = terminal_bytes(console); *byte; byte++)
        assert_in_range((unsigned char)*byte, 1, 127);
}

static void times_are_local_or_utc(void **state)
{
    struct site *site = *state;
    const int64_t created = json_time(call_get(site->admin, "/v1/events/1"), "time");
    const char *utc = site_text(site, "%.8s", clock_rfc3339(created).text + strlen("2026-03-01T"));
    const char *local = site_text(
        site, "%.8s", clock_rfc3339(created + 5 * HOUR + 30 * MINUTE).text + strlen("2026-03-01T"));
    const struct admin_settings settings = admin_settings(site->admin);
    const char *const *environment =
        WORDS(settings.variables[0], settings.variables[1], settings.variables[2],
              settings.variables[3], "TZ=IST-5:30");
    AUTO_TERMINAL struct terminal *console =
        console_open((struct seat){.environment = environment});
    terminal_wait_for(console, site_text(site, "%s  portal.created", local));
    console_press(console, "T", site_text(site, "%s  portal.created", utc));
    terminal_wait_for(console, " UTC");
    console_press(console, "T", site_text(site, "%s  portal.created", local));
    console_quit(console);

    AUTO_PROCESS struct process listing = process_run((struct launch){
        WORDS("sandbox-admin", "audit", "list", "--utc"), .environment = environment});
    assert_contains(listing.out, utc);
}

static void the_header_warns_from_fourteen_days_before_the_certificate_ends(void **state)
{
    struct site *site = *state;
    for (int64_t days = 13; days <= 15; days += 2) {
        struct caller *admin =
            seed_redated(site->admin, clock_now() - DAY, clock_now() + days * DAY + HOUR);
        AUTO_TERMINAL struct terminal *console =
            console_open((struct seat){admin, WORDS("--read-only"), 80, .rows = 24});
        assert_int_equal(strstr(terminal_row(console, 0), "cert ends in 13d") != NULL, days == 13);
        assert_int_equal(strstr(terminal_row(console, 0), "cert ends") != NULL, days == 13);
        console_quit(console);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(the_mouse_chooses_opens_scrolls_and_never_confirms),
        SITE_TEST(the_filtered_view_and_a_timeline_are_saved_and_nothing_is_overwritten),
        SITE_TEST(a_row_is_copied_through_the_terminal),
        SITE_TEST(without_unicode_every_screen_is_ascii),
        SITE_TEST(times_are_local_or_utc),
        SITE_TEST(the_header_warns_from_fourteen_days_before_the_certificate_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
