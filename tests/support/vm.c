#include "tests/support/vm.h"

#include "base/file.h"
#include "base/text.h"
#include "tests/support/net/network.h"
#include "tests/support/net/socket.h"

#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An account that every system has, so that none need be made. */
#define OTHER_USER "nobody"
#define OTHER_ID "65534"

static const struct vm_mode modes[] = {
    {"rootless container", "container", .rootless = true},
    {"rootless vm", "vm", .rootless = true},
    {"root container", "container", .rootless = false},
    {"root vm", "vm", .rootless = false},
    {"root container without cgroups", "container", .cgroups = "off"},
    {"root vm without cgroups", "vm", .cgroups = "off"},
};

static const char *vm_account = OTHER_USER;

/* cmocka hands a set-up only the test's own settings. */
static const struct vm_mode *chosen_mode;

/* A test whose set-up fails gets no teardown, and these may lie outside the test's folder. */
static struct strlist bases;

__attribute__((destructor)) static void remove_bases(void)
{
    for (size_t i = 0; i < bases.count; i++)
        folder_remove(bases.items[i]);
    strlist_free(&bases);
}

static void must_succeed(struct process process)
{
    if (process.exit_code != 0)
        fail_msg("it exited with %d:\n%s", process.exit_code, process.err);
    process_free(&process);
}

static bool changes_user(const struct vm *vm)
{
    return vm->mode->rootless && geteuid() == 0;
}

/* The other user may be unable to reach the build or the test's folder, and so gets copies. */
static void make_base(struct vm *vm)
{
    struct site *site = vm->site;
    AUTO_FREE char *base =
        xasprintf("%s/sandbox-vm.XXXXXX", changes_user(vm) ? "/tmp" : site->folder);
    assert_non_null(mkdtemp(base));
    strlist_add(&bases, base);
    vm->base = site_text(site, "%s", base);
    vm->folder = site_text(site, "%s/agent", base);
    must_succeed(RUN("cp", site->ca_path, base));
    AUTO_FREE char *built = process_path("sandbox-agent");
    vm->program = site_text(site, "%s", built);
    if (!changes_user(vm))
        return;
    programs_copy("sandbox-agent", base);
    must_succeed(RUN("chown", "-R", site_text(site, "%s:%s", OTHER_ID, OTHER_ID), base));
    vm->program = site_text(site, "%s/bin/sandbox-agent", base);
}

static struct vm *new_vm(struct site *site, const char *name, const char *owner, bool ephemeral)
{
    struct vm *vm = xcalloc(1, sizeof *vm);
    *vm =
        (struct vm){site, chosen_mode ? chosen_mode : &modes[geteuid() == 0 ? 2 : 0], .name = name};
    vm->reservation = socket_reserve(&vm->port);
    make_base(vm);
    const json_t *added =
        call_post(site->admin, "/v1/vms",
                  json_pack("{sbssssss}", "ephemeral", ephemeral, "name", name, "user", owner,
                            "address", site_text(site, "127.0.0.1:%u", (unsigned)vm->port)));
    vm->id = json_text(added, "id");
    vm->token = json_text(added, "token");
    return vm;
}

static struct vm *follow(struct vm *first, struct vm *vm)
{
    vm->next = first->next;
    first->next = vm;
    return vm;
}

struct vm *vm_add(struct vm *first, const char *name, const char *owner)
{
    return follow(first, new_vm(first->site, name, owner, false));
}

struct vm *vm_add_ephemeral(struct vm *first, const char *name, const char *owner)
{
    return follow(first, new_vm(first->site, name, owner, true));
}

static struct process start_agent(const struct vm *vm, const char *const *words, const char *input)
{
    AUTO_STRLIST struct strlist argv = {0};
    if (changes_user(vm))
        strlist_split(&argv,
                      "setpriv --reuid " OTHER_ID " --regid " OTHER_ID
                      " --clear-groups --pdeathsig keep",
                      " ");
    strlist_add(&argv, vm->program);
    for (; *words; words++)
        strlist_add(&argv, *words);
    return process_start((struct launch){(const char *const *)argv.items, input, vm->environment});
}

void vm_use_account(const char *name)
{
    vm_account = name;
}

struct process vm_try_join(struct vm *vm, const char *token)
{
    const bool names_account = text_equal(vm->mode->kind, "vm") && !vm->mode->rootless;
    const char *account = site_text(vm->site, "--account=%s", vm_account);
    struct process join =
        start_agent(vm,
                    WORDS("join", "--dir", vm->folder, "--portal", vm->site->url, "--ca",
                          site_text(vm->site, "%s/ca.pem", vm->base), "--token", "-", "--kind",
                          vm->mode->kind, names_account ? account : NULL),
                    token);
    process_wait(&join);
    return join;
}

void vm_join(struct vm *vm)
{
    must_succeed(vm_try_join(vm, vm->token));
    if (vm->mode->cgroups)
        vm_configure(vm, "cgroups", vm->mode->cgroups);

    /* The machine's own nftables rules are never a test's to change. */
    if (!network_is_private())
        vm_configure(vm, "firewall", "off");
}

const char *vm_path(struct vm *vm, const char *name)
{
    return site_text(vm->site, "%s/%s", vm->folder, name);
}

void vm_configure(struct vm *vm, const char *key, const char *value)
{
    must_succeed(RUN("sed", "-i", site_text(vm->site, "s|^#*%s =.*|%s = %s|", key, key, value),
                     vm_path(vm, "agent.conf")));
}

void vm_launch(struct vm *vm)
{
    const char *listen = site_text(vm->site, "127.0.0.1:%u", (unsigned)vm->port);
    process_free(&vm->agent);
    vm->agent = start_agent(
        vm,
        WORDS("run", "--dir", vm->folder, "--listen", listen, vm->lasting ? NULL : "--ephemeral"),
        NULL);
    process_wait_for(&vm->agent, site_text(vm->site, "listening on %s\"", listen));
}

const json_t *vm_row(struct vm *vm)
{
    return call_get(vm->site->admin, "/v1/vms/%s", vm->id);
}

const char *vm_field(struct vm *vm, const char *field)
{
    return json_text(vm_row(vm), field);
}

const char *vm_in_force(struct vm *vm, const char *what)
{
    AUTO_FREE char *text =
        json_display(json_object_get(json_object_get(vm_row(vm), "in_force"), what));
    return site_text(vm->site, "%s", text);
}

void vm_await_policy(struct vm *vm)
{
    WAIT_UNTIL(text_equal(vm_field(vm, "policy"), "applied"));
}

void vm_wait_until(struct vm *vm, const char *actual)
{
    WAIT_UNTIL(text_equal(vm_field(vm, "actual"), actual));
}

void vm_await_sessions(struct vm *vm, const char *filter, int64_t count)
{
    WAIT_UNTIL(call_count(vm->site->admin, "sessions", filter) == count);
}

void vm_start(struct vm *vm)
{
    vm_launch(vm);
    process_wait_for(&vm->agent, "the sandbox is ");
    assert_contains(vm->agent.err, "the sandbox is running");
    vm_wait_until(vm, "running");
}

void vm_stop(struct vm *vm)
{
    process_signal(&vm->agent, SIGTERM);
    if (process_wait(&vm->agent) != 0)
        fail_msg("the agent exited with %d:\n%s", vm->agent.exit_code, vm->agent.err);
}

void vm_kill(struct vm *vm)
{
    process_signal(&vm->agent, SIGKILL);
    assert_int_equal(process_wait(&vm->agent), 128 + SIGKILL);
}

void vm_make_lasting(struct vm *vm)
{
    vm_stop(vm);
    vm->lasting = true;
    vm_start(vm);
}

void vm_use_relay(struct vm *vm)
{
    vm_stop(vm);
    vm->relay = relay_start(vm->site->port);
    vm_configure(vm, "portal", relay_url(vm->relay));
    vm_start(vm);
}

void vm_partition(struct vm *vm)
{
    relay_delay(vm->relay, HOUR);
}

void vm_reconnect(struct vm *vm)
{
    relay_delay(vm->relay, 0);
    relay_cut(vm->relay);
}

void vm_change(struct vm *vm, const char *verb)
{
    call_post(vm->site->admin, site_text(vm->site, "/v1/vms/%s", verb),
              json_pack("{s[s]}", "ids", vm->id));
}

struct vm *vm_run_on(struct site *site, const char *name, const char *owner)
{
    struct vm *vm = new_vm(site, name, owner, false);
    vm_join(vm);
    vm_start(vm);
    return vm;
}

int vm_setup(void **state)
{
    struct site *site = site_new(*state ? *state : "");
    seed_user(site, VM_OWNER, NULL, NULL);
    *state = vm_run_on(site, VM_NAME, VM_OWNER);
    return 0;
}

static bool has_cgroup(struct vm *vm)
{
    glob_t found;
    const int result = glob(site_text(vm->site, "/sys/fs/cgroup/{,*/}sandbox-agent.%s", vm->id),
                            GLOB_BRACE, NULL, &found);
    globfree(&found);
    return result == 0;
}

/* An ephemeral agent also clears away what a lasting one has left. */
void vm_free(struct vm *vm)
{
    if (vm->agent.pid)
        vm_stop(vm);
    if (!folder_is_empty(vm_path(vm, "cells")) && vm->lasting) {
        vm->lasting = false;
        vm_launch(vm);
        vm_stop(vm);
    }
    if (network_is_private() && file_exists(vm_path(vm, "firewall.pipe")))
        must_succeed(RUN("sandbox-agent", "firewall", "--dir", vm->folder, "--remove"));
    const bool left_something = !folder_is_empty(vm_path(vm, "cells")) || has_cgroup(vm);
    process_free(&vm->agent);
    relay_stop(vm->relay);
    close(vm->reservation);
    folder_remove(vm->base);
    free(vm);
    assert_false(left_something);
}

int vm_teardown(void **state)
{
    struct vm *vm = *state;
    void *site = vm->site;
    for (struct vm *next; vm; vm = next) {
        next = vm->next;
        vm_free(vm);
    }
    return site_teardown(&site);
}

int vm_run_in_modes(const struct CMUnitTest *tests, size_t count, const char *kind)
{
    int failures = 0;
    for (chosen_mode = modes; chosen_mode < modes + COUNT(modes); chosen_mode++) {
        if (kind && !text_equal(kind, chosen_mode->kind) && !text_equal(kind, chosen_mode->name))
            continue;
        if (!chosen_mode->rootless && geteuid() != 0) {
            test_note_skipped("%zu in the mode \"%s\", which needs root", count, chosen_mode->name);
            continue;
        }
        print_message("-- %s\n", chosen_mode->name);
        failures += _cmocka_run_group_tests(chosen_mode->name, tests, count, NULL, NULL);
    }
    chosen_mode = NULL;
    return failures;
}
