/* People and their email addresses. */
#include "api/model/descriptor.h"
#include "api/model/email.h"
#include "api/model/user.h"
#include "base/fold.h"
#include "base/text.h"

#include <string.h>

static const struct field user_fields[] = {
    {"email", "Email", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF},
    {"name", "Name", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF},
    {"team", "Team", FIELD_TEXT, .traits = FINDS | SORTS | BRIEF},
    {"project", "Project", FIELD_TEXT, .traits = FINDS | BRIEF},
    {"added", "Added", FIELD_TIME, .traits = FILTERS | SORTS},
    {"status", "Status", FIELD_CHOICE, .traits = FILTERS | SORTS | BRIEF,
     .choices = user_status_names},
    {"blocked_at", "Blocked", FIELD_TIME, .traits = FILTERS, .alias = "blocked"},
    {"blocked_by", "Blocked by", FIELD_TEXT, .traits = FILTERS, .alias = "by"},
};

const struct resource users_resource = {
    .name = "users",
    .singular = "user",
    .key = "email",
    .named_by = "email",
    .default_sort = "email",
    .permit = PERMIT_READ_USERS,
    .fields = user_fields,
    .field_count = COUNT(user_fields),
};

const char *const user_status_names[] = {"active", "suspended", "offboarded", NULL};

enum user_status user_status_named(const char *name)
{
    enum user_status status = USER_ACTIVE;
    while (status < USER_OFFBOARDED && !text_equal(user_status_names[status], name))
        status++;
    return status;
}

#define DOMAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-"
#define LOCAL_CHARACTERS DOMAIN_CHARACTERS "_+'=&#$~"

char *email_normalise(const char *text, struct error *err)
{
    const char *start = text + strspn(text, " \t");
    const size_t local = strspn(start, LOCAL_CHARACTERS);
    const size_t domain = start[local] == '@' ? strspn(start + local + 1, DOMAIN_CHARACTERS) : 0;
    const char *end = domain ? start + local + 1 + domain : start;
    if (local && domain && end - start <= EMAIL_MAX_BYTES && end[strspn(end, " \t")] == '\0') {
        AUTO_FREE char *trimmed = xstrndup(start, (size_t)(end - start));
        return fold(trimmed);
    }
    error_set(err, ERROR_USAGE, "\"%.300s\" is not an email address", text);
    error_set_next(err, "Write it like maria@example.com.");
    return NULL;
}
