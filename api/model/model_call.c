#include "api/model/model_call.h"

#include "base/clock.h"
#include "base/crypto/secret.h"
#include "base/text.h"

#include <string.h>

#define EARLIEST_CALL (16000 * DAY) /* in 2013, before there was Cloud Logging */

enum {
    ID_DIGITS = 32,
    PERMISSION_DENIED = 7,
    UNAUTHENTICATED = 16,
};

static const char *const texts[] = {"project", "location", "model", "method", "caller", "address"};

/* What follows "collection/" in a resource's name, or "". The caller frees it. */
static char *part_after(const char *name, const char *collection)
{
    AUTO_STRLIST struct strlist parts = {0};
    strlist_split(&parts, name, "/");
    for (size_t i = 0; i + 1 < parts.count; i += 2)
        if (text_equal(parts.items[i], collection))
            return xstrdup(parts.items[i + 1]);
    return xstrdup("");
}

/* The resource's name may have the project's number, or whatever the caller wrote. */
static char *project_of(const json_t *entry, const char *resource)
{
    const json_t *labels = json_object_get(json_object_get(entry, "resource"), "labels");
    const char *log = json_text(entry, "logName");
    if (*json_text(labels, "project_id"))
        return xstrdup(json_text(labels, "project_id"));
    return part_after(text_starts_with(log, "projects/") ? log : resource, "projects");
}

static char *id_of(const json_t *entry, const char *project, int64_t time)
{
    const char *operation = json_text(json_object_get(entry, "operation"), "id");
    AUTO_FREE char *key = *operation ? xasprintf("%s operation %s", project, operation)
                                     : xasprintf("%s %s %s", project, clock_rfc3339_ms(time).text,
                                                 json_text(entry, "insertId"));
    return xstrndup(secret_hash(key).text, ID_DIGITS);
}

/* A file's reader gives numbers as text. */
static int64_t status_of(const json_t *payload)
{
    const json_t *status = json_object_get(payload, "status");
    int64_t code = 0;
    return text_to_number(json_text(status, "code"), &code) ? code : json_number(status, "code");
}

static void set_short(json_t *call, const char *key, const char *text)
{
    AUTO_FREE char *start = xstrndup(text, LESSER(strlen(text), MODEL_CALL_TEXT_MAX_BYTES - 10));
    json_set_text(call, key, start);
}

bool model_call_from_entry(const json_t *entry, json_t **call, struct error *err)
{
    static const char service[] = "PredictionService.";
    const json_t *payload = json_object_get(entry, "protoPayload");
    const char *method = strstr(json_text(payload, "methodName"), service);
    *call = NULL;
    if (!method || !text_equal(json_text(payload, "serviceName"), "aiplatform.googleapis.com"))
        return true;
    const int64_t time = json_time(entry, "timestamp");
    if (time < EARLIEST_CALL)
        return fail(err, ERROR_FAILED, "the entry has no timestamp like 2026-03-01T14:02:11Z");
    if (!*json_text(entry, "insertId"))
        return fail(err, ERROR_FAILED, "the entry has no insertId to tell it from others");

    const char *resource = json_text(payload, "resourceName");
    AUTO_FREE char *project = project_of(entry, resource);
    AUTO_FREE char *location = part_after(resource, "locations");
    AUTO_FREE char *model =
        part_after(resource, strstr(resource, "/models/") ? "models" : "endpoints");
    AUTO_FREE char *id = id_of(entry, project, time);
    const char *const values[COUNT(texts)] = {
        project,
        location,
        model,
        method + strlen(service),
        json_text(json_object_get(payload, "authenticationInfo"), "principalEmail"),
        json_text(json_object_get(payload, "requestMetadata"), "callerIp")};
    *call = json_pack("{sssssI}", "id", id, "time", clock_rfc3339_ms(time).text, "status",
                      (json_int_t)status_of(payload));
    for (size_t i = 0; i < COUNT(texts); i++)
        set_short(*call, texts[i], values[i]);
    return true;
}

bool model_call_is_sound(const json_t *call)
{
    const char *id = json_text(call, "id");
    bool sound = strspn(id, "0123456789abcdef") == ID_DIGITS && !id[ID_DIGITS] &&
                 json_time(call, "time") >= EARLIEST_CALL;
    for (size_t i = 0; i < COUNT(texts); i++)
        sound &= strlen(json_text(call, texts[i])) <= MODEL_CALL_TEXT_MAX_BYTES;
    return sound;
}

const char *model_call_outcome(const json_t *call)
{
    const int64_t status = json_number(call, "status");
    if (status == PERMISSION_DENIED || status == UNAUTHENTICATED)
        return "refused";
    return status ? "failed" : "ok";
}
