#include "tests/support/model/world.h"

#include "base/file.h"
#include "base/text.h"
#include "tests/support/host.h"
#include "tests/support/model/plan.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEIGHBOUR "bob@example.com"

/* Each takes the name that the process is to have in /proc. The first waits on an empty pipe, since
 * to run sleep ten times a second in every session would keep a core busy. */
#define TICKER                                                                                     \
    "exec -a %s bash -c 'exec 9<> <(:) && while echo $EPOCHREALTIME; do read -t .1 -u 9; done'"
#define DETACHED                                                                                   \
    "setsid -f bash -c 'trap \"\" HUP TERM; exec -a %s sleep 1800' </dev/null >/dev/null 2>&1"

#define FILE_NAME "file-%zu"
#define FILE_TEXT "This is the text of file %zu."

/* The port tells this world's processes from those of any other test. */
static char *name_prefix(const struct world *world)
{
    return xasprintf("model-%d-%u-", getpid(), (unsigned)world->site->port);
}

static const char *process_name(const struct world *world, size_t laptop, size_t vm)
{
    AUTO_FREE char *prefix = name_prefix(world);
    return site_text(world->site, "%s%zu", prefix, laptop * MODEL_VMS + vm);
}

struct census world_census(const struct world *world)
{
    AUTO_FREE char *prefix = name_prefix(world);
    struct census census = {0};
    glob_t found;
    assert_int_equal(glob("/proc/[0-9]*/cmdline", GLOB_NOSORT, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char name[64] = "";
        int64_t pair = 0;
        const int fd = open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            continue;
        if (read(fd, name, sizeof name - 1) > 0 && text_starts_with(name, prefix) &&
            text_to_number(name + strlen(prefix), &pair))
            census.processes[pair / MODEL_VMS][pair % MODEL_VMS] =
                (pid_t)strtol(found.gl_pathv[i] + strlen("/proc/"), NULL, 10);
        close(fd);
    }
    globfree(&found);
    return census;
}

static bool has_file(const struct world *world, size_t vm, const char *homes, size_t file)
{
    AUTO_FREE char *pattern = xasprintf("%s/%s/" FILE_NAME, world->vms[vm]->folder, homes, file);
    AUTO_FREE char *expected = xasprintf(FILE_TEXT, file);
    glob_t found = {0};
    bool whole = false;
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; !whole && i < found.gl_pathc; i++) {
        AUTO_ERROR struct error err = {0};
        AUTO_FREE char *text = file_read(found.gl_pathv[i], &err);
        whole = text_equal(text, expected);
    }
    globfree(&found);
    return whole;
}

bool world_has_file_in_home(const struct world *world, size_t vm, size_t file)
{
    return has_file(world, vm, "home", file);
}

bool world_has_file_set_aside(const struct world *world, size_t vm, size_t file)
{
    return has_file(world, vm, "set-aside/*/home", file);
}

int64_t world_latest_tick(struct world_session *session)
{
    process_has_ended(&session->ssh);
    double latest = 0;
    for (const char *line = session->ssh.out; line && *line; line = strchr(line + 1, '\n')) {
        const double seconds = strtod(line, NULL);
        latest = GREATER(latest, seconds);
    }
    return (int64_t)(latest * SECOND);
}

static struct laptop aimed_at(const struct world *world, size_t laptop, size_t vm)
{
    struct laptop aimed = world->laptops[laptop];
    aimed.vm = world->vms[vm];
    return aimed;
}

/* A login with a kept key also leaves a detached process, as a thief would. */
static struct world_session *start_session(struct world *world, size_t laptop, size_t vm,
                                           bool with_kept_key)
{
    const struct laptop aimed = aimed_at(world, laptop, vm);
    const char *name = process_name(world, laptop, vm);
    const char *command = with_kept_key ? site_text(world->site, DETACHED "; " TICKER, name, name)
                                        : site_text(world->site, TICKER, name);
    struct world_session *session = xcalloc(1, sizeof *session);
    *session = (struct world_session){laptop, vm, .began = clock_now(), .next = world->sessions};
    world->sessions = session;
    session->ssh = with_kept_key
                       ? ssh_with_key(aimed.vm, world->keys[laptop][vm], world->account, command)
                       : laptop_start(&aimed, command);
    return session;
}

void world_try_key(struct world *world, size_t laptop, size_t vm)
{
    if (world->keys[laptop][vm])
        start_session(world, laptop, vm, true);
}

static bool is_answered(struct world_session *session)
{
    return process_has_ended(&session->ssh) || *session->ssh.out;
}

void world_await_logins(struct world *world, const struct model *model)
{
    for (struct world_session *session = world->sessions; session; session = session->next) {
        const int64_t lease_end = world->lease_ends[session->vm];
        const bool may_pause = !model_in_contact(model, session->vm) && session->began < lease_end;
        WAIT_UNTIL(is_answered(session) || (may_pause && clock_now() > lease_end));
    }
}

/* On a busy machine a lease can lapse, and the VM is then right to refuse for a moment. */
static void keep_trying(int64_t began, const struct process *ssh)
{
    if (clock_steady() - began > WAIT_TIMEOUT)
        fail_msg("a laptop that is not blocked cannot get in:\n%s", ssh->err);
    test_keep_waiting(clock_steady(), "", __FILE__, __LINE__);
}

static void open_session(struct world *world, size_t laptop, size_t vm, bool with_kept_key)
{
    for (const int64_t began = clock_steady();;) {
        struct world_session *session = start_session(world, laptop, vm, with_kept_key);
        WAIT_UNTIL(is_answered(session));
        if (*session->ssh.out)
            return;
        keep_trying(began, &session->ssh);
    }
}

static void run_command(struct world *world, size_t laptop, size_t vm, const char *command)
{
    const struct laptop aimed = aimed_at(world, laptop, vm);
    for (const int64_t began = clock_steady();;) {
        AUTO_PROCESS struct process ssh = laptop_start(&aimed, command);
        if (process_wait(&ssh) == 0)
            return;
        keep_trying(began, &ssh);
    }
}

static void detach(struct world *world, size_t laptop, size_t vm)
{
    run_command(world, laptop, vm,
                site_text(world->site, DETACHED, process_name(world, laptop, vm)));
    WAIT_UNTIL(world_census(world).processes[laptop][vm]);
}

/* Once a VM has lost contact, only a kept key can reach it. */
static void connect_laptop(struct world *world, const struct model *model, struct step step)
{
    if (model_admits(model, step.laptop, step.vm))
        open_session(world, step.laptop, step.vm, false);
    else if (model_in_contact(model, step.vm))
        start_session(world, step.laptop, step.vm, false);
    else
        world_try_key(world, step.laptop, step.vm);
    world_await_logins(world, model);
}

static void keep_keys(struct world *world, const struct model *model, size_t laptop)
{
    for (size_t vm = 0; vm < MODEL_VMS; vm++) {
        if (!model_trusts(model, laptop) || !model_pairs(model, laptop, vm) ||
            !model_wants_running(model, vm))
            continue;
        const struct laptop aimed = aimed_at(world, laptop, vm);
        if (!world->keys[laptop][vm])
            world->keys[laptop][vm] = laptop_new_key(world->site);
        laptop_certify(&aimed, world->keys[laptop][vm]);
    }
}

/* Unlike laptop_new, this gives the laptop a serial, and needs no VM to be in contact. */
static void enroll(struct world *world, const struct model *model)
{
    struct site *site = world->site;
    const size_t index = world->laptop_count++;
    const char *name = site_text(site, "laptop-%zu", index);
    struct caller *device =
        seed_device(site, model->laptops[index].neighbours ? NEIGHBOUR : VM_OWNER, name,
                    site_text(site, "C02XK%04zu", model->laptops[index].machine));
    const char *folder = site_path(site, name);
    TOOL(site, "mkdir", "-m", "700", folder);
    staff_write(site, site_text(site, "%s/connect.conf", name),
                site_text(site, "portal = %s\n", site->url));
    staff_write(site, site_text(site, "%s/ca.pem", name), device->identity.authorities);
    staff_write(site, site_text(site, "%s/device.pem", name),
                site_text(site, "%s%s", device->identity.key, device->identity.cert));
    const char *config = site_text(site, "KexAlgorithms curve25519-sha256\n%s",
                                   TOOL(site, "sandbox-connect", "--dir", folder, "ssh-config"));
    world->laptops[index] = (struct laptop){
        .device = device,
        .folder = folder,
        .config = staff_write(site, site_text(site, "%s/ssh_config", name), config)};
    keep_keys(world, model, index);
}

/* The command goes on to wait for the VM, which may be out of contact. */
static void switch_as_owner(struct world *world, struct step step)
{
    struct vm *vm = world->vms[step.vm];
    const bool stops = step.kind == STEP_OWNER_STOP;
    AUTO_PROCESS struct process command =
        START("sandbox-connect", "--dir", world->laptops[step.laptop].folder,
              stops ? "stop" : "start", vm->name, stops ? "--yes" : NULL);
    const char *wanted = stops ? "stopped" : "running";
    WAIT_UNTIL(process_has_ended(&command) || text_equal(vm_field(vm, "wanted"), wanted));
    if (!text_equal(vm_field(vm, "wanted"), wanted))
        fail_msg("the owner's command exited with %d:\n%s", command.exit_code, command.err);
}

/* A paused portal's folder is what a crash at that moment would leave. */
static void take_snapshot(struct world *world, const char *name)
{
    struct site *site = world->site;
    if (world->snapshot)
        folder_remove(world->snapshot);
    world->snapshot = site_path(site, name);
    if (site->portal.pid)
        site_pause(site);
    TOOL(site, "cp", "-a", site->portal_folder, world->snapshot);
    site_resume(site);
}

static void roll_back(struct world *world)
{
    struct site *site = world->site;
    if (site->portal.pid)
        site_kill(site);
    folder_remove(site->portal_folder);
    TOOL(site, "cp", "-a", world->snapshot, site->portal_folder);
    site_start(site);
}

static void take_portal_step(struct world *world, const struct model *model, struct step step)
{
    struct site *site = world->site;
    const char *name = site_text(site, "%s-%zu", plan_step_name(step.kind), model->steps);
    switch (step.kind) {
    case STEP_KILL_PORTAL:
        site_kill(site);
        break;
    case STEP_STOP_PORTAL:
        site_stop(site);
        break;
    case STEP_START_PORTAL:
        site_start(site);
        break;
    case STEP_BACKUP:
        world->backup = host_backup(site, name);
        break;
    case STEP_EXPORT:
        world->export = host_export(site, site_text(site, "%s.jsonl", name), NULL);
        break;
    case STEP_RESTORE_REPLAY:
        host_restore(site, world->backup);
        HOST(site, EXIT_DONE, "replay", world->export);
        break;
    case STEP_RESTORE_ACCEPT:
        host_restore(site, world->backup);
        HOST(site, EXIT_DONE, "accept-risk", "--reason", "there is no export");
        break;
    case STEP_SNAPSHOT:
        take_snapshot(world, name);
        break;
    case STEP_ROLLBACK:
        roll_back(world);
        break;
    default:
        fail_msg("nothing takes the step %s", plan_step_name(step.kind));
    }
}

static void take_vm_step(struct world *world, const struct model *model, struct step step)
{
    struct vm *vm = world->vms[step.vm];
    switch (step.kind) {
    case STEP_OWNER_STOP:
    case STEP_OWNER_START:
        switch_as_owner(world, step);
        break;
    case STEP_STAFF_STOP:
        vm_change(vm, "stop");
        break;
    case STEP_STAFF_START:
        vm_change(vm, "start");
        break;
    case STEP_REVOKE_VM:
        vm_change(vm, "revoke");
        break;
    case STEP_KILL_AGENT:
        vm_kill(vm);
        break;
    case STEP_STOP_AGENT:
        vm_stop(vm);
        break;
    case STEP_START_AGENT:
        vm_launch(vm);
        break;
    case STEP_PARTITION:
        vm_partition(vm);
        break;
    case STEP_HEAL:
        vm_reconnect(vm);
        break;
    default:
        take_portal_step(world, model, step);
    }
}

void world_take_step(struct world *world, const struct model *model, struct step step)
{
    struct site *site = world->site;
    struct model after = *model;
    model_apply(&after, step);
    switch (step.kind) {
    case STEP_CONNECT:
        connect_laptop(world, model, step);
        break;
    case STEP_DETACH:
        detach(world, step.laptop, step.vm);
        break;
    case STEP_WRITE:
        run_command(world, step.laptop, step.vm,
                    site_text(site, "printf '" FILE_TEXT "' >~/" FILE_NAME, model->file_count,
                              model->file_count));
        break;
    case STEP_ENROLL:
    case STEP_ENROLL_AGAIN:
        enroll(world, &after);
        break;
    case STEP_HOLD:
    case STEP_REVOKE:
        keep_keys(world, model, step.laptop);
        device_change(site->admin, world->laptops[step.laptop].device, plan_step_name(step.kind));
        break;
    case STEP_RELEASE:
        device_change(site->admin, world->laptops[step.laptop].device, "release");
        break;
    default:
        take_vm_step(world, model, step);
    }
    for (size_t vm = 0; vm < MODEL_VMS; vm++)
        if (model_in_contact(model, vm) && !model_in_contact(&after, vm))
            world->lease_ends[vm] = clock_now() + WORLD_LEASE;
}

void world_nudge(struct world *world, size_t vm)
{
    struct site *site = world->site;
    call_post(site->admin, site_text(site, "/v1/vms/%s/limit", world->vms[vm]->id),
              json_pack("{sI}", "idle_seconds", (json_int_t)(DAY / SECOND + ++world->nudges)));
}

/* The first sessions use the kept keys, which shows that a later refusal of one means something. */
void world_open(struct world *world)
{
    const struct model model = model_new();
    struct site *site = world->site = site_new("lease = 2s");
    seed_user(site, VM_OWNER, NULL, NULL);
    seed_user(site, NEIGHBOUR, NULL, NULL);
    struct vm *first = world->vms[MODEL_LASTING_VM] =
        vm_run_on(site, plan_vm_name(MODEL_LASTING_VM), VM_OWNER);
    first->lasting = true;
    vm_use_relay(first);
    world->account = vm_field(first, "account");
    world->vms[MODEL_EPHEMERAL_VM] =
        vm_add_ephemeral(first, plan_vm_name(MODEL_EPHEMERAL_VM), VM_OWNER);
    world->vms[MODEL_NEIGHBOUR_VM] = vm_add(first, plan_vm_name(MODEL_NEIGHBOUR_VM), NEIGHBOUR);
    for (struct vm *vm = first->next; vm; vm = vm->next) {
        vm_join(vm);
        vm->relay = relay_start(site->port);
        vm_configure(vm, "portal", relay_url(vm->relay));
        vm->lasting = true;
        vm_start(vm);
    }
    while (world->laptop_count < model.laptop_count)
        enroll(world, &model);
    for (size_t laptop = 0; laptop < model.laptop_count; laptop++)
        for (size_t vm = 0; vm < MODEL_VMS; vm++)
            if (model_pairs(&model, laptop, vm))
                open_session(world, laptop, vm, true);
}

/* The portal goes first, or the agent that clears up after a revoked VM would exit at once. */
void world_close(struct world *world)
{
    while (world->sessions) {
        struct world_session *session = world->sessions;
        world->sessions = session->next;
        process_free(&session->ssh);
        free(session);
    }
    if (world->site && world->site->portal.pid)
        site_stop(world->site);

    /* A killed agent leaves its cgroup behind, even if nothing ran in the sandbox. */
    for (struct vm *vm = world->vms[MODEL_LASTING_VM]; vm; vm = vm->next)
        if (!vm->agent.pid && vm->agent.exit_code == 128 + SIGKILL)
            vm_launch(vm);
    void *first = world->vms[MODEL_LASTING_VM];
    if (first)
        vm_teardown(&first);
    *world = (struct world){0};
}
