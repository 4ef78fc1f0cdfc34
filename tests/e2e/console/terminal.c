/* The console as a guest on a terminal: anyone's text, any size, and every way out. */
#include "tests/support/console.h"

#include <signal.h>

/* As bytes, because the linter objects to it in a string. */
static const char right_to_left[] = {'\xe2', '\x80', '\xae', '\0'};

static void assert_harmless(const struct terminal *console)
{
    static const char *const tricks[] = {ESC "]0;",     "\a",       ESC "[5m",
                                         right_to_left, "\xc2\x9b", "\xff"};
    for (size_t i = 0; i < COUNT(tricks); i++)
        assert_lacks(terminal_bytes(console), tricks[i]);
}

static void hostile_names_stay_harmless_text_everywhere(void **state)
{
    struct site *site = *state;
    static const char *const names[][2] = {
        {"a" ESC "]0;x\a" ESC "[5m", "a\\x1b]0;x\\x07\\x1b[5m"},
        {"b\u202egpj\u202c\xc2\x9b", "b\\u202egpj"},
        {"c%s%n%s", "c%s%n%s"},
        {"d\xff\xc3", "d\xef\xbf\xbd\xef\xbf\xbd"},
    };
    for (size_t i = 0; i < COUNT(names); i++)
        seed_device(site, "eve@example.com", names[i][0], names[i][0]);
    AUTO_TERMINAL struct terminal *console =
        console_start((struct seat){site->admin, .columns = 200, .rows = 45});
    for (size_t i = 0; i < COUNT(names); i++) {
        terminal_wait_for(console, site_text(site, "▸ %s", names[i][1]));
        console_press(console, "\r", site_text(site, "Devices › %s", names[i][1]));
        console_press(console, "R", site_text(site, "Revoke %s", names[i][1]));
        terminal_type(console, "yes\r");
        console_await_revoke(console, names[i][1]);
        terminal_type(console, "2j");
    }
    console_press(console, "8", "following");
    console_press(console, ":devices show \t", "c%s%n%s  ");
    console_press(console, CTRL_C "2/%s\xff%n", "1 of 4");
    console_press(console, "\r", "q quit");
    console_quit(console);
    assert_harmless(console);
}

static void wide_and_combining_characters_keep_the_columns_aligned(void **state)
{
    struct site *site = *state;
    static const char *const names[] = {"plain",
                                        "田中のノート",
                                        "e\u0301le\u0300ve",
                                        "Παπαδοπούλου",
                                        "💻-mine",
                                        "とても長い名前のノートパソコンです、本当に",
                                        "xとても長い名前のノートパソコンです、本当に"};
    for (size_t i = 0; i < COUNT(names); i++)
        seed_device(site, "wide@example.com", names[i], site_text(site, "SN-%zu", i));
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    terminal_wait_for(console, "e\u0301le\u0300ve");
    terminal_wait_for(console, "田中のノート");
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *serial = site_text(site, "SN-%zu", i);
        terminal_wait_for(console, serial);
        WATCH_UNTIL(console, terminal_column_of(console, serial, "wide@") ==
                                 terminal_column_of(console, "OWNER", "OWNER"));
        WATCH_UNTIL(console, terminal_column_of(console, serial, "active") ==
                                 terminal_column_of(console, "OWNER", "STATUS"));
    }
    console_quit(console);
}

static void every_mode_survives_a_resize_to_one_cell_and_back(void **state)
{
    struct site *site = *state;
    static const struct {
        const char *enter;
        const char *shows;
        const char *leave;
    } modes[] = {
        {"j", "▸ bob-xps", ""},
        {"/bob", "/bob", "\r"},
        {":devices sh", ":devices sh", CTRL_C},
        {"Rye", "Revoke bob-xps?", CTRL_C},
        {"\r", "Devices › bob-xps", "q"},
        {"?", "── Help", "q"},
        {"8", "following", ""},
        {"k", "▸", ""},
    };
    static const int sizes[][2] = {{1, 1}, {2, 40}, {200, 2}, {9, 5}, {30, 9}, {100, 30}};
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    for (size_t i = 0; i < COUNT(modes); i++) {
        console_press(console, modes[i].enter, modes[i].shows);
        for (size_t size = 0; size < COUNT(sizes); size++)
            terminal_resize(console, sizes[size][0], sizes[size][1]);
        terminal_wait_for(console, modes[i].shows);
        terminal_wait_for(console, "● live");
        terminal_type(console, modes[i].leave);
    }
    console_quit(console);
}

static void a_list_fills_the_screen_again_after_being_tiny(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, "G", "▸ maria-mbp");
    terminal_resize(console, 1, 1);
    terminal_resize(console, 80, 24);
    terminal_wait_for(console, "   anna-x1");
    terminal_wait_for(console, "▸ maria-mbp");
    console_quit(console);
}

static void ctrl_z_gives_the_terminal_back_and_the_dialog_is_still_there_afterwards(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, "R", "Revoke anna-x1?");
    for (int round = 0; round < 2; round++) {
        if (round == 0)
            terminal_type(console, CTRL_Z);
        else
            terminal_signal(console, SIGTSTP);
        WATCH_UNTIL(console, terminal_is_stopped(console) && terminal_is_restored(console));
        terminal_signal(console, SIGCONT);
        terminal_wait_for(console, "Revoke anna-x1?");
        WATCH_UNTIL(console, !terminal_is_stopped(console) && !terminal_is_restored(console));
    }
    console_confirm_revoke(console, "anna-x1");
    console_quit(console);
}

static void q_and_signals_restore_the_terminal_from_any_mode(void **state)
{
    struct site *site = *state;
    static const struct {
        const char *keys;
        const char *shows;
        int signal;
    } ways[] = {{"R", "Revoke anna-x1?", SIGTERM},
                {":whoa", ":whoa", SIGINT},
                {"/bob", "1 of 4", SIGHUP},
                {"q", "", 0}};
    seed_laptops(site);
    for (size_t i = 0; i < COUNT(ways); i++) {
        AUTO_TERMINAL struct terminal *console = console_for(site->admin);
        console_press(console, ways[i].keys, ways[i].shows);
        terminal_signal(console, ways[i].signal);
        assert_int_equal(terminal_wait_exit(console), EXIT_DONE);
        assert_true(terminal_is_restored(console));
    }
    assert_string_equal(laptops_that_are(site, "revoked"), "");
}

static void a_closed_terminal_ends_the_console_and_confirms_nothing(void **state)
{
    struct site *site = *state;
    seed_laptops(site);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    console_press(console, "Ryes", "Revoke anna-x1?");
    terminal_hang_up(console);
    assert_int_equal(terminal_wait_exit(console), EXIT_DONE);
    assert_string_equal(laptops_that_are(site, "revoked"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(hostile_names_stay_harmless_text_everywhere),
        SITE_TEST(wide_and_combining_characters_keep_the_columns_aligned),
        SITE_TEST(every_mode_survives_a_resize_to_one_cell_and_back),
        SITE_TEST(a_list_fills_the_screen_again_after_being_tiny),
        SITE_TEST(ctrl_z_gives_the_terminal_back_and_the_dialog_is_still_there_afterwards),
        SITE_TEST(q_and_signals_restore_the_terminal_from_any_mode),
        SITE_TEST(a_closed_terminal_ends_the_console_and_confirms_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
