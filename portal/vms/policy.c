#include "portal/vms/policy.h"

#include "api/model/egress.h"
#include "api/model/limits.h"
#include "api/model/vertex.h"
#include "base/clock.h"
#include "base/text.h"
#include "portal/spend/locations.h"

#include <inttypes.h>
#include <strings.h>

/* Where each kind of Google credentials is traded for a token. */
static const char *const token_services[] = {"oauth2", "sts", "iamcredentials"};

static json_t *hosts_of(const char *setting)
{
    AUTO_STRLIST struct strlist hosts = {0};
    strlist_split(&hosts, setting, HOST_SEPARATORS);
    return json_from_texts(&hosts);
}

static json_t *model_hosts(const struct settings *settings)
{
    AUTO_STRLIST struct strlist locations = {0};
    AUTO_STRLIST struct strlist hosts = {0};
    locations_allowed(settings->allowed_locations, &locations);
    for (size_t i = 0; i < locations.count; i++)
        strlist_own(&hosts, vertex_host(locations.items[i], settings->google_domain));
    for (size_t i = 0; i < COUNT(token_services); i++)
        strlist_own(&hosts, xasprintf("%s.%s", token_services[i], settings->google_domain));
    return json_from_texts(&hosts);
}

static json_t *egress_of(const struct settings *settings, const json_t *own, bool model_blocked)
{
    json_t *hosts = hosts_of(settings->egress_hosts);
    json_array_extend(hosts, json_object_get(own, "egress_hosts"));
    return json_pack("{sssososos[o]sbsI}", "level", json_text(own, "egress"), "model",
                     model_hosts(settings), "mirrors", hosts_of(settings->package_mirrors), "hosts",
                     hosts, "google", json_sprintf("*.%s", settings->google_domain),
                     "model_blocked", model_blocked, "window_ms",
                     (json_int_t)settings->refusal_window);
}

bool policy_check_size(const char *text, struct error *err)
{
    int64_t size = 0;
    if (strcasecmp(text, "auto") == 0 || (text_to_number(text, &size) && size >= 0))
        return true;
    error_set(err, ERROR_USAGE, "\"%s\" is not a number of MB", text);
    return advise(err, "Give a whole number, 0 for no limit, or auto for a share of the host's.");
}

/* -1 for "auto". */
static int64_t size_of(const char *setting)
{
    int64_t size = 0;
    return text_to_number(setting, &size) ? size : -1;
}

/* A limit that is left out is the agent's to choose, from the size of its host. */
static json_t *default_limits(const struct settings *settings)
{
    const int64_t amounts[LIMIT_COUNT] = {[LIMIT_MEMORY] = size_of(settings->sandbox_memory_mb),
                                          [LIMIT_DISK] = size_of(settings->sandbox_disk_mb),
                                          [LIMIT_CPUS] = settings->sandbox_cpus,
                                          [LIMIT_PROCESSES] = settings->sandbox_processes,
                                          [LIMIT_IDLE] = settings->idle_stop / SECOND};
    json_t *limits = json_object();
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        if (amounts[i] >= 0)
            json_object_set_new(limits, limit_kinds[i].name, json_integer(amounts[i]));
    return limits;
}

/* The caller frees it. */
static char *claude_location(const struct settings *settings)
{
    AUTO_STRLIST struct strlist locations = {0};
    locations_allowed(*settings->claude_location ? settings->claude_location
                                                 : settings->allowed_locations,
                      &locations);
    return xstrdup(locations.count ? locations.items[0] : "");
}

json_t *policy_for_vm(const struct settings *settings, const json_t *own, bool model_blocked)
{
    AUTO_FREE char *location = claude_location(settings);
    json_t *limits = default_limits(settings);
    json_object_update(limits, json_object_get(own, "limits"));
    return json_pack(
        "{sssbsbsososOs{sssssb}}", "transfer", settings->file_transfer, "forwarding",
        settings->forwarding, "ephemeral", text_equal(json_text(own, "home"), "ephemeral"),
        "egress", egress_of(settings, own, model_blocked), "limits", limits, "folders",
        json_object_get(own, "folders"), "claude", "project", json_text(own, "project"), "location",
        location, "fence", settings->claude_fence);
}

bool policy_check_hosts(const char *text, struct error *err)
{
    AUTO_STRLIST struct strlist hosts = {0};
    strlist_split(&hosts, text, HOST_SEPARATORS);
    for (size_t i = 0; i < hosts.count; i++)
        if (!egress_host_parse(hosts.items[i], &(struct endpoint){0}, err))
            return false;
    return true;
}

bool policy_check_settings(const struct settings *settings, struct error *err)
{
    AUTO_FREE char *location = claude_location(settings);
    if (!vertex_is_location(location) ||
        !location_is_allowed(settings->allowed_locations, location)) {
        error_set(err, ERROR_FAILED,
                  "Claude Code's location \"%s\" is not an allowed one of Vertex AI", location);
        error_set_next(err,
                       "Set claude_location to one of allowed_locations, such as eu. With none, "
                       "Claude Code would use a US region.");
        return config_blame(err, settings->path, "claude_location allowed_locations");
    }
    AUTO_JSON json_t *limits = default_limits(settings);
    for (const struct limit_kind *kind = limit_kinds; kind < limit_kinds + LIMIT_COUNT; kind++) {
        const int64_t amount = json_number(limits, kind->name);
        if (amount && (amount < kind->least || amount > kind->most)) {
            AUTO_FREE char *key = xasprintf("sandbox_%s", kind->name);
            error_set(err, ERROR_FAILED, "%s is too %s", key,
                      amount < kind->least ? "low" : "high");
            error_set_next(err,
                           "Give at least %" PRId64 " and at most %" PRId64 ", or 0 for no limit.",
                           kind->least, kind->most);
            return config_blame(err, settings->path, key);
        }
    }
    return true;
}
