#include "demo/demo.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/program.h"
#include "base/shell.h"
#include "base/text.h"
#include "demo/fleet.h"
#include "demo/organisation.h"
#include "demo/process.h"
#include "demo/sandboxes.h"
#include "demo/seed.h"
#include "portal/portal.h"
#include "portal/server/server.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Writes cert.pem and key.pem in FOLDER/ROLE/ for each role but admin, whose files are there
 * already. */
static bool roles_write_identities(const struct portal *portal, const char *folder,
                                   struct error *err)
{
    for (enum staff_member member = 0; member <= STAFF_MANAGER; member++) {
        AUTO_KEY EVP_PKEY *key = key_generate();
        AUTO_WIPE char *key_pem = key_to_pem(key);
        AUTO_ISSUED struct issued cert = portal_certify_admin(portal, key, staff[member].id);
        AUTO_FREE char *own = path_join(folder, role_names[staff[member].role]);
        if (!folder_create(own, err) ||
            !file_write_in(own, "key.pem", key_pem, FILE_PRIVATE, err) ||
            !file_write_in(own, "cert.pem", cert.pem, FILE_PUBLIC, err))
            return false;
    }
    return true;
}

/* An sshd for an installed demo, on a system that has none. */

/* Where `make install` puts scripts/fetch-sshd.sh. In a checkout, `make demo` has run that. */
#define FETCHER "../libexec/sandbox-demo/fetch-sshd"
#define TIMEOUT (60 * SECOND)

/* The folder above this program's may be one, such as /tmp, where anyone can leave a script. */
static bool came_with_this_program(const char *path)
{
    struct stat script;
    struct stat self;
    return *path == '/' && stat(path, &script) == 0 && stat("/proc/self/exe", &self) == 0 &&
           script.st_uid == self.st_uid;
}

static void await_or_end(pid_t child)
{
    for (const int64_t began = clock_steady(); !spawn_has_ended(child); poll(NULL, 0, 20)) {
        if (stop_requested() || clock_steady() - began > TIMEOUT) {
            kill(-child, SIGTERM);
            spawn_end(child);
            return;
        }
    }
}

/* Has apt download one and unpacks it in the folder, saying so on standard error. The result is its
 * path, which the caller frees, or NULL if none was needed or none could be had. */
static char *sshd_fetch(const char *folder)
{
    AUTO_FREE char *fetcher = program_sibling(FETCHER);
    if (!came_with_this_program(fetcher))
        return NULL;
    AUTO_FREE char *unpacked = path_join(folder, "openssh");
    AUTO_FREE char *sshd = path_join(unpacked, "usr/sbin/sshd");
    await_or_end(spawn(NULL, "", ARGV(fetcher, unpacked)));
    return realpath(sshd, NULL);
}

/* The portal's certificate must name the host that it listens on, or its own fleet refuses it. */
static char *settings_for(const char *listen, struct error *err)
{
    struct endpoint endpoint;
    if (!endpoint_parse(listen, &endpoint, err) || !settings_check_hosts(endpoint.host, err))
        return NULL;
    if (text_equal(endpoint.host, "127.0.0.1") || text_equal(endpoint.host, "localhost"))
        return xstrdup("name = demo\n");
    return xasprintf("name = demo\nhosts = %s, localhost, 127.0.0.1\n", endpoint.host);
}

struct serving {
    const struct demo *demo;
    const char *url;
};

static void announce(const void *context, const struct error *no_sandboxes)
{
    const struct demo *demo = ((const struct serving *)context)->demo;
    const char *url = ((const struct serving *)context)->url;
    AUTO_ERROR struct error only_a_hint = {0};
    if (no_sandboxes) {
        file_write_in(demo->folder, "no-ssh", no_sandboxes->cause, FILE_PUBLIC, &only_a_hint);
        AUTO_FREE char *why = text_safe(no_sandboxes->cause);
        fprintf(stderr, "sandbox-demo: it runs without SSH sessions. An agent says: %s\n", why);
    }
    AUTO_FREE char *dir = shell_quote(demo->folder);
    AUTO_FREE char *portal = shell_quote(url);
    if (!demo->temporary)
        fprintf(stderr,
                "Serving a fictional organisation until interrupted. Open the console on it:\n\n"
                "  sandbox-admin --portal %s \\\n"
                "    --cert %s/admin/cert.pem --key %s/admin/key.pem --ca %s/admin/ca.pem\n\n"
                "Ask as one of its laptops, before and after you revoke it:\n\n"
                "  sandbox-connect --dir %s/laptops/maria-mbp ssh\n\n",
                portal, dir, dir, dir, dir);
    puts("ready");
    fflush(stdout);
}

/* False if it never served. */
static bool serve(const struct demo *demo, const struct portal *portal,
                  const struct organisation *organisation, int64_t last_seq, struct error *err)
{
    AUTO_FREE char *sshd = demo->fetches_sshd ? sshd_fetch(demo->folder) : NULL;
    struct server *server = server_start(portal, demo->listen, err);
    if (!server)
        return false;
    AUTO_FREE char *url = xstrdup(server_url(server));
    const struct serving serving = {demo, url};
    const struct sandbox_plan plan = {demo->folder, url,      sshd,    portal,
                                      organisation, announce, &serving};

    /* From here on the server takes the signals, but one may have come just before. */
    struct sandboxes *sandboxes =
        !stop_requested() && file_write_in(demo->folder, "admin/url", url, FILE_PUBLIC, err)
            ? sandboxes_start(&plan, err)
            : NULL;
    const bool served = sandboxes != NULL;
    if (served) {
        struct fleet *fleet = fleet_start(portal, url, organisation, last_seq);
        server_run(server);
        fleet_stop(fleet);
    }
    server_stop(server);
    sandboxes_stop(sandboxes);
    return served;
}

static bool seed_and_serve(const struct demo *demo, const char *settings, struct error *err)
{
    const int64_t now = clock_now();
    AUTO_PORTAL struct portal portal = {0};
    if (!portal_create_dated(demo->folder, FIRST_ADMIN, settings, now - HISTORY_SPAN, err) ||
        !portal_open(&portal, demo->folder, err))
        return false;
    AUTO_ORGANISATION struct organisation organisation = organisation_invent(
        (size_t)demo->devices, (size_t)(demo->people ? demo->people : demo->devices * 5 / 7), now,
        portal.settings.device_certificate_life);
    const bool show_progress = !demo->temporary && isatty(STDERR_FILENO);
    int64_t last_seq = 0;
    return seed_portal(&portal, &organisation, (size_t)demo->events, show_progress, &last_seq,
                       err) &&
           roles_write_identities(&portal, demo->folder, err) &&
           (demo->seed_only || serve(demo, &portal, &organisation, last_seq, err));
}

static int is_content(const struct dirent *entry)
{
    return !text_equal(entry->d_name, ".") && !text_equal(entry->d_name, "..");
}

/* Calls `visit`, if given, with the path of each entry. Their number, or -1 and errno. */
static int each_entry(const char *folder, void (*visit)(const char *path))
{
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_content, NULL);
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *path = path_join(folder, entries[i]->d_name);
        if (visit)
            visit(path);
        free(entries[i]);
    }
    free(entries);
    return count;
}

bool demo_run(const struct demo *demo, struct error *err)
{
    stop_on_signals();
    AUTO_FREE char *settings = settings_for(demo->listen, err);
    if (!settings || !folder_create(demo->folder, err))
        return false;
    const int entries = each_entry(demo->folder, NULL);
    if (entries < 0) {
        error_set(err, ERROR_FAILED, "cannot use %s: %s", demo->folder, strerror(errno));
        return advise(err, "Give --dir a folder that is empty or does not exist yet.");
    }
    if (demo->temporary && entries > 0) {
        error_set(err, ERROR_CONFLICT, "%s is not empty, and --temporary would remove it",
                  demo->folder);
        return advise(err, "Nothing was changed. Choose another --dir.");
    }
    if (demo->temporary)
        stop_on_end_of_input();

    /* Half a portal is of no use, and would stand in the way of the next try. */
    const bool was_ready = seed_and_serve(demo, settings, err);
    const bool is_ours = entries == 0 && err->code != ERROR_CONFLICT;
    if (is_ours && (demo->temporary || !was_ready))
        each_entry(demo->folder, folder_remove);
    if (is_ours && demo->temporary)
        rmdir(demo->folder);
    if (err->code == ERROR_CANCELLED)
        error_clear(err);
    return err->code == ERROR_NONE;
}
