/* An enrollment by a sign-in in the browser of this machine. */
#pragma once

#include "api/auth/enrolling.h"

#include <stdio.h>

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
