/* Attempts to enroll a laptop. */
#include "api/model/enrollment.h"

#include "api/model/descriptor.h"
#include "base/text.h"

static const struct field enrollment_fields[] = {
    {"reference", "Reference", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"started", "Started", FIELD_TIME, .traits = FILTERS | SORTS | BRIEF},
    {"user", "Person", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF, .alias = "owner"},
    {"name", "Laptop", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"model", "Model", FIELD_TEXT, .traits = FINDS},
    {"os", "System", FIELD_TEXT, .traits = FINDS},
    {"serial", "Serial", FIELD_TEXT, .traits = FINDS},
    {"address", "Address", FIELD_TEXT, .traits = FINDS},
    {"method", "Method", FIELD_CHOICE, .traits = FILTERS, .choices = enrollment_method_names},
    {"step", "Step", FIELD_CHOICE, .traits = FILTERS | BRIEF, .choices = enrollment_step_names},
    {"status", "Status", FIELD_CHOICE, .traits = FILTERS | BRIEF,
     .choices = enrollment_status_names},
    {"reason", "Reason", FIELD_TEXT, .traits = FILTERS | BRIEF},
    {"expires", "Time limit", FIELD_TIME, .traits = FILTERS | FIELD_AHEAD},
    {"approved_by", "Approved by", FIELD_TEXT, .traits = FILTERS, .alias = "by"},
    {"clock_skew", "Clock ahead (s)", FIELD_NUMBER, .traits = FILTERS, .alias = "skew"},
    {"old_device", "Had the key of", FIELD_TEXT, .traits = FINDS},
    {"device", "Device", FIELD_TEXT, .traits = FINDS, .id_prefix = "dev_"},
};

const struct resource enrollments_resource = {
    .name = "enrollments",
    .singular = "enrollment",
    .key = "reference",
    .default_sort = "-started",
    .permit = PERMIT_READ_ENROLLMENTS,
    .fields = enrollment_fields,
    .field_count = COUNT(enrollment_fields),
};

const char *const enrollment_step_names[] = {"started",  "at_provider", "returned", "signed_in",
                                             "approval", "approved",    "enrolled", NULL};
const char *const enrollment_status_names[] = {"open",      "pending", "done",
                                               "timed_out", "failed",  NULL};
const char *const enrollment_method_names[] = {"invite", "sign_in", "staff", NULL};

static int index_of(const char *const *names, const char *name, int otherwise)
{
    for (int i = 0; names[i]; i++)
        if (text_equal(names[i], name))
            return i;
    return otherwise;
}

enum enrollment_step enrollment_step_named(const char *name)
{
    return (enum enrollment_step)index_of(enrollment_step_names, name, STEP_STARTED);
}

enum enrollment_status enrollment_status_named(const char *name)
{
    return (enum enrollment_status)index_of(enrollment_status_names, name, ENROLLMENT_FAILED);
}

enum enrollment_method enrollment_method_named(const char *name)
{
    return (enum enrollment_method)index_of(enrollment_method_names, name, BY_SIGN_IN);
}

const char *enrollment_step_words(enum enrollment_step step)
{
    static const char *const words[] = {
        [STEP_STARTED] = "waiting for the browser",
        [STEP_AT_PROVIDER] = "signing in",
        [STEP_RETURNED] = "checking the sign-in",
        [STEP_SIGNED_IN] = "signed in; returning to the laptop",
        [STEP_APPROVAL] = "waiting for approval",
        [STEP_APPROVED] = "approved",
        [STEP_ENROLLED] = "enrolled",
    };
    return words[step];
}
