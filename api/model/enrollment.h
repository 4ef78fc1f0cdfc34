/* The step and the status of an attempt to enroll a laptop. */
#pragma once

/* In order. An invite goes straight from the first to the last. */
enum enrollment_step {
    STEP_STARTED,
    STEP_AT_PROVIDER,
    STEP_RETURNED,
    STEP_SIGNED_IN,
    STEP_APPROVAL,
    STEP_APPROVED,
    STEP_ENROLLED,
};

enum enrollment_status {
    ENROLLMENT_OPEN,
    ENROLLMENT_PENDING, /* open, and waiting for an approval */
    ENROLLMENT_DONE,
    ENROLLMENT_TIMED_OUT, /* derived from the attempt's end, never stored */
    ENROLLMENT_FAILED,
};

enum enrollment_method {
    BY_INVITE,
    BY_SIGN_IN,
    BY_STAFF_SIGN_IN, /* for a staff certificate, and no laptop */
};

/* Each is indexed by its enum, and ended by NULL. */
extern const char *const enrollment_step_names[];
extern const char *const enrollment_status_names[];
extern const char *const enrollment_method_names[];

/* An unknown name counts as the first step, and as failed. */
enum enrollment_step enrollment_step_named(const char *name);
enum enrollment_status enrollment_status_named(const char *name);

enum enrollment_method enrollment_method_named(const char *name);

/* For the person who is signing in. */
const char *enrollment_step_words(enum enrollment_step step);
