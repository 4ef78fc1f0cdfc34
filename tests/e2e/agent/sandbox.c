/* Containers for a team: what keeps them apart, and what is let into them. */
#include "base/file.h"
#include "base/text.h"
#include "tests/support/admin.h"
#include "tests/support/laptop.h"

#include <string.h>
#include <unistd.h>

#define BOB "bob@example.com"
#define MANAGED "/etc/claude-code/managed-settings.json"
#define SET(vm, ...) (ADMIN((vm)->site->admin, "vms", __VA_ARGS__), vm_await_policy(vm))

static const char *shown(struct vm *vm)
{
    return ADMIN(vm->site->admin, "vms", "show", vm->name);
}

static void one_person_sees_nothing_of_anothers(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    seed_user(site, BOB, NULL, NULL);
    struct vm *other = vm_add(vm, "vm-bob", BOB);
    other->folder = site_text(site, "%s/bob", vm->base);
    vm_join(other);
    vm_start(other);
    const struct laptop maria = laptop_new(vm, VM_OWNER, "maria");
    const struct laptop bob = laptop_new(other, BOB, "bob");
    const char *sleeper = sleeper_new(site);
    AUTO_PROCESS struct process working = laptop_open(
        &maria, site_text(site, "echo merger | tee ~/plan /tmp/plan /dev/shm/plan; id -u; exec %s",
                          sleeper));
    WAIT_UNTIL(sleeper_runs(sleeper));

    const char *seen = laptop_output(
        &bob,
        site_text(
            site,
            "exec 2>/dev/null; cat ~/plan /tmp/plan /dev/shm/plan /proc/*/root/tmp/plan "
            "'%s' '%s' '%s'; cat /proc/*/cmdline | tr '\\0' ' ' | grep -c 'sleep 60[0]'; true",
            vm_path(vm, "home/plan"), vm_path(vm, "vm.pem"), vm_path(other, "vm.pem")));
    assert_string_equal(seen, "0\n");
    if (!vm->mode->rootless) {
        process_wait_for(&working, "61000\n");
        assert_string_equal(laptop_output(&bob, "id -u"), "61001\n");
    }
    assert_int_equal(strstr(vm_in_force(vm, "walls"), "account") == NULL, vm->mode->rootless);
    assert_contains(vm_in_force(vm, "walls"), "files, processes, network");
}

static void connected_folders_hold_their_mode_and_lead_nowhere_else(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const char *root = site_text(site, "%s/shared", vm->base);
    const char *make_folders =
        "mkdir -p $0/docs $0/work $0-private; echo secret >$0-private/key;"
        "echo terms >$0/docs/terms; ln -s $0-private $0/link;"
        "ln -s $0-private/key $0/docs/far; ln -s ../../shared-private/key $0/docs/near;"
        "chmod -R a+rwX $0 $0-private";
    expect_exit(START("sh", "-ec", make_folders, root), 0, "");
    vm_stop(vm);
    vm_configure(vm, "folder_roots", site_text(site, "%s/:%s", root, vm->folder));
    vm_start(vm);
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *const refused[][2] = {{"shared-private", "not below any of the folder_roots"},
                                      {"shared/link", "symbolic link"},
                                      {"shared/gone", "No such file"},
                                      {"agent/sshd", "the agent's own files"}};
    SET(vm, "connect", VM_NAME, site_text(site, "%s/docs/", root));
    SET(vm, "connect", VM_NAME, site_text(site, "%s/work", root), "--writable", "--as", "my work");
    for (size_t i = 0; i < COUNT(refused); i++)
        expect_exit(
            admin_start(site->admin, WORDS("sandbox-admin", "vms", "connect", VM_NAME,
                                           site_text(site, "%s/%s", vm->base, refused[i][0]))),
            EXIT_FAILED, "the agent refused");
    SET(vm, "connect", VM_NAME, site_text(site, "%s/docs", root));
    ADMIN_EXITS(EXIT_USAGE, site->admin, "vms", "connect", VM_NAME,
                site_text(site, "%s/../agent", root));
    WAIT_UNTIL(strstr(shown(vm), refused[COUNT(refused) - 1][1]));
    for (size_t i = 0; i < COUNT(refused); i++)
        assert_contains(shown(vm), refused[i][1]);

    const char *seen = laptop_output(
        &laptop, "exec 2>&1; ls -m /mnt; cd /mnt/docs; cat terms far near; touch new; rm terms;"
                 "echo done >'../my work/result'; ls -l /proc/*/fd/ 2>&1 | grep shared; true");
    assert_contains(seen, "docs, my work\nterms\n");
    assert_contains(seen, "'new': Read-only");
    assert_contains(seen, "'terms': Read-only");
    assert_lacks(seen, "secret");
    assert_lacks(seen, "/shared");
    assert_true(file_exists(site_text(site, "%s/work/result", root)));

    SET(vm, "disconnect", VM_NAME, "docs");
    assert_lacks(shown(vm), "/mnt/docs");
    assert_string_equal(laptop_output(&laptop, "ls /mnt"), "my work\n");
}

static void claude_code_is_set_up_for_the_owner_who_cannot_change_it(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const char *key = site_text(site, "%s/google.json", vm->base);
    AUTO_ERROR struct error err = {0};
    assert_done(file_write(key, "{\"type\": \"made up\"}", FILE_PUBLIC, &err), &err);
    assert_contains(vm_in_force(vm, "notes"), "no project");
    assert_contains(vm_in_force(vm, "notes"), "no credentials");
    ADMIN(site->admin, "users", "set", VM_OWNER, "--project", "ai-maria");
    vm_stop(vm);
    vm_configure(vm, "google_credentials", key);
    vm_start(vm);
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");

    const char *seen = laptop_output(
        &laptop,
        "exec 2>/dev/null; echo >" MANAGED "; rm -f " MANAGED "; mv /etc/claude-code /etc/x;"
        "mkdir /etc/claude-code/managed-settings.d && echo changed; grep -q ID= /etc/os-release &&"
        "printf '[\"%s\", %s, %s]' $HTTPS_PROXY \"$(cat " MANAGED " )\" "
        "\"$(cat /etc/claude-code/google-credentials.json)\"");
    const json_t *parts = site_keep(site, json_loads(seen, 0, NULL));
    const char *proxy = json_string_value(json_array_get(parts, 0));
    assert_non_null(proxy);
    const char *const expected[][2] = {
        {"CLAUDE_CODE_USE_VERTEX", "1"},
        {"CLOUD_ML_REGION", "europe-west1"},
        {"ANTHROPIC_VERTEX_PROJECT_ID", "ai-maria"},
        {"GOOGLE_CLOUD_PROJECT", "ai-maria"},
        {"GOOGLE_APPLICATION_CREDENTIALS", "/etc/claude-code/google-credentials.json"},
        {"HTTPS_PROXY", proxy},
        {"OTEL_EXPORTER_OTLP_ENDPOINT", proxy}};
    const json_t *managed = json_array_get(parts, 1);
    for (size_t i = 0; i < COUNT(expected); i++)
        assert_string_equal(json_text(json_object_get(managed, "env"), expected[i][0]),
                            expected[i][1]);
    assert_true(json_flag(json_object_get(managed, "sandbox"), "failIfUnavailable"));
    assert_string_equal(json_text(json_array_get(parts, 2), "type"), "made up");
    WAIT_UNTIL(text_equal(vm_in_force(vm, "notes"), ""));
}

/* Which of them this machine's cgroups allow is for the agent to find out, and to be honest about.
 */
static void a_limit_holds_wherever_it_is_claimed(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    SET(vm, "limit", VM_NAME, "--processes", "30", "--cpus", "1", "--memory", "200", "--disk",
        "9000");
    const char *walls = vm_in_force(vm, "walls");
    const char *forked = laptop_output(
        &laptop, "exec perl -e 'for (1..40) { $p = fork; last unless defined $p; "
                 "unless ($p) { sleep 60; exit } push @all, $p } kill 9, @all; 1 while wait > 0; "
                 "print @all < 30 ? q(held) : q(free)'");
    assert_string_equal(forked, strstr(walls, "process_count") ? "held" : "free");
    assert_string_equal(
        laptop_output(&laptop,
                      "perl -e '$x = q(x); $x x= 250e6' 2>/dev/null && echo free || echo held"),
        strstr(walls, "memory") ? "held\n" : "free\n");
    if (strstr(walls, "cpu"))
        expect_exit(
            START("sh", "-c",
                  "cat /sys/fs/cgroup/$0/cpu.max /sys/fs/cgroup/*/$0/cpu.cfs_quota_us; true",
                  site_text(vm->site, "sandbox-agent.%s", vm->id)),
            0, "100000");
    if (vm->mode->rootless)
        assert_contains(shown(vm),
                        "not in force on this host: 200 MB of memory, 9000 MB of disk, 1 core,");

    SET(vm, "limit", VM_NAME, "--processes", "0", "--cpus", "default", "--memory", "0", "--disk",
        "0");
    assert_string_equal(vm_in_force(vm, "limits"), "");
    assert_contains(
        ADMIN_EXITS(EXIT_USAGE, vm->site->admin, "vms", "limit", VM_NAME, "--memory", "2"),
        "from 64");
    assert_contains(
        ADMIN_EXITS(EXIT_USAGE, vm->site->admin, "vms", "limit", VM_NAME, "--idle", "soon"), "90m");
}

static void by_default_a_container_gets_a_share_of_its_host(void **state)
{
    struct vm *vm = *state;
    vm_await_policy(vm);
    const json_t *wanted =
        json_object_get(json_object_get(vm_row(vm), "in_force"), "limits_wanted");
    const char *shares = "awk '/MemTotal/ { printf \"%d \", $2 * 1024 / 2e6 }' /proc/meminfo;"
                         "df -B1 --output=size $0 | awk 'NR == 2 { printf \"%d\", $1 / 4e6 }'";
    AUTO_PROCESS struct process host = RUN("sh", "-c", shares, vm->folder);
    assert_string_equal(host.out,
                        site_text(vm->site, "%d %d", (int)json_number(wanted, "memory_mb"),
                                  (int)json_number(wanted, "disk_mb")));
    if (vm->mode->rootless)
        assert_contains(shown(vm), "not in force on this host");
}

int main(void)
{
    const struct CMUnitTest containers[] = {
        VM_TEST(one_person_sees_nothing_of_anothers),
        VM_TEST(connected_folders_hold_their_mode_and_lead_nowhere_else),
        VM_TEST(a_limit_holds_wherever_it_is_claimed),
        VM_TEST(by_default_a_container_gets_a_share_of_its_host),
    };
    const struct CMUnitTest claude[] = {
        VM_TEST_WITH(claude_code_is_set_up_for_the_owner_who_cannot_change_it,
                     "claude_location = europe-west1\nclaude_fence = on\n"),
    };
    return VM_RUN_IN_MODES(containers, "rootless container") +
           VM_RUN_IN_MODES(containers, "root container") +
           cmocka_run_group_tests(claude, NULL, NULL) +
           VM_RUN_IN_MODES(claude, geteuid() == 0 ? "root vm" : "vm");
}
