#include "portal/google/operations.h"

#include "base/clock.h"
#include "base/crypto/secret.h"
#include "base/text.h"
#include "portal/google/faults.h"

#include <string.h>

static const struct kind {
    enum google_api api;
    const char *name;
    const char *root;
    const char *permission;
} kinds[] = {
    {API_PROJECTS, "projects ", "/v3/", NULL},
    {API_SERVICES, "services ", "/v1/", "serviceusage.operations.get"},
    {API_COMPUTE, "compute ", "/compute/v1/", "compute.zoneOperations.get"},
};

static bool is_over(const json_t *reply)
{
    return json_flag(reply, "done") || text_equal(json_text(reply, "status"), "DONE");
}

/* An operation that ran out of a quota will not do better in a moment, whatever its code. */
static bool check_outcome(const json_t *reply, struct error *err)
{
    const json_t *error = json_object_get(reply, "error");
    if (!error)
        return true;
    const int status = (int)json_number(reply, "httpErrorStatusCode");
    fault_read(status ? status : fault_status_of_code(json_number(error, "code")), error, NULL,
               err);
    if (!status && fault_status_of_code(json_number(error, "code")) == 429)
        err->code = ERROR_RATE_LIMITED;
    return false;
}

static bool begin(enum google_api api, const char *before, json_t *taken, char **operation,
                  struct error *err)
{
    AUTO_JSON json_t *reply = taken;
    const char *name = json_text(reply, "name");
    if (!reply || is_over(reply))
        return reply && check_outcome(reply, err);
    if (!*name || strpbrk(name, " ?#%") || strstr(name, ".."))
        return fail(err, ERROR_FAILED, "Google's answer names no operation");
    const struct kind *kind = kinds;
    while (kind->api != api)
        kind++;
    string_release(operation);
    *operation = xasprintf("%s%s%s", kind->name, before, name);
    return true;
}

bool operation_begin(enum google_api api, json_t *reply, char **operation, struct error *err)
{
    return begin(api, "", reply, operation, err);
}

bool operation_begin_in(const char *scope, json_t *reply, char **operation, struct error *err)
{
    AUTO_FREE char *before = xasprintf("%s/operations/", scope);
    return begin(API_COMPUTE, before, reply, operation, err);
}

bool operation_follow(struct client *client, char **operation, struct error *err)
{
    const struct kind *kind = kinds;
    while (kind < kinds + COUNT(kinds) && !text_starts_with(*operation, kind->name))
        kind++;
    if (kind == kinds + COUNT(kinds))
        return true;
    AUTO_JSON json_t *reply =
        client_call(client, (struct request){kind->api, .permission = kind->permission}, err,
                    "%s%s", kind->root, *operation + strlen(kind->name));
    if (!reply && err->code != ERROR_NOT_FOUND)
        return false;
    error_clear(err);
    if (reply && !is_over(reply))
        return true;
    string_set(operation, "");
    return check_outcome(reply, err);
}

int64_t operation_pause(int64_t age)
{
    return LESSER(GREATER(age / 8, SECOND / 20), 3 * SECOND);
}

char *compute_change_path(const char *resource, const char *verb)
{
    AUTO_FREE char *random = secret_token();
    const struct sha256_hex hex = secret_hash(random);
    return xasprintf("/compute/v1/%s/%s?requestId=%.8s-%.4s-4%.3s-8%.3s-%.12s", resource, verb,
                     hex.text, hex.text + 8, hex.text + 12, hex.text + 15, hex.text + 18);
}
