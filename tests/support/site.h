/* A real portal in a temporary folder, and those who call it. The site owns every caller, text and
 * reply that it hands out, until its teardown. */
#pragma once

#include "api/client.h"
#include "tests/support/process.h"
#include "tests/support/test.h"

#define SITE_ADMIN "root@example.com"

/* A test whose *state is a running site; the second form adds lines to portal.conf. */
#define SITE_TEST(test) SITE_TEST_WITH(test, "")
#define SITE_TEST_WITH(test, settings)                                                             \
    cmocka_unit_test_prestate_setup_teardown(test, site_setup, site_teardown, (void *)(settings))

/* Someone with a client of their own, whose connection stays open between calls. */
struct caller {
    struct site *site;
    struct identity identity;
    struct api *api;
    const char *id;        /* these three are NULL with no certificate */
    const char *cert_path; /* PEM files, for programs */
    const char *key_path;
    struct caller *next;
};

struct site {
    char *folder; /* for any file of the test's */
    const char *portal_folder;
    const char *ca_path;
    const char *url;
    uint16_t port;
    int reservation; /* keeps the port from other tests while the portal is down */
    struct process portal;
    const char *const *environment; /* optional, for its next start */
    struct loop *loop;
    struct caller *admin;
    struct caller *stranger; /* trusts the portal, but has no certificate */
    struct caller *callers;
    json_t *kept;
};

int site_setup(void **state);

/* Fails unless a portal that still runs exits cleanly. Empties the children's home too. */
int site_teardown(void **state);

/* The same two, for a second site. */
struct site *site_new(const char *settings);
/* A portal that sandbox-demo has seeded, given those options. */
struct site *site_new_seeded(const char *settings, const char *const *options);
void site_free(struct site *site);

void site_stop(struct site *site);   /* SIGTERM, and a clean exit */
void site_kill(struct site *site);   /* SIGKILL */
void site_start(struct site *site);  /* after either, on the same port */
void site_pause(struct site *site);  /* SIGSTOP */
void site_resume(struct site *site); /* SIGCONT */

/* A caller with that PEM text, or with NULL for both. */
struct caller *site_caller(struct site *site, const char *cert, const char *key);

/* The same holder at another address, such as a relay's. */
struct caller *site_caller_via(const struct caller *caller, const char *url);

/* Takes the reference, and returns the value. */
json_t *site_keep(struct site *site, json_t *value);
const char *site_text(struct site *site, const char *format, ...) PRINTF(2, 3);

/* The path of a name in the site's folder. */
const char *site_path(struct site *site, const char *name);
