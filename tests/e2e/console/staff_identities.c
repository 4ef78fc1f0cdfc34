/* Certificates and keys in each form that people hold them. */
#include "tests/support/console.h"
#include "tests/support/pkcs11.h"
#include "tests/support/seed.h"
#include "tests/support/staff.h"

#define PASSPHRASE "correct horse βήτα"

static const char *encrypted_key(struct site *site, const char *how)
{
    const char *path = site_path(site, "locked.pem");
    TOOL(site, "openssl", "pkey", "-in", site->admin->key_path, "-aes256", "-passout",
         site_text(site, "pass:%s", PASSPHRASE), "-out", path, how);
    return path;
}

static void pem_is_read_in_any_order_and_as_windows_saves_it(void **state)
{
    struct site *site = *state;
    const struct identity *own = &site->admin->identity;
    const char *texts[] = {
        site_text(site, "%s%s", own->key, own->cert),
        site_text(site, "Bag Attributes\n%s%s%s", own->authorities, own->cert, own->key),
        site_text(site, "\xef\xbb\xbf%s%s", own->cert, own->key),
    };
    for (size_t i = 0; i < COUNT(texts); i++) {
        const char *path = staff_write(site, "both.pem", texts[i]);
        if (i == COUNT(texts) - 1)
            TOOL(site, "sed", "-i", "s/$/\r/", path);
        assert_contains(SAYS(site, 0, AT(site), "--cert", path, "whoami"), SITE_ADMIN);
    }
    const char *der = site_path(site, "cert.cer");
    TOOL(site, "openssl", "x509", "-in", site->admin->cert_path, "-outform", "DER", "-out", der);
    assert_contains(
        SAYS(site, 0, AT(site), "--cert", der, "--key", site->admin->key_path, "whoami"),
        SITE_ADMIN);
}

static void a_script_gives_the_passphrase_in_a_file(void **state)
{
    struct site *site = *state;
    const char *right = staff_write(site, "right", "\xef\xbb\xbf" PASSPHRASE "\r\n");
    const char *wrong = staff_write(site, "wrong", "guess\n");
    const char *const forms[] = {NULL, "-traditional"};
    for (size_t i = 0; i < COUNT(forms); i++)
        assert_contains(ADMIN(site->admin, "--key", encrypted_key(site, forms[i]),
                              "--passphrase-file", right, "whoami"),
                        SITE_ADMIN);
    const char *key = encrypted_key(site, NULL);
    assert_contains(
        ADMIN_EXITS(EXIT_REFUSED, site->admin, "--key", key, "--passphrase-file", wrong, "whoami"),
        "the passphrase does not open");
    assert_contains(ADMIN_EXITS(EXIT_REFUSED, site->admin, "--key", key, "whoami"),
                    "--passphrase-file FILE");
    assert_contains(
        ADMIN(site->admin, "admins", "request", "--key", key, "--passphrase-file", right),
        "BEGIN CERTIFICATE REQUEST");
}

static void a_person_is_asked_unseen_and_may_try_again(void **state)
{
    struct site *site = *state;
    AUTO_TERMINAL struct terminal *console = terminal_start(
        (struct seat){site->admin, WORDS("--key", encrypted_key(site, NULL)), .columns = 200});
    terminal_wait_for(console, "Enter the passphrase for");
    console_press(console, "guess\r", "(that was wrong)");
    console_press(console, "oops" CTRL_U PASSPHRASE "ω" BACKSPACE "\r", "live");
    assert_lacks(terminal_bytes(console), "horse");
    console_quit(console);
}

static void giving_up_at_the_prompt_leaves_the_terminal_as_it_was(void **state)
{
    struct site *site = *state;
    AUTO_TERMINAL struct terminal *shell = terminal_start((struct seat){
        site->admin, .arguments = WORDS("--key", encrypted_key(site, NULL), "whoami")});
    terminal_wait_for(shell, "Enter the passphrase for");
    terminal_type(shell, CTRL_C);
    assert_int_equal(terminal_wait_exit(shell), EXIT_FAILED);
    assert_true(terminal_is_restored(shell));
}

static void pkcs12_opens_new_or_old_with_a_passphrase_or_none(void **state)
{
    struct site *site = *state;
    const char *right = staff_write(site, "right", PASSPHRASE);
    const char *const forms[] = {NULL, "-legacy"};
    for (size_t i = 0; i < COUNT(forms); i++) {
        const char *path = staff_pkcs12(site->admin, PASSPHRASE, forms[i]);
        assert_contains(
            SAYS(site, 0, AT(site), "--cert", path, "--passphrase-file", right, "whoami"),
            SITE_ADMIN);
        assert_contains(SAYS(site, EXIT_REFUSED, AT(site), "--cert", path, "--passphrase-file",
                             site->ca_path, "whoami"),
                        "the passphrase does not open");
        assert_contains(
            SAYS(site, 0, AT(site), "--cert", staff_pkcs12(site->admin, "", forms[i]), "whoami"),
            SITE_ADMIN);
    }
}

static void a_token_signs_and_its_faults_are_told_apart(void **state)
{
    struct site *site = *state;
    const struct soft_token token = soft_token_new(site->admin);
    const char *const *with = token.environment;
    assert_contains(SAYS_IN(site, with, 0, AT(site), "--cert", TOKEN_URI, "--passphrase-file",
                            token.pin_file, "whoami"),
                    SITE_ADMIN);
    assert_contains(SAYS_IN(site, with, EXIT_REFUSED, AT(site), "--cert", TOKEN_URI,
                            "--passphrase-file", staff_write(site, "wrong", "111111"), "whoami"),
                    "the token refused the PIN");
    assert_contains(SAYS_IN(site, with, EXIT_REFUSED, AT(site), "--cert", TOKEN_URI,
                            "--passphrase-file", staff_write(site, "short", "11"), "whoami"),
                    "too short");
    assert_contains(SAYS_IN(site, with, EXIT_REFUSED, AT(site), "--cert", TOKEN_URI, "whoami"),
                    "no terminal to ask for the token's PIN");
    assert_contains(
        SAYS_IN(site, with, EXIT_REFUSED, AT(site), "--cert", "pkcs11:token=other", "whoami"),
        "no token has the key");
    const char *leaky = site_text(site, "%s?pin-value=%s", TOKEN_URI, TOKEN_PIN);
    assert_lacks(SAYS_IN(site, with, EXIT_USAGE, AT(site), "--cert", leaky, "whoami"), TOKEN_PIN);
}

static void a_key_on_a_token_asks_for_a_certificate_and_opens_the_console(void **state)
{
    struct site *site = *state;
    const struct soft_token token = soft_token_new(site->admin);
    const char *csr = site_path(site, "request.pem");
    SAYS_IN(site, token.environment, 0, "admins", "request", "--key", TOKEN_URI, "--csr", csr,
            "--passphrase-file", token.pin_file);
    const char *cert = staff_write(
        site, "kim.pem",
        ADMIN(site->admin, "admins", "add", "kim@example.com", "--role", "security", "--csr", csr));
    seed_device(site, "maria@example.com", "maria-mbp", NULL);

    AUTO_TERMINAL struct terminal *console = terminal_start((struct seat){
        .arguments = WORDS(AT(site), "--cert", cert, "--key", TOKEN_URI, "--screen", "devices"),
        .environment = token.environment});
    terminal_wait_for(console, "Enter the token's PIN");
    console_press(console, TOKEN_PIN "\r", "maria-mbp");
    terminal_wait_for(console, "● live");

    /* Every connection is then a new one, and none asks again. */
    site_stop(site);
    site_start(site);
    seed_device(site, "maria@example.com", "maria-air", NULL);
    terminal_wait_for(console, "maria-air");
    console_quit(console);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(pem_is_read_in_any_order_and_as_windows_saves_it),
        SITE_TEST(a_script_gives_the_passphrase_in_a_file),
        SITE_TEST(a_person_is_asked_unseen_and_may_try_again),
        SITE_TEST(giving_up_at_the_prompt_leaves_the_terminal_as_it_was),
        SITE_TEST(pkcs12_opens_new_or_old_with_a_passphrase_or_none),
        SITE_TEST(a_token_signs_and_its_faults_are_told_apart),
        SITE_TEST(a_key_on_a_token_asks_for_a_certificate_and_opens_the_console),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
