#include "tests/support/admin.h"

struct admin_settings admin_settings(const struct caller *caller)
{
    struct site *site = caller->site;
    const bool known = caller->cert_path != NULL;
    return (struct admin_settings){{
        site_text(site, "SANDBOX_ADMIN_PORTAL=%s", caller->identity.portal),
        site_text(site, "SANDBOX_ADMIN_CA=%s", site->ca_path),
        site_text(site, "SANDBOX_ADMIN_CERT=%s", known ? caller->cert_path : ""),
        site_text(site, "SANDBOX_ADMIN_KEY=%s", known ? caller->key_path : ""),
    }};
}

struct process admin_start(const struct caller *caller, const char *const *argv)
{
    return process_start((struct launch){argv, .environment = admin_settings(caller).variables});
}

const char *admin_run(const struct caller *caller, int exit_code, const char *const *argv)
{
    AUTO_PROCESS struct process process = admin_start(caller, argv);
    if (process_wait(&process) != exit_code)
        fail_msg("%s exited with %d, not %d:\n%s%s", argv[1], process.exit_code, exit_code,
                 process.err, process.out);
    if (exit_code != EXIT_DONE)
        assert_string_equal(process.out, "");
    return site_text(caller->site, "%s", exit_code == EXIT_DONE ? process.out : process.err);
}

json_t *admin_parse(const struct caller *caller, const char *text)
{
    json_t *value = json_loads(text, 0, NULL);
    if (!value)
        fail_msg("this is not JSON:\n%s", text);
    return site_keep(caller->site, value);
}
