#include "tests/support/console.h"

#include <string.h>

struct laptops seed_laptops(struct site *site)
{
    struct laptops laptops;
    laptops.anna = seed_device(site, "anna@example.com", "anna-x1", "SERIAL-4");
    laptops.bob = seed_device(site, "bob@example.com", "bob-xps", "SERIAL-3");
    laptops.air = seed_device(site, "maria@example.com", "maria-air", "SERIAL-2");
    laptops.mbp = seed_device(site, "maria@example.com", "maria-mbp", "SERIAL-1");
    return laptops;
}

const char *laptops_that_are(struct site *site, const char *status)
{
    const char *filter = site_text(site, "status:%s", status);
    return rows_column(site, call_rows(site->admin, "devices", filter), "name");
}

struct terminal *console_open(struct seat seat)
{
    struct terminal *terminal = terminal_start(seat);
    terminal_wait_for(terminal, "● live");
    terminal_wait_for(terminal, "q quit");
    terminal_wait_gone(terminal, "Loading…");
    return terminal;
}

struct terminal *console_start(struct seat seat)
{
    struct terminal *terminal = console_open(seat);
    if (terminal_shows(terminal, "/ search") && terminal_shows(terminal, "2 Devices")) {
        console_press(terminal, "2", "/ filter");
        terminal_wait_for(terminal, " NAME ");
        terminal_wait_gone(terminal, "Loading…");
    }
    return terminal;
}

struct terminal *console_for(const struct caller *caller)
{
    return console_start((struct seat){.caller = caller});
}

void console_await_revoke(struct terminal *terminal, const char *what)
{
    AUTO_FREE char *outcome = xasprintf("Revoked %s", what);
    terminal_wait_for(terminal, outcome);
}

void console_confirm_revoke(struct terminal *terminal, const char *what)
{
    AUTO_FREE char *question = xasprintf("Revoke %s?", what);
    terminal_wait_for(terminal, question);
    const int digits = (int)strspn(what, "0123456789");
    AUTO_FREE char *answer = digits ? xasprintf("%.*s\r", digits, what) : xstrdup("yes\r");
    terminal_type(terminal, answer);
    console_await_revoke(terminal, what);
}

void console_catch_up(struct terminal *terminal)
{
    console_press(terminal, "?", "── Help");
    terminal_type(terminal, "?");
    terminal_wait_gone(terminal, "── Help");
}

void console_quit(struct terminal *terminal)
{
    terminal_type(terminal, CTRL_C);
    const int exit_code = terminal_wait_exit(terminal);
    assert_string_equal(terminal_errors(terminal), "");
    assert_int_equal(exit_code, EXIT_DONE);
    assert_true(terminal_is_restored(terminal));
}
