/* A restored portal: what it refuses while it waits, and what ends the wait. */
#include "base/text.h"
#include "portal/dispatch/router.h"
#include "portal/features.h"
#include "tests/support/admin.h"
#include "tests/support/console.h"
#include "tests/support/host.h"
#include "tests/support/seed.h"

#include <string.h>

#define MARIA "maria@example.com"

static bool is_waiting(struct site *site)
{
    return json_object_get(call_get(site->admin, "/v1/whoami"), "waiting") != NULL;
}

static void change(struct site *site, const char *path, const char *id)
{
    call_post(site->admin, path, json_pack("{s[s]}", "ids", id));
}

static const char *column(struct site *site, const char *collection, const char *filter,
                          const char *field)
{
    return rows_column(site, call_rows(site->admin, collection, filter), field);
}

/* So a new route fails this test if it gets through. */
static void while_it_waits_staff_can_only_look_and_take_away(void **state)
{
    struct site *site = *state;
    struct caller *const callers[] = {
        [FOR_STAFF] = site->admin,       [FOR_DEVICE] = seed_device(site, MARIA, "mbp", NULL),
        [FOR_VM] = seed_vm(site, MARIA), [FOR_HOLDER] = site->admin,
        [FOR_ANYONE] = site->stranger,
    };
    host_restore(site, host_backup(site, "b"));
    AUTO_BUF struct buf passed = {0};
    struct router *router = router_new(portal_features.routes);
    for (const struct route *route = router->routes; route->path; route++) {
        const bool is_staffs = route->audience != FOR_DEVICE && route->audience != FOR_VM;
        if ((is_staffs && (route->mode == READS || route->mode == STREAMS)) || route->for_browser ||
            route->mode == PROBES)
            continue;
        const char *outcome = call_outcome(callers[route->audience], route->path,
                                           route->method == POST ? json_object() : NULL);
        if (text_starts_with(outcome, "restore_pending"))
            assert_contains(outcome, "'sandbox-portal replay'");
        else
            buf_join(&passed, " ", route->path + strlen("/v1/"));
    }
    router_free(router);
    assert_string_equal(
        buf_text(&passed),
        "devices/revoke devices/hold devices/{id}/revoke devices/{id}/hold vms/stop "
        "vms/revoke sessions/end agent/final-report users/suspend users/offboard admins/revoke "
        "exports");

    SAYS(site, EXIT_DONE, "admins", "request", "--key", site_path(site, "k"), "--csr",
         site_path(site, "csr"));
    assert_contains(
        HOST(site, EXIT_FAILED, "recover-admin", "--admin", MARIA, "--csr", site_path(site, "csr")),
        "accept-risk");
    assert_contains(HOST(site, EXIT_FAILED, "backup", "--file", site_path(site, "again")),
                    "still waits");
}

static void the_console_and_doctor_say_so_until_the_risk_is_accepted(void **state)
{
    struct site *site = *state;
    struct caller *helpdesk = seed_staff(site, "help@example.com", "helpdesk", NULL);
    host_restore(site, host_backup(site, "b"));
    AUTO_TERMINAL struct terminal *terminal = console_open((struct seat){.caller = helpdesk});
    terminal_wait_for(terminal, "WAITING: the portal was restored from a backup");
    assert_contains(SAYS_AS(helpdesk, EXIT_FAILED, "doctor"), "FAILED: the portal was restored");

    assert_contains(HOST(site, EXIT_USAGE, "accept-risk"), "gets in again");
    assert_contains(HOST(site, EXIT_USAGE, "accept-risk"), "whoever has the old keys");
    HOST(site, EXIT_USAGE, "accept-risk", "--reason", " ");
    assert_true(is_waiting(site));
    HOST(site, EXIT_DONE, "accept-risk", "--reason", "ticket 42");
    assert_contains(column(site, "events", "type:=restore.risk_accepted ticket", "actor"), "host:");
    ADMIN(helpdesk, "doctor");
    terminal_wait_for(terminal, "Nothing needs attention");
    console_quit(terminal);
}

static void a_replay_takes_away_again_all_that_was_taken(void **state)
{
    struct site *site = *state;
    const struct laptops laptops = seed_laptops(site);
    struct caller *found = seed_device(site, "carl@example.com", "found", NULL);
    struct caller *released = seed_device(site, "carl@example.com", "released", NULL);
    struct caller *staff = seed_staff(site, "oncall@example.com", "security", NULL);
    struct caller *vm = seed_vm(site, "carl@example.com");
    device_change(site->admin, released, "hold");
    const char *backup = host_backup(site, "b");

    device_change(staff, laptops.mbp, "revoke");
    device_change(staff, laptops.air, "hold");
    device_change(staff, found, "hold");
    device_change(staff, found, "release");
    const char *monday = host_export(site, "monday.jsonl", NULL);
    device_change(staff, released, "release");
    const char *anna = column(site, "devices", "anna-x1", "user");
    change(site, "/v1/users/suspend", anna);
    change(site, "/v1/users/offboard", column(site, "devices", "bob-xps", "user"));
    change(site, "/v1/admins/revoke", staff->id);
    change(site, "/v1/vms/revoke", vm->id);
    const char *tuesday = host_export(site, "tuesday.jsonl", "seq:>20");

    host_restore(site, backup);
    assert_string_equal(laptops_that_are(site, "revoked"), "");
    assert_contains(HOST(site, EXIT_DONE, "replay", monday, tuesday), "leases again");
    assert_string_equal(laptops_that_are(site, "revoked"), "bob-xps maria-mbp");
    assert_string_equal(laptops_that_are(site, "held"), "anna-x1 maria-air released");
    assert_string_equal(column(site, "users", "!status:active", "status"), "suspended offboarded");
    assert_contains(column(site, "devices", "maria-mbp", "reason"), "by oncall@example.com");
    assert_refused(staff, "/v1/whoami", NULL, "revoked", "");
    assert_refused(vm, "/v1/whoami", NULL, "revoked", "");
    call_get(found, "/v1/device/vms");
    change(site, "/v1/users/restore", anna);
    assert_string_equal(device_status(laptops.anna), "active");
}

static void a_sandbox_is_narrowed_again_but_never_widened(void **state)
{
    struct site *site = *state;
    seed_user(site, MARIA, NULL, NULL);
    ADMIN(site->admin, "vms", "add", "a", "--user", MARIA, "--address", "127.0.0.1:1");
    ADMIN(site->admin, "vms", "add", "b", "--user", MARIA, "--address", "127.0.0.1:2");
    ADMIN(site->admin, "vms", "egress", "a", "open");
    ADMIN(site->admin, "vms", "connect", "a", "/srv/secret");
    ADMIN(site->admin, "vms", "stop", "b", "--yes");
    const char *backup = host_backup(site, "b");
    ADMIN(site->admin, "vms", "egress", "a", "none");
    ADMIN(site->admin, "vms", "disconnect", "a", "/srv/secret");
    ADMIN(site->admin, "vms", "stop", "a", "--yes");
    ADMIN(site->admin, "vms", "egress", "b", "open");
    ADMIN(site->admin, "vms", "start", "b");
    const char *export = host_export(site, "e.jsonl", NULL);

    host_restore(site, backup);
    assert_contains(HOST(site, EXIT_DONE, "replay", export), "made 3 changes");
    assert_string_equal(column(site, "vms", "", "egress"), "none model");
    assert_string_equal(column(site, "vms", "", "stop"), "staff staff");
    assert_lacks(ADMIN(site->admin, "vms", "show", "a"), "/srv/secret");
}

static void what_was_made_or_used_since_the_backup_lets_nobody_in(void **state)
{
    struct site *site = *state;
    struct attempt attempt = attempt_prepare(site, seed_invite(site, MARIA), "late");
    const char *token = json_text(
        ADMIN_JSON(site->admin, "vms", "add", "a", "--user", MARIA, "--address", "127.0.0.1:1"),
        "token");
    const char *backup = host_backup(site, "b");
    struct caller *unknown = seed_device(site, MARIA, "new", NULL);
    struct caller *lost = seed_device(site, "eve@example.com", "lost", "C02LOST");
    device_change(site->admin, lost, "revoke");
    const char *export = host_export(site, "e.jsonl", NULL);

    host_restore(site, backup);
    assert_contains(HOST(site, EXIT_DONE, "replay", export), "device.enrolled (2)");
    assert_refused(unknown, "/v1/whoami", NULL, "holder_unknown", "Enroll again");
    assert_refused(lost, "/v1/whoami", NULL, "revoked", "");
    assert_string_equal(column(site, "devices", "status:revoked", "serial"), "C02LOST");
    assert_refused(site->stranger, "/v1/enrollments", json_incref(attempt.request),
                   "invite_refused", "restore");
    assert_refused(site->stranger, "/v1/agent/join",
                   json_pack("{ssssss}", "token", token, "kind", "container", "account", "x"),
                   "token_refused", "");
}

static void only_a_newer_signed_export_of_the_same_history_ends_the_wait(void **state)
{
    struct site *site = *state;
    struct site *other = site_new("");
    struct caller *lost = seed_device(site, MARIA, "lost", NULL);
    const char *older = host_export(site, "older.jsonl", NULL);
    const char *backup = host_backup(site, "b");
    device_change(site->admin, lost, "revoke");
    const char *good = host_export(site, "good.jsonl", NULL);
    const char *late = host_export(site, "late.jsonl", "seq:>8");
    const char *filtered = host_export(site, "filtered.jsonl", "type:device");
    TOOL(site, "sh", "-c",
         "cd \"$0\" && sed '$d' good.jsonl >cut && sed s/revoked/seen/ good.jsonl >edited",
         site->folder);
    host_restore(site, backup);
    const char *drill = host_export(site, "drill.jsonl", NULL);
    host_restore(site, backup);

    const char *const cases[][2] = {
        {older, "Give a newer export"},
        {late, "event 8 is due"},
        {filtered, "no checkpoint"},
        {site_path(site, "cut"), "cut off"},
        {site_path(site, "edited"), "does not fit its hash"},
        {host_export(other, "other.jsonl", NULL), "not signed by an authority"},
        {host_export(site, "own.jsonl", NULL), "a restored portal's own"},
        {drill, "a restored portal's own"},
    };

    for (size_t i = 0; i < COUNT(cases); i++)
        assert_contains(HOST(site, EXIT_FAILED, "replay", cases[i][0]), cases[i][1]);
    site_free(other);
    assert_contains(HOST(site, EXIT_FAILED, "replay", good, drill, site_path(site, "cut")),
                    "cut off");
    assert_true(is_waiting(site));
    assert_string_equal(device_status(lost), "active");

    TOOL(site, "gzip", good);
    HOST(site, EXIT_DONE, "replay", older, site_text(site, "%s.gz", good));
    assert_false(is_waiting(site));
    assert_string_equal(device_status(lost), "revoked");
}

static void unsigned_events_revoke_but_do_not_end_the_wait(void **state)
{
    struct site *site = *state;
    struct caller *lost = seed_device(site, MARIA, "lost", NULL);
    const char *backup = host_backup(site, "b");
    AUTO_PROCESS struct process tail = admin_start(
        site->admin, WORDS("sandbox-admin", "audit", "tail", "--after", "3", "-o", "json"));
    device_change(site->admin, lost, "revoke");
    process_wait_for(&tail, "device.revoked");
    const char *kept = staff_write(site, "siem.jsonl", tail.out);
    ADMIN(site->admin, "audit", "verify");

    host_restore(site, backup);
    assert_contains(HOST(site, EXIT_DONE, "replay", "--unsigned", kept), "still waits");
    assert_string_equal(device_status(lost), "revoked");
    assert_true(is_waiting(site));

    /* Neither client takes the new history for the old. */
    assert_int_equal(process_wait(&tail), EXIT_FAILED);
    assert_contains(tail.err, "restored from a backup");
    assert_contains(SAYS_AS(site->admin, EXIT_FAILED, "audit", "verify"), "--forget");
    assert_contains(ADMIN(site->admin, "audit", "verify", "--forget"), "ended at event 6");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(while_it_waits_staff_can_only_look_and_take_away),
        SITE_TEST(the_console_and_doctor_say_so_until_the_risk_is_accepted),
        SITE_TEST(a_replay_takes_away_again_all_that_was_taken),
        SITE_TEST(a_sandbox_is_narrowed_again_but_never_widened),
        SITE_TEST(what_was_made_or_used_since_the_backup_lets_nobody_in),
        SITE_TEST(only_a_newer_signed_export_of_the_same_history_ends_the_wait),
        SITE_TEST(unsigned_events_revoke_but_do_not_end_the_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
