/* Enrolling with the portal, and the sign-in in this machine's browser that can authorize it. */
#pragma once

#include "api/client.h"
#include "base/crypto/pki.h"

#include <stdio.h>

/* The caller's side of an enrollment, for a laptop's certificate or a member of staff's. The key is
 * made here and never sent. */

#define AUTO_ENROLLING AUTO(enrolling_free)

/* An attempt under way. Its owner sets the first two members. */
struct enrolling {
    const char *folder; /* where the result will be kept */
    const struct identity *identity;
    EVP_PKEY *key;
    char *secret;
    char *reference;
};

/* Makes the key and the secret, adds what the portal may know of them to `body`, and sends it.
 * Call enrolling_free whatever the result. The caller owns the replies of both functions. */
json_t *enrolling_start(struct enrolling *enrolling, json_t *body, struct error *err);

/* A reply with a `step` says how the attempt stands. Any other has the certificate. */
json_t *enrolling_collect(const struct enrolling *enrolling, const char *code, struct error *err);
void enrolling_free(struct enrolling *enrolling);

struct sign_in_plan {
    const json_t *request; /* what the portal is told, beside the key and the port */
    bool open_browser;
    FILE *progress; /* for the link, the reference and each step */

    /* As enrolling_collect, but it also saves the certificate. */
    json_t *(*collect)(const struct enrolling *enrolling, const char *code, void *context,
                       struct error *err);
    void *context;

    /* For the browser's last page. The sentence is freed. */
    const char *title;
    char *(*sentence)(const json_t *result);
};

/* Returns only once the attempt is over, with the last reply of `collect`, which the caller owns.
 */
json_t *sign_in_run(struct enrolling *enrolling, const struct sign_in_plan *plan,
                    struct error *err);
