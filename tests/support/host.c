#include "tests/support/host.h"

#include "base/file.h"
#include "tests/support/admin.h"

#include <stdio.h>
#include <string.h>

const char *host_run(struct site *site, int exit_code, const char *const *argv)
{
    AUTO_FREE char *said = xstrdup(staff_run(site, NULL, exit_code, argv));
    for (char *end = strchr(said, '\n'); end; end = strchr(end, '\n'))
        *end = ' ';
    return site_text(site, "%s", said);
}

const char *host_backup(struct site *site, const char *name)
{
    HOST(site, EXIT_DONE, "backup", "--file", site_path(site, name));
    return site_path(site, name);
}

const char *host_export(struct site *site, const char *name, const char *filter)
{
    ADMIN(site->admin, "audit", "export", "--file", site_path(site, name), filter);
    return site_path(site, name);
}

const char *host_recovery_key(struct site *site)
{
    const char *path = site_path(site, "recovery-key.pem");
    if (!file_exists(path))
        assert_int_equal(rename(site_path(site, "portal/admin/recovery-key.pem"), path), 0);
    return path;
}

void host_prove_recovery_key(struct site *site)
{
    ADMIN(site->admin, "recovery-key", "prove", host_recovery_key(site));
}

const char *host_decrypt(struct site *site, const char *backup, const char *name)
{
    TOOL(site, "sandbox-portal", "decrypt-backup", "--file", backup, "--recovery-key",
         host_recovery_key(site), "--output", site_path(site, name));
    return site_path(site, name);
}

void host_restore(struct site *site, const char *backup)
{
    const char *key = host_recovery_key(site);
    site_kill(site);
    folder_remove(site->portal_folder);
    HOST(site, EXIT_DONE, "restore", "--file", backup, "--recovery-key", key);
    site_start(site);
}

const char *host_checksums(struct site *site, const char *folder)
{
    return TOOL(site, "sh", "-c",
                "cd \"$0\" && find . -type f ! -name '*-shm' -exec cksum {} + | sort", folder);
}
