/* Clocks that are set while the programs run. libfaketime changes only what one program sees. */
#include "base/file.h"
#include "base/text.h"
#include "tests/support/admin.h"
#include "tests/support/files.h"
#include "tests/support/laptop.h"
#include "tests/support/net/raw.h"
#include "tests/support/seed.h"

#include <inttypes.h>
#include <string.h>

#define LEASE (2 * SECOND)

struct fake_clock {
    const char *path;
    const char *environment[7];
};

static void clock_set(const struct fake_clock *clock, const char *offset)
{
    AUTO_ERROR struct error err = {0};
    assert_done(file_write(clock->path, offset, FILE_PUBLIC, &err), &err);
}

static struct fake_clock clock_new(struct site *site)
{
    AUTO_PROCESS struct process library =
        RUN("faketime", "-m", "-f", "+0", "printenv", "LD_PRELOAD");
    const char *path = file_with(site, "clock", "+0");
    return (struct fake_clock){
        path,
        {site_text(site, "LD_PRELOAD=%.*s", (int)strcspn(library.out, "\n"), library.out),
         site_text(site, "FAKETIME_TIMESTAMP_FILE=%s", path), "FAKETIME_NO_CACHE=1",
         "FAKETIME_DONT_FAKE_MONOTONIC=1", "NO_FAKE_STAT=1",
         "ASAN_OPTIONS=verify_asan_link_order=0"}};
}

static void restart_portal(struct site *site, const struct fake_clock *clock)
{
    site_stop(site);
    site->environment = clock->environment;
    site_start(site);
    site->environment = NULL;
}

/* A holder whose certificate is good whichever way the clock goes. */
static struct caller *timeless(const struct caller *holder)
{
    return seed_redated(holder, clock_now() - 30 * DAY, clock_now() + 30 * DAY);
}

static const json_t *receipt(struct caller *admin, const struct caller *device)
{
    const json_t *reply =
        call_post(admin, "/v1/devices/receipts", json_pack("{s[s]}", "ids", device->id));
    return json_array_get(
        json_object_get(json_array_get(json_object_get(reply, "rows"), 0), "receipt"), 0);
}

static void a_receipt_waits_out_the_lease_whatever_the_portals_clock_says(void **state)
{
    struct site *site = *state;
    struct caller *admin = timeless(site->admin);
    const struct caller *lost = seed_device(site, VM_OWNER, "lost", NULL);
    seed_vm(site, VM_OWNER);
    const struct fake_clock clock = clock_new(site);
    restart_portal(site, &clock);

    const int64_t before = clock_steady();
    device_change(admin, lost, "revoke");
    const int64_t bound = json_time(receipt(admin, lost), "locked_by");
    clock_set(&clock, "+2h");
    const json_t *line = receipt(admin, lost);
    if (clock_steady() - before < LEASE)
        assert_string_equal(json_text(line, "status"), "waiting");
    assert_in_range(json_time(line, "locked_by") - 2 * HOUR, bound - SECOND, bound + SECOND);

    clock_set(&clock, "-2h");
    restart_portal(site, &clock);
    WAIT_UNTIL(text_equal(json_text(receipt(admin, lost), "status"), "unreachable"));
    assert_true(clock_steady() - before >= LEASE);
}

static void events_keep_their_order_and_the_log_says_that_the_clock_was_set(void **state)
{
    struct site *site = *state;
    const struct fake_clock clock = clock_new(site);
    struct caller *admin = site->admin = timeless(site->admin);
    restart_portal(site, &clock);
    AUTO_RAW struct raw stream = raw_open(admin);
    raw_send(&stream, "GET /v1/events/stream HTTP/1.1\r\n\r\n");
    seed_user(site, "first@example.com", NULL, NULL);
    clock_set(&clock, "+3d");
    raw_read(&stream, "portal.clock_jumped");
    seed_user(site, "second@example.com", NULL, NULL);
    clock_set(&clock, "-3d");
    seed_user(site, "third@example.com", NULL, NULL);

    /* Timers go on, and no connection's time has run out. */
    WAIT_UNTIL(call_count(admin, "events", "type:portal.clock_jumped") == 2);
    raw_read(&stream, "\"seconds\":-518");
    assert_string_equal(rows_column(site, call_rows(admin, "events", "type:user.added"), "target"),
                        "first@example.com second@example.com third@example.com");
    const char *early =
        site_text(site, "type:user.added time:<%s", clock_rfc3339(clock_now() - DAY).text);
    assert_string_equal(rows_column(site, call_rows(admin, "events", early), "target"),
                        "third@example.com");
    assert_contains(ADMIN(admin, "audit", "verify"), "intact");
}

static void expiry_follows_the_clock_but_a_revoke_and_a_rate_limit_do_not(void **state)
{
    struct site *site = *state;
    struct caller *laptop = seed_device(site, VM_OWNER, "laptop", NULL);
    struct caller *revoked = timeless(seed_device(site, VM_OWNER, "revoked", NULL));
    device_change(site->admin, revoked, "revoke");
    const struct fake_clock clock = clock_new(site);
    restart_portal(site, &clock);
    for (int i = 0; i < 4; i++)
        call_get(site->stranger, "/v1/authority");

    static const char *const cases[][3] = {
        {"+2d", "certificate_expired: ", "Enroll again"},
        {"-2d", "certificate_not_yet_valid: ", "portal's clock"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        clock_set(&clock, cases[i][0]);
        assert_contains(call_outcome(site->stranger, "/v1/authority", NULL), "rate_limited");
        assert_refused(revoked, "/v1/whoami", NULL, "revoked", "has been revoked");
        const char *refusal = call_outcome(laptop, "/v1/whoami", NULL);
        assert_contains(refusal, cases[i][1]);
        assert_contains(refusal, cases[i][2]);
    }
    clock_set(&clock, "+0");
    call_get(laptop, "/v1/whoami");
}

static void an_agent_gets_new_certificates_when_the_portals_clock_is_set_back(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct caller *lost = seed_device(site, VM_OWNER, "lost", NULL);
    struct caller *admin = timeless(site->admin);
    const struct fake_clock clock = clock_new(site);
    restart_portal(site, &clock);
    clock_set(&clock, "-3h");
    device_change(admin, lost, "revoke");
    WAIT_UNTIL(text_equal(json_text(receipt(admin, lost), "status"), "confirmed"));
    assert_int_equal(call_count(admin, "events", "type:vm.renewed"), 1);
}

static size_t shown(struct process *ssh)
{
    assert_false(process_has_ended(ssh));
    return strlen(ssh->out);
}

static void an_agents_clock_neither_ends_its_lease_nor_stretches_it(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct fake_clock clock = clock_new(site);
    vm->environment = clock.environment;
    vm_use_relay(vm);
    vm->environment = NULL;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    AUTO_PROCESS struct process ssh = laptop_open(&laptop, "while date +%s%3N; do sleep .02; done");

    clock_set(&clock, "+5h");
    const size_t before = shown(&ssh);
    WAIT_UNTIL(shown(&ssh) > before + 100);
    vm_partition(vm);
    clock_set(&clock, "-5h");
    const int64_t lapse = clock_now() + LEASE;
    WAIT_UNTIL(clock_now() > lapse + LEASE / 4);
    const size_t length = shown(&ssh);
    assert_true(strtoll(ssh.out + length - strlen("1000000000000\n"), NULL, 10) <= lapse);

    device_change(site->admin, laptop.device, "revoke");
    vm_reconnect(vm);
    laptop_await_receipt(&laptop);
    const json_t *session = json_array_get(call_rows(site->admin, "sessions", "status:closed"), 0);
    assert_true(json_time(session, "started") > 0);
    assert_int_equal(json_time(session, "ended"), json_time(session, "started"));
}

static void a_laptop_whose_clock_is_set_renews_early_and_still_connects(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const struct fake_clock clock = clock_new(vm->site);
    int64_t renewals = 0;
    for (const char *const *offset = WORDS("+3d", "-20h"); *offset; offset++) {
        clock_set(&clock, *offset);
        expect_exit(process_start((struct launch){
                        WORDS("sandbox-connect", "--dir", laptop.folder, "ssh", "--", "echo in"),
                        .environment = clock.environment}),
                    0, "in\n");
        assert_true(call_count(vm->site->admin, "events", "type:device.renewed") > renewals);
        renewals = call_count(vm->site->admin, "events", "type:device.renewed");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST_WITH(a_receipt_waits_out_the_lease_whatever_the_portals_clock_says, "lease = 2s"),
        SITE_TEST(events_keep_their_order_and_the_log_says_that_the_clock_was_set),
        SITE_TEST_WITH(expiry_follows_the_clock_but_a_revoke_and_a_rate_limit_do_not,
                       "anonymous_rate = 4"),
        VM_TEST(an_agent_gets_new_certificates_when_the_portals_clock_is_set_back),
        VM_TEST_WITH(an_agents_clock_neither_ends_its_lease_nor_stretches_it, "lease = 2s"),
        VM_TEST(a_laptop_whose_clock_is_set_renews_early_and_still_connects),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
