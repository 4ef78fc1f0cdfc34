#include "portal/host.h"

#include "base/file.h"
#include "base/text.h"
#include "portal/ca/browser.h"
#include "portal/db/reserve.h"
#include "portal/db/snapshot.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    COLUMNS = 79
};

const struct option_spec host_dir = {"dir", .value = "DIR", .help = "the portal's folder"};

static char *account_name(void)
{
    const char *behind_sudo = getenv("SUDO_USER");
    const struct passwd *account = getpwuid(getuid());
    if (behind_sudo && *behind_sudo)
        return xasprintf("host:%.64s", behind_sudo);
    return account ? xasprintf("host:%s", account->pw_name) : xasprintf("host:%u", getuid());
}

bool host_look(struct host *host, const char *folder, struct error *err)
{
    AUTO_FREE char *store_path = path_join(folder, PORTAL_STORE_FILE);
    host->actor.name = host->name = account_name();
    AUTO_ERROR struct error fault = {0};
    snapshot_check_format(store_path, &host->is_older, &fault);
    /* Any other fault is left to whoever opens the store, and may know a way round it. */
    if (fault.code != ERROR_CONFLICT)
        return true;
    error_copy(err, &fault);
    return false;
}

bool host_open(struct host *host, const char *folder, struct error *err)
{
    return host_look(host, folder, err) && portal_open(&host->portal, folder, err);
}

bool host_check(struct host *host, const char *folder, struct error *err)
{
    AUTO(browser_cert_free) struct browser_cert browser = {0};
    return host_open(host, folder, err) &&
           browser_cert_open(&browser, &host->portal.settings, folder, err);
}

bool host_may_write(const struct host *host, struct error *err)
{
    if (!host->is_older)
        return true;
    error_set(err, ERROR_FAILED, "%s has an older format", host->portal.store_path);
    return advise(err, "First serve it with this sandbox-portal, which brings it up to date.");
}

bool host_open_store(struct host *host, struct error *err)
{
    if (!host_may_write(host, err) ||
        !(host->store = store_open(host->portal.store_path, STORE_WRITE, err)))
        return false;
    /* So that a command knows of a full disk, and leaves the reserve to revoking. */
    store_keep_reserve(host->store, host->portal.settings.disk_reserve_mb << 20);
    return true;
}

const struct authority *host_authority(const struct host *host)
{
    return &portal_keys(&host->portal)->serving;
}

const char *host_signers(const struct host *host)
{
    return portal_keys(&host->portal)->bundle;
}

void host_close(struct host *host)
{
    store_close(host->store);
    portal_close(&host->portal);
    free(host->name);
}

void host_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    AUTO_STRLIST struct strlist lines = {0};
    text_wrap(&lines, text, COLUMNS);
    for (size_t i = 0; i < lines.count; i++)
        puts(lines.items[i]);
}
