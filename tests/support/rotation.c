#include "tests/support/rotation.h"

#include "base/crypto/pki.h"
#include "tests/support/admin.h"
#include "tests/support/calls.h"
#include "tests/support/seed.h"
#include "tests/support/staff.h"

void rotation_reload(struct site *site)
{
    site->admin =
        site_caller(site, staff_read(site, site->admin->cert_path), site->admin->identity.key);
    site->stranger = site_caller(site, NULL, NULL);
}

static const char *take_step(struct site *site, const char *const *argv)
{
    const char *said = staff_run(site, admin_settings(site->admin).variables, EXIT_DONE, argv);
    rotation_reload(site);
    return said;
}

const char *rotation_start(struct site *site, const char *chain)
{
    return take_step(
        site, WORDS("sandbox-admin", "authorities", "rotate", chain ? "--chain" : NULL, chain));
}

const char *rotation_finish(struct site *site)
{
    return take_step(site, WORDS("sandbox-admin", "authorities", "retire", "--yes"));
}

const char *stragglers(struct site *site)
{
    return rows_column(
        site, json_object_get(call_get(site->admin, "/v1/stragglers?sort=name"), "rows"), "name");
}

size_t certificates_in(struct site *site, const char *path)
{
    AUTO_STRLIST struct strlist each = {0};
    cert_split_bundle(staff_read(site, path), &each);
    return each.count;
}

const char *enroll_into(struct site *site, const char *name)
{
    const char *folder = site_path(site, name);
    TOOL(site, "sandbox-connect", "--dir", folder, "enroll", "--portal", site->url, "--name", name,
         "--fingerprint", json_text(call_get(site->stranger, "/v1/authority"), "fingerprint"),
         "--invite", seed_invite(site, "maria@example.com"));
    return folder;
}
