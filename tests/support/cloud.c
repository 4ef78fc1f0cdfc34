#include "tests/support/cloud.h"

#include "base/file.h"
#include "base/text.h"
#include "portal/settings.h"
#include "tests/support/files.h"
#include "tests/support/seed.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Found by their names, so that no new one can be left leading to Google. */
static void add_urls(const struct cloud *cloud, struct buf *text)
{
    for (const struct config_key *key = settings_keys; key->name; key++) {
        const size_t length = strlen(key->name);
        if (text_starts_with(key->name, "google_") && text_equal(key->name + length - 4, "_url"))
            buf_printf(text, "%s = %s/%.*s\n", key->name, cloud->url,
                       (int)(length - strlen("google__url")), key->name + strlen("google_"));
    }
}

void cloud_configure(struct cloud *cloud, const char *settings)
{
    struct site *site = cloud->site;
    AUTO_BUF struct buf text = {0};
    add_urls(cloud, &text);
    buf_printf(&text, "url = %s\ngoogle_vm_account = %s\n%s", site->url,
               geteuid() == 0 ? "nobody" : getpwuid(geteuid())->pw_name, settings);
    site_stop(site);
    file_with(site, "portal/portal.conf", buf_text(&text));
    site_start(site);
}

struct cloud *cloud_new(struct site *site, const char *settings)
{
    struct cloud *cloud = xcalloc(1, sizeof *cloud);
    cloud->site = site;
    cloud->google = process_start((struct launch){
        .argv = WORDS("node", "tests/google/server.mjs", site_path(site, "portal/key.json"))});
    process_wait_for(&cloud->google, " is ready\n");
    cloud->url = site_text(site, "http://127.0.0.1:%ld",
                           strtol(cloud->google.out + strlen("port "), NULL, 10));
    cloud_configure(cloud, settings);
    return cloud;
}

void cloud_free(struct cloud *cloud)
{
    assert_string_equal(cloud_state(cloud, "violations"), "[]");
    process_has_ended(&cloud->site->portal);
    assert_lacks(cloud->site->portal.err, "ya29.");
    process_free(&cloud->google);
    free(cloud);
}

int cloud_setup(void **state)
{
    struct site *site = site_new("");
    seed_user(site, PERSON, "Maria", NULL);
    *state = cloud_new(site, *state);
    return 0;
}

int cloud_teardown(void **state)
{
    void *site = ((struct cloud *)*state)->site;
    cloud_free(*state);
    return site_teardown(&site);
}

const char *with_quotes(struct site *site, const char *text)
{
    AUTO_FREE char *copy = xstrdup(text);
    for (char *c = copy; (c = strchr(c, '\''));)
        *c = '"';
    return site_text(site, "%s", copy);
}

static void on_state(void *state, const struct http_reply *reply)
{
    assert_int_equal(reply->status, 200);
    *(json_t **)state = json_loads(reply->body, 0, NULL);
}

json_t *cloud_order(struct cloud *cloud, const char *orders)
{
    struct site *site = cloud->site;
    json_t *state = NULL;
    struct http *http = http_new(site->loop, &(struct http_tls){.third_party = true});
    http_send(http, &(struct http_request){HTTP_POST, site_text(site, "%s/test", cloud->url),
                                           with_quotes(site, orders), .timeout = WAIT_TIMEOUT,
                                           .done = on_state, .context = &state});
    while (!state)
        loop_turn(site->loop);
    http_free(http);
    return site_keep(site, state);
}

int cloud_requests(struct cloud *cloud, const char *text)
{
    const json_t *requests = json_object_get(cloud_order(cloud, "{}"), "requests");
    int count = 0;
    for (size_t i = 0; i < json_array_size(requests); i++)
        count += strstr(json_string_value(json_array_get(requests, i)), text) != NULL;
    return count;
}

static const json_t *state_at(struct cloud *cloud, const char *path)
{
    AUTO_STRLIST struct strlist keys = {0};
    strlist_split(&keys, path, " ");
    const json_t *part = cloud_order(cloud, "{}");
    for (size_t i = 0; i < keys.count; i++)
        part = json_object_get(part, keys.items[i]);
    return part;
}

const char *cloud_state(struct cloud *cloud, const char *path)
{
    const json_t *part = state_at(cloud, path);
    AUTO_FREE char *text = part ? json_encode(part) : xstrdup("");
    return site_text(cloud->site, "%s", json_is_string(part) ? json_string_value(part) : text);
}

const char *cloud_run_field(struct cloud *cloud, const char *field)
{
    return json_text(call_get(cloud->site->admin, "/v1/users/" PERSON "/provisioning"), field);
}

const char *cloud_source_field(struct cloud *cloud, const char *source, const char *field)
{
    const json_t *rows =
        json_object_get(call_get(cloud->site->admin, "/v1/google/sources"), "rows");
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (text_equal(json_text(json_array_get(rows, i), "name"), source))
            return json_text(json_array_get(rows, i), field);
    return "off";
}

const char *cloud_boot(struct cloud *cloud, const char *machine)
{
    static const char *const stand_ins[] = {"bin/systemctl", "bin/useradd"};
    struct site *site = cloud->site;
    mkdir(site_path(site, "bin"), 0700);
    for (size_t i = 0; i < COUNT(stand_ins); i++)
        assert_int_equal(chmod(file_with(site, stand_ins[i], "#!/bin/sh\necho \"$0 $*\"\n"), 0700),
                         0);
    const json_t *items = state_at(cloud, site_text(site, "instances %s metadata items", machine));
    const char *script = file_with(site, "startup", json_text(json_array_get(items, 0), "value"));
    AUTO_PROCESS struct process boot = process_run((struct launch){
        WORDS("sh", script),
        .environment = WORDS(site_text(site, "PATH=%s/bin:%s:%s", site->folder,
                                       getenv("SANDBOX_TEST_BIN"), getenv("PATH")),
                             site_text(site, "SANDBOX_AGENT_FOLDERS=%s/agents", site->folder))});
    return site_text(site, "%s%s", boot.out, boot.err);
}

void cloud_provision(struct cloud *cloud)
{
    ADMIN(cloud->site->admin, "users", "provision", PERSON, "--no-wait");
    WAIT_UNTIL(text_equal(cloud_run_field(cloud, "step"), "join"));
    assert_contains(cloud_boot(cloud, MACHINE), "Joined as vm-maria");
    WAIT_UNTIL(text_equal(cloud_run_field(cloud, "status"), "done"));
}

const char *log_entry_text(struct site *site, struct log_entry entry)
{
    const char *project = entry.project ? entry.project : PROJECT;
    const struct time_text time = clock_rfc3339((clock_now() - entry.age) / MINUTE * MINUTE);
    return site_text(
        site,
        "{%s'insertId':'%s','timestamp':'%.19s.123456789Z','receiveTimestamp':'%s',"
        "'logName':'projects/%s/logs/cloudaudit.googleapis.com%%2Fdata_access',"
        "'resource':{'type':'audited_resource','labels':{'project_id':'%s'}},"
        "'protoPayload':{%s'serviceName':'aiplatform.googleapis.com',"
        "'methodName':'google.cloud.aiplatform.v1.PredictionService.StreamRawPredict',"
        "'resourceName':'projects/4151/locations/%s/publishers/anthropic/models/claude-opus-5',"
        "'authenticationInfo':{'principalEmail':'sandbox-vm@%s.iam.gserviceaccount.com'},"
        "'requestMetadata':{'callerIp':'10.0.0.7'},'request':{'text':'a secret prompt'}}}",
        entry.more ? entry.more : "", entry.id, time.text, clock_rfc3339(clock_now()).text, project,
        project, entry.payload ? entry.payload : "", entry.location ? entry.location : "eu",
        project);
}
