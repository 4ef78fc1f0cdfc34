#include "tests/support/pkcs11.h"

#include "base/file.h"
#include "tests/support/staff.h"

#define MODULE "/usr/lib/softhsm/libsofthsm2.so"

struct soft_token soft_token_new(const struct caller *caller)
{
    struct site *site = caller->site;
    AUTO_ERROR struct error err = {0};
    const char *folder = site_path(site, "tokens");
    assert_done(folder_create(folder, &err), &err);
    const char *config =
        staff_write(site, "softhsm2.conf", site_text(site, "directories.tokendir = %s\n", folder));

    /* The engine and its module are never unloaded, so what they hold at exit is no leak. */
    const struct soft_token token = {
        {site_text(site, "SOFTHSM2_CONF=%s", config), "PKCS11_MODULE_PATH=" MODULE,
         site_text(site, "ASAN_OPTIONS=detect_leaks=0:exitcode=%d", SANITIZER_EXIT_CODE)},
        staff_write(site, "pin", TOKEN_PIN "\n")};
    const char *const *const steps[] = {
        WORDS("softhsm2-util", "--init-token", "--free", "--label", "staff", "--pin", TOKEN_PIN,
              "--so-pin", "13579135"),
        WORDS("softhsm2-util", "--import", caller->key_path, "--token", "staff", "--label", "me",
              "--id", "01", "--pin", TOKEN_PIN),
        WORDS("pkcs11-tool", "--module", MODULE, "--token-label", "staff", "--pin", TOKEN_PIN,
              "--write-object", caller->cert_path, "--type", "cert", "--label", "me", "--id", "01"),
    };
    for (size_t i = 0; i < COUNT(steps); i++)
        staff_run(site, token.environment, EXIT_DONE, steps[i]);
    return token;
}
