#include "demo/sandboxes.h"

#include "base/file.h"
#include "base/text.h"
#include "connect/state.h"
#include "demo/process.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#define START_TIMEOUT (10 * SECOND)
#define RECONNECT_DELAY (3 * SECOND)

/* A file for a stop to keep, some output for the byte counts, a job that outlives the shell, for
 * the cut to find, and a host for the sandbox's page. That host is the demo's own portal, so
 * allowing it reaches nothing else. */
#define WORK                                                                                       \
    "date >>notes.txt; "                                                                           \
    "setsid sleep 86400 </dev/null >/dev/null 2>&1 & while date; do sleep 2; "                     \
    "(exec 3<>/dev/tcp/127.0.0.1/${HTTPS_PROXY##*:} && "                                           \
    "printf 'CONNECT %s HTTP/1.1\\r\\n\\r\\n' >&3 && read -r _ <&3) 2>/dev/null; done"

enum {
    RESIDENTS = 3
};

/* So that no two of them look alike. */
static const struct {
    bool ephemeral;
    const char *egress;
    bool has_folder;
} shapes[RESIDENTS] = {
    {false, "default", true}, {true, "default", false}, {false, "packages", false}};

struct resident {
    const struct device *device;
    const struct person *owner;
    char *laptop_folder;
    pid_t agent;
    pid_t ssh;
    int64_t connect_at;
};

struct sandboxes {
    struct sandbox_plan plan;
    struct identity admin;
    struct resident residents[RESIDENTS];
    size_t count;
    char *log;
    char *work;
    pthread_t thread;
    int stop_fd;
};

/* False once it is time to stop. */
static bool rest(const struct sandboxes *sandboxes, int milliseconds)
{
    return poll(&(struct pollfd){.fd = sandboxes->stop_fd, .events = POLLIN}, 1, milliseconds) <= 0;
}

/* Takes the reference to the body. */
static bool set(const struct sandboxes *sandboxes, const json_t *vm, const char *verb, json_t *body,
                struct error *err)
{
    AUTO_JSON json_t *taken = body;
    AUTO_FREE char *path = api_path("vms", json_text(vm, "id"), verb);
    AUTO_JSON json_t *reply =
        call_portal(&sandboxes->admin, (struct api_request){path, .body = taken}, err);
    return reply != NULL;
}

static bool add_setting(const char *agent_folder, const char *key, const char *value,
                        struct error *err)
{
    AUTO_FREE char *before = file_read_in(agent_folder, "agent.conf", err);
    AUTO_FREE char *after = before ? xasprintf("%s%s = %s\n", before, key, value) : NULL;
    return after && file_write_in(agent_folder, "agent.conf", after, FILE_PRIVATE, err);
}

static bool connect_folder(const struct sandboxes *sandboxes, const json_t *vm,
                           const char *agent_folder, struct error *err)
{
    AUTO_FREE char *given = path_join(sandboxes->plan.folder, "handbook");
    AUTO_FREE char *folder =
        folder_create(given, err) && chmod(given, 0755) == 0 ? realpath(given, NULL) : NULL;
    return folder && add_setting(agent_folder, "folder_roots", folder, err) &&
           file_write_in(folder, "README", "A folder of the host's, read-only.\n", FILE_PUBLIC,
                         err) &&
           set(sandboxes, vm, "/connect", json_pack("{so}", "path", json_from_text(folder)), err);
}

static bool start_agent(const struct sandboxes *sandboxes, struct resident *resident,
                        struct error *err)
{
    const struct sandbox_plan *plan = &sandboxes->plan;
    const ptrdiff_t n = resident - sandboxes->residents;
    AUTO_FREE char *name = xasprintf("vm-%s", resident->owner->given);
    AUTO_FREE char *address = free_loopback_address();
    AUTO_JSON json_t *body = json_pack("{sbssssss}", "ephemeral", shapes[n].ephemeral, "name", name,
                                       "user", resident->owner->email, "address", address);
    AUTO_JSON json_t *vm =
        call_portal(&sandboxes->admin, (struct api_request){"/v1/vms", .body = body}, err);
    if (!vm)
        return false;

    AUTO_FREE char *folder = xasprintf("%s/vms/%s", plan->folder, name);
    AUTO_FREE char *ca = path_join(plan->folder, "admin/ca.pem");
    if (!spawn_succeeds(spawn(sandboxes->log, json_text(vm, "token"),
                              ARGV("sandbox-agent", "join", "--dir", folder, "--portal", plan->url,
                                   "--ca", ca, "--token", "-"))))
        return fail(err, ERROR_FAILED, "sandbox-agent could not join: see %s", sandboxes->log);
    if ((plan->sshd && !add_setting(folder, "sshd", plan->sshd, err)) ||
        !set(sandboxes, vm, "/egress", json_pack("{ss}", "egress", shapes[n].egress), err) ||
        (shapes[n].has_folder && !connect_folder(sandboxes, vm, folder, err)))
        return false;
    resident->agent =
        spawn(sandboxes->log, "",
              ARGV("sandbox-agent", "run", "--ephemeral", "--dir", folder, "--listen", address));
    return true;
}

/* A laptop that is cut off keeps trying, as its thief would, and gets in again after a release. */
static void keep_connected(struct sandboxes *sandboxes, int64_t delay)
{
    for (struct resident *resident = sandboxes->residents;
         resident < sandboxes->residents + sandboxes->count; resident++) {
        if (resident->ssh && spawn_has_ended(resident->ssh)) {
            resident->ssh = 0;
            resident->connect_at = clock_steady() + delay;
        }
        if (!resident->ssh && resident->agent && clock_steady() >= resident->connect_at)
            resident->ssh = spawn("/dev/null", "",
                                  ARGV("sandbox-connect", "--dir", resident->laptop_folder, "ssh",
                                       "--", sandboxes->work));
    }
}

static bool await_sessions(struct sandboxes *sandboxes, struct error *err)
{
    for (const int64_t began = clock_steady();
         clock_steady() - began < START_TIMEOUT && rest(sandboxes, 20);) {
        AUTO_JSON json_t *page =
            call_portal(&sandboxes->admin, (struct api_request){.path = "/v1/vms"}, err);
        size_t running = 0;
        size_t in_use = 0;
        size_t i = 0;
        json_t *vm = NULL;
        json_array_foreach (json_object_get(page, "rows"), i, vm) {
            if (text_equal(json_text(vm, "actual"), "failed"))
                return fail(err, ERROR_FAILED, "%s", json_text(vm, "detail"));
            running += text_equal(json_text(vm, "actual"), "running");
            in_use += json_number(vm, "sessions") > 0;
        }
        if (!page || in_use == sandboxes->count)
            return page != NULL;
        if (running == sandboxes->count)
            keep_connected(sandboxes, SECOND / 4);
    }
    return fail(err, ERROR_FAILED, "ssh did not connect: see %s", sandboxes->log);
}

static void *run(void *context)
{
    struct sandboxes *sandboxes = context;
    AUTO_ERROR struct error err = {0};
    bool fine = true;
    for (size_t i = 0; fine && i < sandboxes->count; i++)
        fine = start_agent(sandboxes, &sandboxes->residents[i], &err);
    fine = fine && await_sessions(sandboxes, &err);
    if (rest(sandboxes, 0))
        sandboxes->plan.settled(sandboxes->plan.context, fine ? NULL : &err);
    while (rest(sandboxes, SECOND / 4))
        keep_connected(sandboxes, RECONNECT_DELAY);

    /* Done on this thread, because a child gets SIGTERM when the thread that started it ends. */
    for (size_t i = 0; i < sandboxes->count; i++) {
        spawn_end(sandboxes->residents[i].ssh);
        spawn_end(sandboxes->residents[i].agent);
    }
    return NULL;
}

static bool write_laptop(const struct sandbox_plan *plan, const struct resident *resident,
                         struct error *err)
{
    const struct portal *portal = plan->portal;
    AUTO_KEY EVP_PKEY *key = key_generate();
    AUTO_ISSUED struct issued cert = authority_issue(
        &portal_keys(portal)->issuing, key, HOLDER_DEVICE, resident->device->id,
        validity_from(resident->device->last_renewed, portal->settings.device_certificate_life));
    AUTO_JSON json_t *reply =
        json_pack("{ssss}", "certificate", cert.pem, "authorities", portal_keys(portal)->bundle);
    return folder_create(resident->laptop_folder, err) &&
           state_save(resident->laptop_folder, plan->url, key, reply, err);
}

/* Maria's laptop, and the next that are in use by people whose VMs would have other names. */
static bool choose_residents(struct sandboxes *sandboxes, struct error *err)
{
    const struct organisation *organisation = sandboxes->plan.organisation;
    AUTO_STRLIST struct strlist names = {0};
    for (size_t i = 0; i < organisation->device_count && sandboxes->count < RESIDENTS; i++) {
        const struct device *device = &organisation->devices[i];
        const struct person *owner = &organisation->people[device->owner];
        if (device->fate != FATE_ACTIVE || strlist_has(&names, owner->given))
            continue;
        strlist_add(&names, owner->given);
        struct resident *resident = &sandboxes->residents[sandboxes->count++];
        *resident =
            (struct resident){device, owner,
                              .laptop_folder = xasprintf("%s/laptops/%s", sandboxes->plan.folder,
                                                         device->machine.name)};
        if (!write_laptop(&sandboxes->plan, resident, err))
            return false;
    }
    return true;
}

static void sandboxes_free(struct sandboxes *sandboxes)
{
    for (size_t i = 0; i < sandboxes->count; i++)
        free(sandboxes->residents[i].laptop_folder);
    identity_free(&sandboxes->admin);
    free(sandboxes->log);
    free(sandboxes->work);
    free(sandboxes);
}

struct sandboxes *sandboxes_start(const struct sandbox_plan *plan, struct error *err)
{
    struct sandboxes *sandboxes = xcalloc(1, sizeof *sandboxes);
    sandboxes->plan = *plan;
    sandboxes->log = path_join(plan->folder, "agents.log");
    sandboxes->work = xasprintf(WORK, plan->url + strlen("https://"));
    AUTO_FREE char *ca = path_join(plan->folder, "admin/ca.pem");
    AUTO_FREE char *cert = path_join(plan->folder, "admin/cert.pem");
    AUTO_FREE char *key = path_join(plan->folder, "admin/key.pem");
    if (!identity_set_portal(&sandboxes->admin, plan->url, err) ||
        !identity_read_authorities(&sandboxes->admin, ca, err) ||
        !identity_read_certificate(&sandboxes->admin, cert, key, err) ||
        !choose_residents(sandboxes, err)) {
        sandboxes_free(sandboxes);
        return NULL;
    }
    sandboxes->stop_fd = eventfd(0, EFD_CLOEXEC);
    if (sandboxes->stop_fd < 0 || pthread_create(&sandboxes->thread, NULL, run, sandboxes) != 0)
        fatal("cannot start a thread");
    return sandboxes;
}

void sandboxes_stop(struct sandboxes *sandboxes)
{
    if (!sandboxes)
        return;
    eventfd_write(sandboxes->stop_fd, 1);
    pthread_join(sandboxes->thread, NULL);
    close(sandboxes->stop_fd);
    sandboxes_free(sandboxes);
}
