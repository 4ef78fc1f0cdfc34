#include "agent/sandbox/claude.h"

#include "agent/inside.h"
#include "agent/process/fd.h"
#include "api/model/vertex.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SETTINGS_FILE "managed-settings.json"
#define CREDENTIALS_FILE "google-credentials.json"
#define READ_TIMEOUT (5 * SECOND)

static const char *const fixed_variables[][2] = {
    {"CLAUDE_CODE_USE_VERTEX", "1"},
    {"CLAUDE_CODE_ENABLE_TELEMETRY", "1"},
    {"OTEL_LOGS_EXPORTER", "otlp"},
    {"OTEL_METRICS_EXPORTER", "none"},
    {"OTEL_EXPORTER_OTLP_PROTOCOL", "http/json"},
    {"OTEL_LOG_USER_PROMPTS", "0"},
    {"DISABLE_AUTOUPDATER", "1"},
    {"NO_PROXY", NOT_PROXIED},
};

/* The last two override the first, so they must be set too, or a user could change the project. */
static const char *const project_variables[] = {"ANTHROPIC_VERTEX_PROJECT_ID",
                                                "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT"};

static json_t *make_settings(const json_t *claude, unsigned proxy_port, bool has_credentials)
{
    json_t *variables = json_object();
    for (size_t i = 0; i < COUNT(fixed_variables); i++)
        json_set_text(variables, fixed_variables[i][0], fixed_variables[i][1]);
    for (size_t i = 0; i < COUNT(project_variables); i++)
        json_set_nonempty(variables, project_variables[i], json_text(claude, "project"));
    json_set_text(variables, "CLOUD_ML_REGION", json_text(claude, "location"));
    json_object_set_new(variables, "HTTPS_PROXY", json_sprintf(PROXY_URL, proxy_port));
    json_object_set_new(variables, "OTEL_EXPORTER_OTLP_ENDPOINT",
                        json_sprintf(PROXY_URL, proxy_port));
    if (has_credentials)
        json_set_text(variables, "GOOGLE_APPLICATION_CREDENTIALS",
                      "/etc/" CLAUDE_FOLDER "/" CREDENTIALS_FILE);

    json_t *settings = json_pack("{so}", "env", variables);
    if (json_flag(claude, "fence"))
        json_object_set_new(settings, "sandbox",
                            json_pack("{sbsbsb}", "enabled", true, "failIfUnavailable", true,
                                      "allowUnsandboxedCommands", false));
    return settings;
}

struct reading {
    char *path, *text;
};

static void read_credentials(void *data)
{
    struct reading *reading = data;
    AUTO_ERROR struct error unreadable = {0};
    if (file_is_ordinary(reading->path))
        reading->text = file_read(reading->path, &unreadable);
}

static void free_reading(void *data)
{
    struct reading *reading = data;
    free(reading->path);
    string_wipe(&reading->text);
    free(reading);
}

static void on_read(void *context, void *data)
{
    struct claude_credentials *credentials = context;
    struct reading *reading = data;
    const char *before = credentials->text;
    const bool same =
        credentials->known &&
        (before && reading->text ? text_equal(before, reading->text) : before == reading->text);
    string_wipe(&credentials->text);
    credentials->text = string_take(&reading->text);
    credentials->known = true;
    free_reading(reading);
    if (!same)
        credentials->changed(credentials->context);
}

/* The sandbox continues with the last credentials that were read, if there are any. */
static void on_late(void *context)
{
    struct claude_credentials *credentials = context;
    credentials->known = true;
    credentials->changed(credentials->context);
}

bool claude_credentials_refresh(struct claude_credentials *credentials, const char *path)
{
    static const struct offload_work work = {read_credentials, free_reading, on_read, on_late,
                                             READ_TIMEOUT};
    if (*path && !offload_running(&credentials->reading)) {
        struct reading *reading = xcalloc(1, sizeof *reading);
        reading->path = xstrdup(path);
        offload_start(&credentials->reading, credentials->loop, &work, reading, credentials);
    }
    return !*path || credentials->known;
}

void claude_credentials_forget(struct claude_credentials *credentials)
{
    offload_abandon(&credentials->reading);
    string_wipe(&credentials->text);
    credentials->known = false;
}

static bool copy_credentials(const char *source, const char *text, const char *folder,
                             json_t *notes)
{
    AUTO_ERROR struct error err = {0};
    if (text && file_keep_as(folder, CREDENTIALS_FILE, text, &err))
        return true;
    AUTO_FREE char *copy = path_join(folder, CREDENTIALS_FILE);
    unlink(copy);
    AUTO_FREE char *note = *source
                               ? xasprintf("no credentials: %s cannot be read", source)
                               : xstrdup("no credentials: set google_credentials in agent.conf");
    json_array_append_new(notes, json_from_text(note));
    return false;
}

bool claude_configure(const struct agent_settings *settings, const json_t *claude,
                      const char *credentials, uint16_t proxy_port, json_t *notes,
                      struct error *err)
{
    if (!vertex_is_location(json_text(claude, "location"))) {
        error_set(err, ERROR_FAILED,
                  "the portal names no location for Claude Code, which would "
                  "then use one in the US");
        return advise(err, "Set claude_location in portal.conf, on a portal of this release.");
    }
    AUTO_FREE char *folder = path_join(settings->sshd_folder, CLAUDE_FOLDER);
    if (mkdir(folder, 0755) == 0 ? chmod(folder, 0755) != 0 : errno != EEXIST)
        return fail(err, ERROR_FAILED, "cannot create %s: %s", folder, strerror(errno));
    if (!*json_text(claude, "project"))
        json_array_append_new(notes, json_string("no project: give the owner one with users set"));
    const bool attached = agent_allows_attached_account(settings) && !*settings->google_credentials;
    AUTO_JSON json_t *managed = make_settings(
        claude, proxy_port,
        !attached && copy_credentials(settings->google_credentials, credentials, folder, notes));
    if (attached)
        json_set_text(json_object_get(managed, "env"), "NO_PROXY",
                      NOT_PROXIED "," METADATA_ADDRESS ",metadata.google.internal.");
    AUTO_FREE char *text = json_encode_safe(managed, true);
    return file_keep_as(folder, SETTINGS_FILE, text, err);
}
