/* Full disks. Each is a small tmpfs that only this program and its children see. */
#include "base/file.h"
#include "base/text.h"
#include "tests/support/admin.h"
#include "tests/support/diagnosis.h"
#include "tests/support/host.h"
#include "tests/support/laptop.h"
#include "tests/support/net/network.h"
#include "tests/support/rotation.h"
#include "tests/support/seed.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define SMALL_RESERVE "disk_reserve_mb = 2\nrefusal_window = 1s\nlease = 3s"

static struct strlist mounted;

/* Moves the folder's files to a disk of their own. */
static void give_small_disk(struct site *site, const char *folder)
{
    const char *aside = site_text(site, "%s.aside", folder);
    expect_exit(
        START("sh", "-ec", "mkdir -p \"$0\"; mv \"$0\" \"$1\"; mkdir \"$0\"", folder, aside), 0,
        "");
    assert_int_equal(mount("small", folder, "tmpfs", 0, "size=16m"), 0);
    strlist_add(&mounted, folder);
    expect_exit(START("cp", "-aT", aside, folder), 0, "");
}

static int unmount_all(UNUSED void **state)
{
    for (size_t i = 0; i < mounted.count; i++)
        umount2(mounted.items[i], MNT_DETACH);
    strlist_free(&mounted);
    return 0;
}

/* Takes every free byte, as a runaway log does as soon as there is one. */
static void fill(const char *folder)
{
    static const char block[4096];
    AUTO_FREE char *path = path_join(folder, "hog");
    const int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, FILE_PRIVATE);
    while (write(fd, block, sizeof block) > 0)
        continue;
    assert_int_equal(errno, ENOSPC);
    close(fd);
}

static void make_room(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, "hog");
    assert_int_equal(unlink(path), 0);
}

static void move_portal(struct site *site)
{
    site_stop(site);
    /* A clean stop leaves all in portal.db. */
    expect_exit(START("test", "!", "-s", site_path(site, "portal/portal.db-wal")), 0, "");
    give_small_disk(site, site->portal_folder);
    site_start(site);
    seed_events(site, "before", 1);
}

static const char *add(struct site *site, const char *email)
{
    return call_outcome(site->admin, "/v1/users", json_pack("{ss}", "email", email));
}

static int64_t events(struct site *site, const char *filter)
{
    return call_count(site->admin, "events", filter);
}

static void check_recovery(struct site *site)
{
    make_room(site->portal_folder);
    assert_string_equal(add(site, "later@example.com"), "ok");
    assert_contains(ADMIN(site->admin, "audit", "verify"), "intact");
}

static void on_a_full_disk_changes_are_refused_but_a_revoke_reaches_the_vm(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    move_portal(site);
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    const struct laptop kept = laptop_new(vm, VM_OWNER, "kept");
    const char *key = laptop_new_key(site);
    laptop_certify(&kept, key);
    AUTO_PROCESS struct process thief = laptop_open(&lost, "sleep 600");
    AUTO_PROCESS struct process owner = laptop_open(&kept, "while echo .; do sleep .05; done");
    vm_await_sessions(vm, "status:open", 2);

    fill(site->portal_folder);
    assert_contains(ADMIN_EXITS(EXIT_FAILED, site->admin, "users", "add", "bob@example.com"),
                    "the portal's disk is full, so this was not done\n  Free some space");
    assert_int_equal(call_count(site->admin, "users", "bob"), 0);
    expect_exit(laptop_start(&kept, "true"), SSH_FAILED, "disk is full");
    WAIT_UNTIL(events(site, "type:portal.disk_full") == 1);
    assert_string_equal(json_text(call_get(site->stranger, "/v1/health"), "status"), "ok");

    assert_contains(ADMIN(site->admin, "devices", "revoke", "lost", "--yes"), "confirmed");
    assert_int_equal(process_wait(&thief), SSH_FAILED);
    for (int i = 0; i < 3; i++)
        assert_refused(lost.device, "/v1/whoami", NULL, "revoked", "revoked");

    /* The lease goes on, and a session that cannot be recorded now waits at the agent. */
    expect_exit(ssh_with_key(vm, key, NULL, "echo in"), 0, "in");
    const int64_t lapse = clock_steady() + 3 * SECOND;
    WAIT_UNTIL(clock_steady() > lapse);
    process_has_ended(&owner);
    const size_t shown = strlen(owner.out);
    WAIT_UNTIL(!process_has_ended(&owner) && strlen(owner.out) > shown);
    assert_int_equal(call_count(site->admin, "sessions", ""), 2);

    check_recovery(site);
    vm_await_sessions(vm, "status:closed", 2);
    WAIT_UNTIL(events(site, "type:portal.disk_freed") == 1);
    WAIT_UNTIL(events(site, "type:access.refused") == 1);
    assert_contains(
        rows_column(site, call_rows(site->admin, "events", "type:access.refused"), "detail"),
        "repeats=3");
    assert_string_equal(laptop_output(&kept, "echo back"), "back\n");
}

static void a_full_disk_shows_in_the_overview_the_diagnosis_and_doctor(void **state)
{
    struct site *site = *state;
    move_portal(site);
    seed_device(site, VM_OWNER, "mbp", NULL);
    struct caller *helpdesk = seed_staff(site, "help@example.com", "helpdesk", NULL);
    assert_contains(ADMIN(helpdesk, "doctor"), "WARNING: the portal's disk has 1");

    fill(site->portal_folder);
    const char *overview = ADMIN(helpdesk, "overview");
    assert_contains(overview, "the portal's disk is full");
    assert_lacks(overview, "Nothing needs attention");
    assert_contains(rows_column(site, ADMIN_JSON(helpdesk, "overview"), "name"), "disk");
    assert_contains(SAYS_AS(helpdesk, EXIT_FAILED, "doctor"), "FAILED: the portal's disk is full");
    expect_diagnosis(site, "portal", "portal_disk_full", "Free at least");

    check_recovery(site);
    ADMIN(helpdesk, "doctor");
    assert_string_equal(diagnosed_cause(site), "no_vm");
}

static void on_a_full_disk_a_backup_works_but_no_archive_spends_the_reserve(void **state)
{
    struct site *site = *state;
    const char *path = site_path(site, "archive");
    move_portal(site);
    struct caller *lost = seed_device(site, VM_OWNER, "lost", NULL);
    fill(site->portal_folder);
    assert_contains(HOST(site, EXIT_FAILED, "archive", "--before", "0s", "--file", path),
                    "disk is full");
    assert_false(file_exists(path));
    ADMIN_EXITS(EXIT_FAILED, site->admin, "authorities", "rotate");
    assert_contains(HOST(site, EXIT_FAILED, "replace-authorities", "--lock-out-all"), "No space");
    host_backup(site, "b");
    device_change(site->admin, lost, "revoke");
    check_recovery(site);
    HOST(site, EXIT_DONE, "archive", "--before", "0s", "--file", path);
    assert_contains(ADMIN(site->admin, "audit", "verify", path), "intact");
}

static void the_reserve_outlasts_a_stop_a_kill_and_a_disk_that_fills_meanwhile(void **state)
{
    struct site *site = *state;
    move_portal(site);
    void (*const ends[])(struct site *) = {site_stop, site_stop, site_kill};
    struct caller *laptops[COUNT(ends)];
    for (size_t i = 0; i < COUNT(ends); i++)
        laptops[i] = seed_device(site, VM_OWNER, site_text(site, "laptop-%zu", i), NULL);
    for (size_t i = 0; i < COUNT(ends); i++) {
        ends[i](site);
        if (i == 0)
            host_backup(site, "of a stopped portal");
        fill(site->portal_folder);
        site_start(site);
        fill(site->portal_folder);
        assert_contains(add(site, "bob@example.com"), "disk_full: ");
        device_change(site->admin, laptops[i], "revoke");
        assert_int_equal(call_count(site->admin, "devices", "status:revoked"), i + 1);
    }
    check_recovery(site);
}

/* With no reserve, it is SQLite that meets the end of the disk, in the middle of a commit. */
static void what_succeeds_as_the_last_byte_goes_is_kept_and_what_fails_is_not(void **state)
{
    struct site *site = *state;
    move_portal(site);
    fill(site->portal_folder);
    assert_int_equal(truncate(site_path(site, "portal/hog"), 15 << 20), 0);
    int64_t added = 0;
    const char *outcome = NULL;
    while (text_equal(outcome = add(site, site_text(site, "p%d@full.example", (int)added)), "ok"))
        added++;
    assert_contains(outcome, "disk_full: ");
    assert_true(added > 0);
    site_kill(site);
    site_start(site);
    assert_int_equal(call_count(site->admin, "users", "full.example"), added);
    check_recovery(site);
}

static void a_reserve_that_is_used_up_gives_an_error_and_no_false_success(void **state)
{
    struct site *site = *state;
    seed_devices(site, "lost", 80);
    move_portal(site);
    const json_t *devices = call_rows(site->admin, "devices", "");
    fill(site->portal_folder);
    size_t revoked = 0;
    const char *outcome = "ok";
    for (; text_equal(outcome, "ok"); revoked += text_equal(outcome, "ok"))
        outcome = call_outcome(site->admin,
                               site_text(site, "/v1/devices/%s/revoke",
                                         json_text(json_array_get(devices, revoked), "id")),
                               json_object());
    assert_contains(outcome, "disk_full: ");
    assert_true(revoked >= 10);
    assert_int_equal(call_count(site->admin, "devices", "status:revoked"), revoked);
    check_recovery(site);
}

static void expect_full_disk_shown(struct site *site, const char *cause)
{
    assert_contains(SAYS_AS(site->admin, EXIT_DONE, "overview"), "disk is full on " VM_NAME);
    assert_contains(SAYS_AS(site->admin, EXIT_DONE, "doctor"), "disk is full on " VM_NAME);
    expect_diagnosis(site, "vm", cause, "disk");
}

static void a_sandboxs_full_disk_is_shown_and_the_agent_keeps_room_for_its_reports(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    vm_stop(vm);
    give_small_disk(site, vm->folder);
    vm_start(vm);
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    WAIT_UNTIL(text_equal(vm_field(vm, "disk_state"), "ok"));
    fill(vm->folder);
    WAIT_UNTIL(text_equal(vm_field(vm, "disk_state"), "host_full"));
    expect_full_disk_shown(site, "vm_disk_full");
    expect_exit(laptop_start(&lost, "true"), 0, "host's disk is full");

    device_change(site->admin, lost.device, "revoke");
    laptop_await_receipt(&lost);
    expect_exit(START("grep", "revoked", vm_path(vm, "spool.json")), 0, "");
    make_room(vm->folder);
    WAIT_UNTIL(text_equal(vm_field(vm, "disk_state"), "ok"));
}

static int64_t size_of(const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    return status.st_size;
}

static void a_sandbox_that_outgrows_its_limit_is_paused_until_its_owner_makes_room(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "mbp");
    ADMIN(site->admin, "vms", "limit", VM_NAME, "--disk", "10");
    WAIT_UNTIL(text_equal(vm_field(vm, "disk_state"), "ok"));
    AUTO_PROCESS struct process writer = laptop_open(
        &laptop, "for n in $(seq 500); do [ -e enough ] && break; head -c 1000000 /dev/zero >>log;"
                 " sleep .05; done; echo finished");
    process_wait_for(&vm->agent, "pausing the sandbox's programs");
    WAIT_UNTIL(text_equal(vm_field(vm, "disk_state"), "over_limit"));
    expect_full_disk_shown(site, "vm_over_disk_limit");
    const int64_t size = size_of(vm_path(vm, "home/log"));
    expect_exit(laptop_start(&laptop, "sleep 1"), 0, "over its disk limit");
    assert_int_equal(size_of(vm_path(vm, "home/log")), size);

    laptop_output(&laptop, "touch enough; rm log");
    process_wait_for(&writer, "finished");
    WAIT_UNTIL(text_equal(vm_field(vm, "disk_state"), "ok"));
}

static void an_agent_with_a_full_disk_cuts_admits_nobody_and_loses_no_session(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    vm_stop(vm);
    give_small_disk(site, vm->folder);
    vm->lasting = true;
    vm_start(vm);
    const struct laptop lost = laptop_new(vm, VM_OWNER, "lost");
    const struct laptop kept = laptop_new(vm, VM_OWNER, "kept");
    const char *key = laptop_new_key(site);
    laptop_certify(&lost, key);
    AUTO_PROCESS struct process owner = laptop_open(&kept, "sleep 600");
    AUTO_PROCESS struct process thief = laptop_open(&lost, "sleep 600");
    vm_await_sessions(vm, "status:open", 2);

    /* The agent gives up its reserve, and that is taken too. */
    fill(vm->folder);
    WAIT_UNTIL(text_equal(vm_field(vm, "disk_state"), "host_full"));
    fill(vm->folder);
    device_change(site->admin, lost.device, "revoke");
    laptop_await_receipt(&lost);
    assert_int_equal(process_wait(&thief), SSH_FAILED);
    expect_exit(ssh_with_key(vm, key, NULL, "true"), SSH_FAILED, "");
    assert_false(process_has_ended(&owner));

    /* Its spool is now behind what the portal has taken. */
    vm_kill(vm);
    make_room(vm->folder);
    vm_start(vm);
    vm_await_sessions(vm, "status:closed", 2);
    assert_int_equal(events(site, "type:session.closed"), 2);
    assert_string_equal(laptop_output(&kept, "echo back"), "back\n");
}

static void
a_laptop_with_a_full_disk_keeps_its_certificate_and_an_export_leaves_no_file(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    give_small_disk(site, laptop.folder);
    fill(laptop.folder);
    expect_exit(START("sandbox-connect", "--dir", laptop.folder, "renew"), EXIT_FAILED,
                "Free some space");
    assert_string_equal(laptop_output(&laptop, "echo in"), "in\n");

    const char *path = site_path(site, "laptop/audit.jsonl");
    assert_contains(ADMIN_EXITS(EXIT_FAILED, site->admin, "audit", "export", "--file", path),
                    "No space left on device");
    expect_exit(START("sh", "-c", "ls \"$0\"* || echo none", path), 0, "none");
    make_room(laptop.folder);
    expect_exit(START("sandbox-connect", "--dir", laptop.folder, "renew"), EXIT_DONE, "");
}

#define REFUSED_AS_FULL(caller, ...)                                                               \
    assert_contains(ADMIN_EXITS(EXIT_FAILED, caller, __VA_ARGS__), "disk is full")

static void on_a_full_disk_a_sandbox_can_be_narrowed_but_not_widened(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    move_portal(site);
    struct caller *admin = site->admin;
    struct caller *laptop = seed_device(site, VM_OWNER, "mbp", NULL);
    ADMIN(admin, "vms", "egress", VM_NAME, "named", "*.example.com", "other.test");
    ADMIN(admin, "vms", "limit", VM_NAME, "--processes", "500");
    const char *connect = site_text(site, "/v1/vms/%s/connect", vm->id);
    call_post(admin, connect, json_pack("{sssb}", "path", "/srv/a", "writable", true));
    vm_await_policy(vm);
    fill(site->portal_folder);

    REFUSED_AS_FULL(admin, "vms", "egress", VM_NAME, "open");
    REFUSED_AS_FULL(admin, "vms", "allow", VM_NAME, "new.test");
    ADMIN(admin, "vms", "egress", VM_NAME, "named", "a.example.com");
    ADMIN(admin, "vms", "egress", VM_NAME, "none");
    WAIT_UNTIL(text_equal(vm_in_force(vm, "egress"), "none"));
    REFUSED_AS_FULL(admin, "vms", "egress", VM_NAME, "default");

    REFUSED_AS_FULL(admin, "vms", "limit", VM_NAME, "--processes", "600");
    ADMIN(admin, "vms", "limit", VM_NAME, "--processes", "400");

    assert_refused(admin, connect, json_pack("{ss}", "path", "/srv/b"), "disk_full", "");
    call_post(admin, connect, json_pack("{ss}", "path", "/srv/a"));
    assert_refused(admin, connect, json_pack("{sssb}", "path", "/srv/a", "writable", true),
                   "disk_full", "");
    call_post(admin, site_text(site, "/v1/vms/%s/disconnect", vm->id),
              json_pack("{ss}", "path", "/srv/a"));

    call_post(laptop, "/v1/device/vms/stop", json_object());
    vm_wait_until(vm, "stopped");
    REFUSED_AS_FULL(admin, "vms", "start", VM_NAME);
    check_recovery(site);
}

static void on_a_full_disk_a_budget_can_block_and_an_authority_can_be_retired(void **state)
{
    struct site *site = *state;
    seed_device(site, VM_OWNER, "mbp", NULL);
    call_post(seed_vm(site, VM_OWNER), "/v1/agent/sync",
              json_pack("{sss[{sissssssss}]}", "actual", "running", "reports", "seq", 1, "type",
                        "usage", "model", "claude-sonnet-5", "cost_usd", "6", "time",
                        clock_rfc3339(clock_now()).text));
    move_portal(site);
    rotation_start(site, NULL);
    fill(site->portal_folder);

    REFUSED_AS_FULL(site->admin, "spend", "budget", "5", "--user", VM_OWNER);
    ADMIN(site->admin, "spend", "budget", "5", "--user", VM_OWNER, "--block");
    WAIT_UNTIL(events(site, "type:budget.blocked") == 1);
    REFUSED_AS_FULL(site->admin, "spend", "budget", "50", "--user", VM_OWNER, "--block");
    ADMIN(site->admin, "spend", "budget", "4", "--user", VM_OWNER, "--block");

    rotation_finish(site);
    assert_int_equal(events(site, "type:authority.retired"), 1);
    check_recovery(site);
    WAIT_UNTIL(events(site, "type:budget.spent") == 1);
}

int main(void)
{
    mounts_make_private();
    const struct CMUnitTest tests[] = {
        VM_TEST_WITH(on_a_full_disk_changes_are_refused_but_a_revoke_reaches_the_vm, SMALL_RESERVE),
        SITE_TEST_WITH(a_full_disk_shows_in_the_overview_the_diagnosis_and_doctor, SMALL_RESERVE),
        SITE_TEST_WITH(a_full_disk_shows_in_the_overview_the_diagnosis_and_doctor,
                       "disk_reserve_mb = 0"),
        SITE_TEST_WITH(on_a_full_disk_a_backup_works_but_no_archive_spends_the_reserve,
                       SMALL_RESERVE),
        SITE_TEST_WITH(the_reserve_outlasts_a_stop_a_kill_and_a_disk_that_fills_meanwhile,
                       SMALL_RESERVE),
        SITE_TEST_WITH(what_succeeds_as_the_last_byte_goes_is_kept_and_what_fails_is_not,
                       "disk_reserve_mb = 0"),
        SITE_TEST_WITH(a_reserve_that_is_used_up_gives_an_error_and_no_false_success,
                       "disk_reserve_mb = 1"),
        VM_TEST_WITH(on_a_full_disk_a_sandbox_can_be_narrowed_but_not_widened, SMALL_RESERVE),
        SITE_TEST_WITH(on_a_full_disk_a_budget_can_block_and_an_authority_can_be_retired,
                       SMALL_RESERVE),
        VM_TEST(a_sandboxs_full_disk_is_shown_and_the_agent_keeps_room_for_its_reports),
        VM_TEST(an_agent_with_a_full_disk_cuts_admits_nobody_and_loses_no_session),
        VM_TEST(a_laptop_with_a_full_disk_keeps_its_certificate_and_an_export_leaves_no_file),
    };
    const struct CMUnitTest with_cgroups[] = {
        VM_TEST(a_sandbox_that_outgrows_its_limit_is_paused_until_its_owner_makes_room)};
    return cmocka_run_group_tests(tests, NULL, unmount_all) +
           VM_RUN_IN_MODES(with_cgroups, "root container");
}
