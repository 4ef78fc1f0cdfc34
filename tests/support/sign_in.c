#include "tests/support/sign_in.h"

#include "base/crypto/pki.h"
#include "base/file.h"
#include "base/net/url.h"
#include "base/text.h"
#include "tests/support/organisation.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_HOPS = 20,
    UNUSED_PORT = 50000, /* no bare attempt's browser goes as far as that */
};

/* What follows the marker, up to one of those characters; "" without the marker. */
static const char *text_after(struct site *site, const char *text, const char *marker,
                              const char *ends)
{
    const char *found = strcasestr(text, marker);
    found = found ? found + strlen(marker) : "";
    return site_text(site, "%.*s", (int)strcspn(found, ends), found);
}

static void start_provider(struct world *world, bool tls)
{
    struct site *site = world->site;
    const char *script = getenv("SANDBOX_TEST_PROVIDER");
    const char *cert = site_path(site, "portal/provider.pem");
    const char *key = site_path(site, "provider.key");
    if (tls) {
        AUTO_PROCESS struct process made =
            RUN("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                "-nodes", "-subj", "/CN=provider", "-addext", "subjectAltName=IP:127.0.0.1", "-out",
                cert, "-keyout", key);
        assert_int_equal(made.exit_code, 0);
    }
    world->provider = process_start(
        (struct launch){.argv = WORDS("node", script ? script : "build/oidc/provider.js",
                                      site_text(site, "%s/v1/sign-in/callback", world->browser_url),
                                      tls ? cert : NULL, key)});
    process_wait_for(&world->provider, " is ready\n");
    world->issuer = text_after(site, world->provider.out, "issuer ", " ");
}

int world_setup(void **state)
{
    const char *settings = *state;
    struct world *world = xcalloc(1, sizeof *world);
    struct site *site = world->site = site_new("");
    *state = world;
    seed_user(site, MARIA, "Maria", NULL);
    site_stop(site);
    world->browser_url = site->url;
    world->browser_ca = site->ca_path;
    if (strstr(settings, "sign_in_cert_file")) {
        world->browser_url = site_text(site, "https://" SIGN_IN_HOST ":%u", (unsigned)site->port);
        world->browser_ca = org_issue(site, "root", "/CN=Root", ORG_AUTHORITY, NULL);
        org_issue(site, "web", "/CN=web", FOR_SIGN_IN, "root");
        settings = site_text(site, "%ssign_in_url = %s", settings, world->browser_url);
    }
    start_provider(world, strstr(settings, "oidc_ca_file"));

    AUTO_ERROR struct error err = {0};
    const char *text = site_text(site,
                                 "url = %s\noidc_issuer = %s\noidc_client_id = portal\n"
                                 "oidc_client_secret_file = secret\n%s\n",
                                 site->url, world->issuer, settings);
    assert_done(
        file_write_in(site->portal_folder, "portal.conf", text, FILE_PRIVATE, &err) &&
            file_write_in(site->portal_folder, "secret", "a secret: 100%\n", FILE_PRIVATE, &err),
        &err);
    site_start(site);
    return 0;
}

int world_teardown(void **state)
{
    struct world *world = *state;
    void *site = world->site;
    process_free(&world->provider);
    free(world);
    return site_teardown(&site);
}

/* One request. `form` makes it a POST. */
static const char *fetch(struct world *world, const char *jar, const char *url, const char *form)
{
    struct site *site = world->site;
    const char *cookies = site_text(site, "%s/%s.cookies", site->folder, jar);
    const bool at_provider = text_starts_with(url, site_text(site, "%s/", world->issuer));
    const char *ca = at_provider ? site_path(site, "portal/provider.pem") : world->browser_ca;
    AUTO_PROCESS struct process curl =
        RUN("curl", "-sSi", "--cacert", file_exists(ca) ? ca : site->ca_path, "-b", cookies, "-c",
            cookies, "-w", "\nnext: %{redirect_url}", url, form ? "-d" : NULL, form);
    assert_string_equal(curl.err, "");
    return site_text(site, "%s", curl.out);
}

void provider_order(struct world *world, json_t *orders)
{
    AUTO_FREE char *text = json_encode(site_keep(world->site, orders));
    AUTO_FREE char *escaped = url_escape(text);
    const char *url = site_text(world->site, "%s/test?orders=%s", world->issuer, escaped);
    assert_contains(fetch(world, "test", url, NULL), "200 OK");
}

struct visit browse(struct world *world, const char *jar, const char *url, const char *login,
                    const char *stop)
{
    struct site *site = world->site;
    AUTO_FREE char *escaped = url_escape(login ? login : "");
    const char *form = NULL;
    for (int hop = 0; hop < MOST_HOPS; hop++) {
        if (stop && strstr(url, stop))
            return (struct visit){url, ""};
        const char *page = fetch(world, jar, url, form);
        const char *next = text_after(site, page, "\nnext: ", "\n");
        const char *prompt = text_after(site, page, "name=\"prompt\" value=\"", "\"");
        if (!*next && (!*prompt || !login))
            return (struct visit){url, page};
        form = *next ? NULL : site_text(site, "prompt=%s&login=%s&password=x", prompt, escaped);
        url = *next ? next : url;
    }
    fail_msg("the browser goes round in circles at %s", url);
    return (struct visit){"", ""};
}

struct laptop_run sign_in_begin(struct world *world, const char *const *argv)
{
    struct laptop_run run = {.process = process_start((struct launch){.argv = argv})};
    process_wait_for(&run.process, "waiting for the browser\n");
    const char *said = *run.process.out ? run.process.out : run.process.err;
    run.url = text_after(world->site, said, "\n\n  ", "\n");
    run.reference = text_after(world->site, said, "Reference    ", "\n");
    return run;
}

struct laptop_run laptop_begin(struct world *world, const char *name, const char *serial)
{
    struct site *site = world->site;
    const bool known = file_exists(site_text(site, "%s/%s/device.pem", site->folder, name));
    return sign_in_begin(world,
                         WORDS("sandbox-connect", "--dir", site_path(site, name), "enroll",
                               "--no-browser", "--name", name, "--serial", serial ? serial : "None",
                               known ? NULL : "--portal", site->url, "--ca", site->ca_path));
}

void laptop_run_free(struct laptop_run *run)
{
    process_free(&run->process);
}

void laptop_expect(struct laptop_run *run, int exit_code, const char *words)
{
    process_wait(&run->process);
    if (exit_code == 0)
        assert_string_equal(run->process.err, "");
    assert_contains(exit_code ? run->process.err : run->process.out, words);
    assert_int_equal(run->process.exit_code, exit_code);
}

struct caller *laptop_sign_in(struct world *world, const char *name, const char *serial,
                              const char *login)
{
    AUTO_LAPTOP_RUN struct laptop_run run = laptop_begin(world, name, serial);
    assert_contains(browse(world, name, run.url, login, NULL).page, "This laptop is enrolled");
    laptop_expect(&run, 0, "This laptop is enrolled.");
    return laptop_caller(world->site, name);
}

struct caller *laptop_caller(struct site *site, const char *name)
{
    AUTO_ERROR struct error err = {0};
    AUTO_WIPE char *pem = file_read_in(site_path(site, name), "device.pem", &err);
    assert_done(pem, &err);
    return site_caller(site, pem, pem);
}

void laptop_redate(struct site *site, const char *name, int64_t from, int64_t until)
{
    AUTO_ERROR struct error err = {0};
    const struct caller *laptop =
        seed_redated(laptop_caller(site, name), clock_now() + from, clock_now() + until);
    AUTO_KEY EVP_PKEY *key = key_from_pem(laptop->identity.key);
    AUTO_WIPE char *key_pem = key_to_pem(key);
    const char *pem = site_text(site, "%s%s", key_pem, laptop->identity.cert);
    assert_done(file_write_in(site_path(site, name), "device.pem", pem, FILE_PRIVATE, &err), &err);
}

struct bare_attempt bare_begin(struct world *world)
{
    struct site *site = world->site;
    const struct attempt attempt = attempt_prepare(site, "", "bare");
    json_object_set_new(attempt.request, "port", json_integer(UNUSED_PORT));
    const json_t *reply =
        call_post(site->stranger, "/v1/enrollments", json_incref(attempt.request));
    const char *reference = json_text(reply, "reference");
    return (struct bare_attempt){reference, json_text(reply, "url"), attempt.secret,
                                 site_text(site, "/v1/enrollments/%s/finish", reference)};
}

const char *bare_sign_in(struct world *world, const struct bare_attempt *attempt, const char *login)
{
    const struct visit visit = browse(world, login, attempt->url, login, LOOPBACK_PATH);
    assert_string_equal(visit.page, "");
    return text_after(world->site, visit.url, "&code=", "&");
}

const char *attempt_record(struct site *site, const char *reference)
{
    const json_t *row = call_get(site->admin, "/v1/enrollments/%s", reference);
    return site_text(site, "%s %s: %s", json_text(row, "status"), json_text(row, "step"),
                     json_text(row, "reason"));
}
