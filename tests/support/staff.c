#include "tests/support/staff.h"

#include "base/crypto/pki.h"
#include "base/file.h"
#include "tests/support/seed.h"

const char *staff_run(struct site *site, const char *const *environment, int exit_code,
                      const char *const *argv)
{
    AUTO_PROCESS struct process process =
        process_run((struct launch){argv, .environment = environment});
    const char *said = site_text(site, "%s%s", process.out, process.err);
    if (process.exit_code != exit_code)
        fail_msg("%s %s exited with %d, not %d:\n%s", argv[0], argv[1], process.exit_code,
                 exit_code, said);
    return said;
}

const char *staff_read(struct site *site, const char *path)
{
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *text = file_read(path, &err);
    assert_done(text, &err);
    return site_text(site, "%s", text);
}

const char *staff_write(struct site *site, const char *name, const char *text)
{
    AUTO_ERROR struct error err = {0};
    assert_done(file_write_in(site->folder, name, text, FILE_PRIVATE, &err), &err);
    return site_path(site, name);
}

const char *staff_pkcs12(const struct caller *caller, const char *passphrase, const char *more)
{
    struct site *site = caller->site;
    const char *path = site_text(site, "%s.p12", caller->cert_path);
    TOOL(site, "openssl", "pkcs12", "-export", "-in", caller->cert_path, "-inkey", caller->key_path,
         "-out", path, "-passout", site_text(site, "pass:%s", passphrase), more);
    return path;
}

struct caller *staff_aged(struct site *site, int days)
{
    return seed_redated(site->admin, clock_now() - days * DAY, clock_now() + (90 - days) * DAY);
}

int64_t staff_days_left(struct site *site, const char *path)
{
    AUTO_CERT X509 *cert = cert_from_pem(staff_read(site, path));
    return (cert_not_after(cert) - clock_now() + DAY / 2) / DAY;
}
