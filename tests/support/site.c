#include "tests/support/site.h"

#include "base/crypto/pki.h"
#include "base/crypto/secret.h"
#include "base/file.h"
#include "tests/support/net/socket.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

json_t *site_keep(struct site *site, json_t *value)
{
    json_array_append_new(site->kept, value);
    return value;
}

const char *site_text(struct site *site, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return json_string_value(site_keep(site, json_string_nocheck(text)));
}

const char *site_path(struct site *site, const char *name)
{
    return site_text(site, "%s/%s", site->folder, name);
}

static const char *read_text(struct site *site, const char *path)
{
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *text = file_read(path, &err);
    assert_done(text, &err);
    return site_text(site, "%s", text);
}

static const char *write_pem(struct site *site, const char *pem)
{
    AUTO_ERROR struct error err = {0};
    const char *path = site_text(site, "%s/%zu.pem", site->folder, json_array_size(site->kept));
    assert_done(file_write(path, pem, FILE_PRIVATE, &err), &err);
    return path;
}

static struct caller *add_caller(struct site *site, const char *url, const char *cert,
                                 const char *key)
{
    struct caller *caller = xcalloc(1, sizeof *caller);
    *caller = (struct caller){.site = site, .next = site->callers};
    site->callers = caller;
    string_set(&caller->identity.portal, url);
    string_set(&caller->identity.authorities, read_text(site, site->ca_path));
    string_set(&caller->identity.cert, cert);
    string_set(&caller->identity.key, key);
    caller->api = api_new(site->loop, &caller->identity);
    if (cert) {
        AUTO_CERT X509 *parsed = cert_from_pem(cert);
        AUTO_FREE char *id = cert_subject_part(parsed, NID_commonName);
        caller->id = site_text(site, "%s", id);
        caller->cert_path = write_pem(site, cert);
        caller->key_path = write_pem(site, key);
    }
    return caller;
}

struct caller *site_caller(struct site *site, const char *cert, const char *key)
{
    return add_caller(site, site->url, cert, key);
}

struct caller *site_caller_via(const struct caller *caller, const char *url)
{
    return add_caller(caller->site, url, caller->identity.cert, caller->identity.key);
}

void site_start(struct site *site)
{
    const char *listen = site_text(site, "127.0.0.1:%u", (unsigned)site->port);
    process_free(&site->portal);
    site->portal = process_start((struct launch){
        .argv = WORDS("sandbox-portal", "serve", "--dir", site->portal_folder, "--listen", listen),
        .environment = site->environment});
    process_wait_for(&site->portal, site_text(site, "listening on %s\"", site->url));
}

void site_stop(struct site *site)
{
    process_signal(&site->portal, SIGCONT);
    process_signal(&site->portal, SIGTERM);
    if (process_wait(&site->portal) != 0)
        fail_msg("the portal exited with %d:\n%s", site->portal.exit_code, site->portal.err);
}

void site_kill(struct site *site)
{
    process_signal(&site->portal, SIGKILL);
    assert_int_equal(process_wait(&site->portal), 128 + SIGKILL);
}

void site_pause(struct site *site)
{
    siginfo_t stopped;
    process_signal(&site->portal, SIGSTOP);
    assert_int_equal(waitid(P_PID, (id_t)site->portal.pid, &stopped, WSTOPPED | WEXITED | WNOWAIT),
                     0);
}

void site_resume(struct site *site)
{
    process_signal(&site->portal, SIGCONT);
}

static void create_portal(struct site *site, const char *settings, const char *const *seeding)
{
    AUTO_ERROR struct error err = {0};
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words,
                  seeding ? "sandbox-demo --seed-only --dir"
                          : "sandbox-portal init --admin " SITE_ADMIN " --dir",
                  " ");
    strlist_add(&words, site->portal_folder);
    for (; seeding && *seeding; seeding++)
        strlist_add(&words, *seeding);
    AUTO_PROCESS struct process init =
        process_start((struct launch){.argv = (const char *const *)words.items});
    while (seeding && !process_has_ended(&init)) /* for longer than a test is patient */
        poll(NULL, 0, 50);
    assert_int_equal(process_wait(&init), 0);
    assert_string_equal(init.err, "");
    const char *path = site_path(site, "portal/portal.conf");
    const char *text = site_text(site, "%s%s\n", read_text(site, path), settings);
    assert_done(file_write(path, text, FILE_PRIVATE, &err), &err);
}

struct site *site_new(const char *settings)
{
    return site_new_seeded(settings, NULL);
}

struct site *site_new_seeded(const char *settings, const char *const *options)
{
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *name = secret_random(8);
    struct site *site = xcalloc(1, sizeof *site);
    *site = (struct site){path_join(test_folder(), name), .loop = loop_new(), .kept = json_array()};
    assert_done(folder_create(site->folder, &err), &err);
    site->portal_folder = site_path(site, "portal");
    site->ca_path = site_path(site, "portal/admin/ca.pem");
    site->reservation = socket_reserve(&site->port);
    site->url = site_text(site, "https://127.0.0.1:%u", (unsigned)site->port);
    create_portal(site, settings, options);
    site_start(site);
    site->admin = site_caller(site, read_text(site, site_path(site, "portal/admin/cert.pem")),
                              read_text(site, site_path(site, "portal/admin/key.pem")));
    site->stranger = site_caller(site, NULL, NULL);
    return site;
}

void site_free(struct site *site)
{
    if (site->portal.pid)
        site_stop(site);
    process_free(&site->portal);
    while (site->callers) {
        struct caller *caller = site->callers;
        site->callers = caller->next;
        api_free(caller->api);
        identity_free(&caller->identity);
        free(caller);
    }
    close(site->reservation);
    loop_free(site->loop);
    json_decref(site->kept);
    folder_remove(site->folder);
    free(site->folder);
    free(site);
}

int site_setup(void **state)
{
    *state = site_new(*state ? *state : "");
    return 0;
}

int site_teardown(void **state)
{
    AUTO_FREE char *home = process_home();
    site_free(*state);
    folder_remove(home);
    return 0;
}
