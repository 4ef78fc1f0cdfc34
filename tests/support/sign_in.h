/* A site with the real oidc-provider beside it, browsers to sign in with, and laptops that wait for
 * them. The site owns every text that is returned. */
#pragma once

#include "tests/support/seed.h"

#define MARIA "maria@example.com"
#define LOOPBACK_PATH "/signed-in?"
#define CALLBACK_PATH "/v1/sign-in/callback?"

/* A test whose *state is a world in which MARIA is a user. */
#define WORLD_TEST(test) WORLD_TEST_WITH(test, "")
#define WORLD_TEST_WITH(test, settings)                                                            \
    cmocka_unit_test_prestate_setup_teardown(test, world_setup, world_teardown, (void *)(settings))

struct world {
    struct site *site;
    struct process provider;
    const char *issuer;
    const char *browser_url, *browser_ca; /* how browsers reach the portal, and what they trust */
};

/* With "oidc_ca_file" among the settings, the provider speaks TLS 1.2 with a certificate that is
 * in the portal's folder as provider.pem. With "sign_in_cert_file", browsers trust only the
 * organisation, which has issued web.pem. */
int world_setup(void **state);
int world_teardown(void **state);

/* Replaces the provider's orders, which tests/oidc/provider.js explains. Takes the reference. */
void provider_order(struct world *world, json_t *orders);

/* Where a browser has come to. */
struct visit {
    const char *url;
    const char *page; /* with its headers; "" if it stopped short of `url` */
};

/* curl with a cookie jar of that name. It follows redirects, and as `login`, unless that is NULL,
 * fills in the provider's forms. It stops short of an address that holds `stop`, if that is given.
 */
struct visit browse(struct world *world, const char *jar, const char *url, const char *login,
                    const char *stop);

/* A running `sandbox-connect enroll`. */
struct laptop_run {
    struct process process;
    const char *url;
    const char *reference;
};

#define AUTO_LAPTOP_RUN AUTO(laptop_run_free)

/* Starts any program that signs in, and waits for its link. */
struct laptop_run sign_in_begin(struct world *world, const char *const *argv);

/* Starts enrolling the laptop with that name, which is also its folder's, and waits for the link.
 * A laptop that has enrolled before is given no portal. The serial may be NULL. */
struct laptop_run laptop_begin(struct world *world, const char *name, const char *serial);
void laptop_run_free(struct laptop_run *run);

/* Waits for its end, and checks the exit code and that it said those words. */
void laptop_expect(struct laptop_run *run, int exit_code, const char *words);

/* A whole enrollment that must succeed. */
struct caller *laptop_sign_in(struct world *world, const char *name, const char *serial,
                              const char *login);

/* The laptop as its device.pem now stands. */
struct caller *laptop_caller(struct site *site, const char *name);

/* Gives it a certificate that starts and ends that long from now. */
void laptop_redate(struct site *site, const char *name, int64_t from, int64_t until);

/* A sign-in taken step by step, by a laptop that is only the test. */
struct bare_attempt {
    const char *reference;
    const char *url;
    const char *secret;
    const char *finish_path;
};

struct bare_attempt bare_begin(struct world *world);

/* Signs in, and returns the code that the browser would bring to the laptop. */
const char *bare_sign_in(struct world *world, const struct bare_attempt *attempt,
                         const char *login);

/* "status step: reason", as helpdesk sees the attempt. */
const char *attempt_record(struct site *site, const char *reference);
