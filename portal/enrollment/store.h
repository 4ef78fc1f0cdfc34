/* Attempts to enroll a laptop. Helpdesk reads them, until retention deletes them. */
#pragma once

#include "api/model/enrollment.h"
#include "portal/devices/store.h"

struct enrollment {
    const char *reference; /* NULL if none was found */
    enum enrollment_method method;
    enum enrollment_status status;
    enum enrollment_step step;
    const char *reason;
    const char *user; /* until the sign-in, only the owner of `old_device`, or "" */
    struct laptop laptop;
    const char *old_device; /* the record whose key the laptop proved that it has, or "" */
    const char *old_admin;  /* the same for a staff record */
    int64_t clock_skew;     /* seconds by which the laptop's clock is ahead */
    int64_t started;
    int64_t expires;
    const char *csr;
    const char *secret_hash;
    const char *code_hash; /* "" until the person is proved */
    int64_t invite;

    /* For starting an attempt that no invite or sign-in backs. All are optional. */
    const char *origin;  /* the certificate's holder or the address that it is counted against */
    const char *network; /* only with no certificate: see store_make_room_for_attempt */
    bool
        unlogged; /* its start and failure are not logged, unless the person's identity is proved */

    /* For a sign-in. */
    int64_t port; /* on the laptop's loopback address */
    const char *state_hash;
    const char *nonce;
    const char *verifier;
    const char *person; /* the name that the provider gave */

    struct strlist texts; /* what a found enrollment's strings point into */
};

#define AUTO_ENROLLMENT AUTO(enrollment_free)

bool store_start_enrollment(struct store *store, const struct actor *by,
                            const struct enrollment *enrollment, struct error *err);

/* Not finding one is no failure. Call enrollment_free whatever the result. */
bool store_find_enrollment(struct store *store, const char *reference,
                           struct enrollment *enrollment, struct error *err);
bool store_find_sign_in(struct store *store, const char *state, struct enrollment *enrollment,
                        struct error *err);
void enrollment_free(struct enrollment *enrollment);

bool enrollment_is_open(const struct enrollment *enrollment);

/* Attempts of that origin, still within their time, that neither an invite nor a sign-in backs. */
bool store_count_unproved(struct store *store, const char *origin, int64_t *count,
                          struct error *err);

/* The attempts that were started with that person's invite. */
bool store_count_invite_attempts(struct store *store, const char *email, int64_t invite,
                                 int64_t *count, struct error *err);

/* Writes down an open attempt's step, reason, user, person, code and end. Reaching a step of the
 * approval is an event. */
bool store_advance_enrollment(struct store *store, const struct actor *by,
                              const struct enrollment *enrollment, struct error *err);

bool store_fail_enrollment(struct store *store, const struct actor *by,
                           const struct enrollment *enrollment, const char *reason,
                           struct error *err);
bool store_finish_enrollment(struct store *store, const struct enrollment *enrollment,
                             const char *device_id, struct error *err);

/* Fails each open attempt of the person's, or from a laptop of theirs. */
bool store_void_enrollments(struct store *store, const struct actor *by, const char *email,
                            struct error *err);
/* The same for each that this member of staff approved. */
bool store_void_approvals(struct store *store, const struct actor *by, const char *email,
                          struct error *err);
