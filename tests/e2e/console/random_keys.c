/* Keys that nobody would think of trying, in an order that is the same on every run. */
#include "tests/support/console.h"

#include <signal.h>
#include <stdlib.h>

enum {
    BURSTS = 150,
    KEYS_IN_A_BURST = 8
};

/* None of them spells yes, and none quits. */
static const char *const anywhere[] = {"j",
                                       "k",
                                       "g",
                                       "G",
                                       "o",
                                       "O",
                                       "s",
                                       "2",
                                       "3",
                                       "8",
                                       "1",
                                       "p",
                                       "t",
                                       "d",
                                       "S",
                                       "T",
                                       ESC "[<0;9;6M",
                                       ESC "[<0;9;3M",
                                       ESC "[<65;9;9M",
                                       " ",
                                       "*",
                                       "/",
                                       ":",
                                       "?",
                                       "R",
                                       "H",
                                       "U",
                                       "\r",
                                       "\r",
                                       "\t",
                                       ESC "x",
                                       ESC "x",
                                       UP,
                                       DOWN,
                                       PAGE_UP,
                                       PAGE_DOWN,
                                       BACKSPACE,
                                       CTRL_U,
                                       "p-",
                                       "ά田",
                                       "\"",
                                       "!",
                                       ESC "[200~a b" ESC "[201~"};
static const char *const at_the_prompt[] = {":",
                                            ":",
                                            ":",
                                            ESC "x:",
                                            ESC "x/",
                                            "\r:",
                                            "\t",
                                            "\t",
                                            UP,
                                            UP,
                                            DOWN,
                                            LEFT,
                                            BACKSPACE,
                                            CTRL_A,
                                            CTRL_E,
                                            CTRL_R,
                                            CTRL_R,
                                            CTRL_U,
                                            CTRL_W,
                                            "\004",
                                            "\013",
                                            "\024",
                                            "\031",
                                            "\037",
                                            ESC "b",
                                            ESC "f",
                                            ESC BACKSPACE,
                                            "devices show ",
                                            "dev",
                                            "p-0",
                                            "admins list",
                                            "ά田",
                                            "'",
                                            " ",
                                            ESC "[200~a b" ESC "[201~"};

static void survive(struct site *site, const char *const *keys, size_t count)
{
    seed_devices(site, "p", 40);
    unsigned short rng[3] = {1, 2, 3};
    AUTO_TERMINAL struct terminal *console =
        console_start((struct seat){site->admin, .columns = 80, .rows = 16});
    for (int i = 0; i < BURSTS; i++) {
        AUTO_BUF struct buf burst = {0};
        for (int key = 0; key < KEYS_IN_A_BURST; key++)
            buf_add(&burst, keys[(size_t)nrand48(rng) % count]);
        terminal_type(console, buf_text(&burst));

        /* The redrawing paces the bursts. */
        terminal_resize(console, 80 + (i + 1) % 2, 8 + (int)(nrand48(rng) % 16));
    }
    terminal_signal(console, SIGTERM);
    assert_int_equal(terminal_wait_exit(console), EXIT_DONE);
    assert_true(terminal_is_restored(console));
    assert_int_equal(call_count(site->admin, "devices", "!status:active"), 0);
}

static void random_keys_break_nothing_and_change_no_laptop(void **state)
{
    struct site *site = *state;
    survive(site, anywhere, COUNT(anywhere));
}

static void neither_does_random_editing_at_the_prompt(void **state)
{
    struct site *site = *state;
    survive(site, at_the_prompt, COUNT(at_the_prompt));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(random_keys_break_nothing_and_change_no_laptop),
        SITE_TEST(neither_does_random_editing_at_the_prompt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
