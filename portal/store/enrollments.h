/* Attempts to enroll a laptop. */
#pragma once

#include "portal/store/devices.h"

enum enrollment_state {
    ENROLLMENT_UNKNOWN,
    ENROLLMENT_OPEN,
    ENROLLMENT_DONE,
    ENROLLMENT_FAILED,
};

struct enrollment {
    enum enrollment_state state;
    const char *reference;
    const char *user;
    struct laptop laptop;
    const char *device; /* the record that the laptop proved to be its own, or "" */
    int64_t invite;
    int64_t expires;
    const char *csr;
    const char *secret_hash;
    const char *code_hash;
    const char *reason;
    struct strlist texts; /* what a found enrollment's strings point into */
};

#define AUTO_ENROLLMENT AUTO(enrollment_free)

bool store_start_enrollment(struct store *store, const struct actor *by,
                            const struct enrollment *enrollment, struct error *err);

/* Not finding one is no failure. Call enrollment_free whatever the result. */
bool store_find_enrollment(struct store *store, const char *reference,
                           struct enrollment *enrollment, struct error *err);
void enrollment_free(struct enrollment *enrollment);

bool store_fail_enrollment(struct store *store, const struct actor *by,
                           const struct enrollment *enrollment, const char *reason,
                           struct error *err);
bool store_finish_enrollment(struct store *store, const struct enrollment *enrollment,
                             const char *device_id, struct error *err);

/* Fails each of the person's open attempts. */
bool store_void_enrollments(struct store *store, const struct actor *by, const char *email,
                            struct error *err);
