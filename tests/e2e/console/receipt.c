/* The console beside a real VM: the preview, the receipt, sessions and alerts. */
#include "base/crypto/secret.h"
#include "tests/support/admin.h"
#include "tests/support/console.h"
#include "tests/support/laptop.h"

#include <string.h>

#define MARIA "maria-mbp"

static struct process open_session(const struct laptop *laptop)
{
    struct site *site = laptop->vm->site;
    struct process session = laptop_open(laptop, sleeper_new(site));
    WAIT_UNTIL(call_count(site->admin, "sessions", "status:open") == 1);
    return session;
}

/* What the console last asked the terminal to copy. */
static const char *clipboard(struct site *site, struct terminal *console)
{
    static const char start[] = ESC "]52;c;";
    console_press(console, "c", "Sent to the clipboard");
    const char *sent = strstr(terminal_bytes(console), start) + strlen(start);
    AUTO_FREE char *encoded = xstrndup(sent, strcspn(sent, "\a"));
    AUTO_BUF struct buf text = {0};
    assert_true(base64_decode(encoded, &text));
    return site_text(site, "%s", buf_text(&text));
}

static void the_dialog_previews_the_cut_and_the_receipt_proves_it(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop lost = laptop_new(vm, VM_OWNER, MARIA);
    AUTO_PROCESS struct process session = open_session(&lost);
    AUTO_TERMINAL struct terminal *console =
        console_start((struct seat){site->admin, .columns = 80, .rows = 24});

    console_press(console, "/maria\rR", VM_NAME ": 1 open session, for ");
    console_press(console, "yes\r", "✓ confirmed in ");
    terminal_wait_for(console, " ms: 1 session ended");
    terminal_wait_for(console, "✓ blocked: every certificate is refused");
    terminal_wait_for(console, "Not checked");
    terminal_wait_for(console, "users invite " VM_OWNER);
    terminal_wait_for(console, "device.cut");
    assert_int_equal(process_wait(&session), SSH_FAILED);

    const char *copied = clipboard(site, console);
    assert_contains(copied, lost.device->id);
    assert_contains(copied, " by " SITE_ADMIN ": lost\n");
    assert_contains(copied, "1 session ended");

    terminal_type(console, "q");
    terminal_wait_gone(console, "session ended");
    console_press(console, "r", " ms: 1 session ended");
    console_press(console, "S", "Stop " VM_NAME "?");
    console_press(console, "yes\r", "Asked to stop " VM_NAME);
    vm_wait_until(vm, "stopped");
    console_quit(console);
}

static void a_receipt_shows_nothing_as_cut_before_the_vm_has_said_so(void **state)
{
    struct vm *vm = *state;
    const struct laptop lost = laptop_new(vm, VM_OWNER, MARIA);
    AUTO_TERMINAL struct terminal *console = console_for(vm->site->admin);
    vm_stop(vm);
    console_press(console, "Ryes\r", "◌ waiting: locked by ");
    assert_false(terminal_shows(console, "confirmed in"));

    vm_start(vm);
    terminal_wait_for(console, "✓ confirmed in ");
    assert_string_equal(device_status(lost.device), "revoked");
    console_quit(console);
}

static void a_vm_that_never_confirms_is_not_missed_by_someone_who_has_moved_on(void **state)
{
    struct vm *vm = *state;
    laptop_new(vm, VM_OWNER, MARIA);
    AUTO_TERMINAL struct terminal *console = console_for(vm->site->admin);
    vm_stop(vm);
    console_press(console, "Ryes\r8", VM_NAME " has not confirmed");
    terminal_wait_for(console, "following");
    assert_false(terminal_shows(console, "nothing was changed"));
    console_press(console, "2r", "✗ unreachable: locked by ");
    console_quit(console);
}

static void a_session_shows_as_it_opens_and_can_be_ended(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, MARIA);
    const struct caller *security = seed_staff(vm->site, "kim@example.com", "security", NULL);
    AUTO_TERMINAL struct terminal *console = console_for(security);
    console_press(console, "5", "Nobody has connected");
    AUTO_PROCESS struct process session = open_session(&laptop);
    WATCH_UNTIL(console, strstr(terminal_selected_row(console), " open "));

    console_press(console, "X", "Type yes to end");
    terminal_type(console, "yes\r");
    assert_int_equal(process_wait(&session), SSH_FAILED);
    WATCH_UNTIL(console, strstr(terminal_selected_row(console), " closed "));
    assert_string_equal(device_status(laptop.device), "active");
    console_quit(console);
}

static void a_revoked_laptop_that_tries_again_raises_an_alert_with_its_address(void **state)
{
    struct site *site = *state;
    struct caller *lost = seed_device(site, VM_OWNER, MARIA, NULL);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    device_change(site->admin, lost, "revoke");
    assert_refused(lost, "/v1/whoami", NULL, "revoked", "revoked");
    terminal_wait_for(console, "revoked laptop tried again from 127.0.0.1: " MARIA);

    console_press(console, "a", site_text(site, "/device:%s", lost->id));
    terminal_wait_gone(console, "tried again");
    terminal_wait_for(console, "access.refused");
    assert_contains(ADMIN(site->admin, "devices", "show", MARIA),
                    "from 127.0.0.1, and was refused");
    console_quit(console);
}

static void so_does_one_that_tries_to_enroll_itself_again(void **state)
{
    struct site *site = *state;
    struct caller *lost = seed_device(site, VM_OWNER, MARIA, NULL);
    AUTO_TERMINAL struct terminal *console = console_for(site->admin);
    device_change(site->admin, lost, "hold");
    const struct attempt attempt = attempt_prepare(site, "guessed", MARIA);
    assert_refused(lost, "/v1/enrollments", json_incref(attempt.request), "invite_refused",
                   "invite");
    terminal_wait_for(console, "held laptop tried again from 127.0.0.1: " MARIA);
    console_quit(console);
}

static void count_answer(void *answered, UNUSED json_t *body, UNUSED const struct error *err)
{
    ++*(int *)answered;
}

static void a_cut_does_not_queue_behind_slow_searches(void **state)
{
    enum {
        SEARCHES = 32
    };
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop lost = laptop_new(vm, VM_OWNER, MARIA);
    const struct caller *auditor = seed_staff(site, "audit@example.com", "auditor", NULL);
    seed_events(site, "person", 300);
    AUTO_BUF struct buf slow = {0};
    buf_add(&slow, "/v1/events/count?q=!target:z");
    for (int i = 0; i < 450; i++)
        buf_add(&slow, ",z");
    int answered = 0;
    for (int i = 0; i < SEARCHES; i++)
        api_send(auditor->api, &(struct api_request){buf_text(&slow), .timeout = WAIT_TIMEOUT,
                                                     .done = count_answer, .context = &answered});
    while (answered == 0)
        loop_turn(site->loop);

    device_change(site->admin, lost.device, "revoke");
    laptop_await_receipt(&lost);
    const int answered_before_the_cut = answered;
    while (answered < SEARCHES)
        loop_turn(site->loop);
    assert_in_range(answered_before_the_cut, 1, SEARCHES * 3 / 4);
}

static void an_earlier_stop_does_not_confirm_a_later_one(void **state)
{
    struct vm *vm = *state;
    vm_change(vm, "stop");
    vm_wait_until(vm, "stopped");
    vm_stop(vm); /* from here on, the portal cannot tell whether it heard of the start */
    vm_change(vm, "start");
    vm_change(vm, "stop");
    assert_string_equal(vm_field(vm, "actual"), "unknown");
    vm_launch(vm);
    vm_wait_until(vm, "stopped");
}

static void the_receipt_of_a_released_hold_does_not_say_blocked(void **state)
{
    struct vm *vm = *state;
    struct caller *admin = vm->site->admin;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, MARIA);
    vm_stop(vm);
    device_change(admin, laptop.device, "hold");
    device_change(admin, laptop.device, "release");
    AUTO_PROCESS struct process receipt =
        admin_start(admin, WORDS("sandbox-admin", "devices", "receipt", MARIA));
    assert_int_equal(process_wait(&receipt), EXIT_UNCONFIRMED);
    assert_contains(receipt.err, VM_NAME " has not confirmed");
    assert_lacks(receipt.err, "blocked at the portal");
}

static void a_receipt_does_not_deny_a_vm_that_was_revoked_out_of_reach(void **state)
{
    struct vm *vm = *state;
    laptop_new(vm, VM_OWNER, MARIA);
    vm_stop(vm);
    vm_change(vm, "revoke");
    ADMIN(vm->site->admin, "devices", "revoke", MARIA, "--yes");
    assert_contains(ADMIN(vm->site->admin, "devices", "receipt", MARIA),
                    "a revoked VM is not checked");
}

static void a_revoked_vm_that_the_laptop_had_used_stays_unconfirmed(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop lost = laptop_new(vm, VM_OWNER, MARIA);
    laptop_output(&lost, "true");
    WAIT_UNTIL(call_count(site->admin, "sessions", "status:closed") == 1);
    vm_stop(vm);
    vm_change(vm, "revoke");
    AUTO_PROCESS struct process revoke =
        admin_start(site->admin, WORDS("sandbox-admin", "devices", "revoke", MARIA, "--yes"));
    assert_int_equal(process_wait(&revoke), EXIT_UNCONFIRMED);
    assert_contains(revoke.out, VM_NAME "  ✗ unreachable");
}

static void each_laptops_alert_waits_its_turn_and_gives_the_time_of_the_try(void **state)
{
    struct site *site = *state;
    struct caller *first = seed_device(site, VM_OWNER, "first", NULL);
    struct caller *second = seed_device(site, VM_OWNER, "second", NULL);
    AUTO_TERMINAL struct terminal *console =
        console_start((struct seat){site->admin, .columns = 200});
    device_change(site->admin, first, "revoke");
    device_change(site->admin, second, "revoke");
    assert_refused(first, "/v1/whoami", NULL, "revoked", "revoked");
    assert_refused(second, "/v1/whoami", NULL, "revoked", "revoked");
    assert_refused(second, "/v1/whoami", NULL, "revoked", "revoked");
    const int64_t stopped_trying = clock_now();

    terminal_wait_for(console, "repeats=1");
    const json_t *row = call_get(site->admin, "/v1/devices/%s", second->id);
    assert_in_range(json_time(row, "refused_at"), stopped_trying - WAIT_TIMEOUT, stopped_trying);
    terminal_wait_for(console, "127.0.0.1: second");
    terminal_wait_for(console, "+1  a: look");
    console_press(console, "a", site_text(site, "/device:%s", second->id));
    terminal_wait_for(console, "tried again from 127.0.0.1: first");
    console_quit(console);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VM_TEST(the_dialog_previews_the_cut_and_the_receipt_proves_it),
        VM_TEST_WITH(a_receipt_shows_nothing_as_cut_before_the_vm_has_said_so, "lease = 60s\n"),
        VM_TEST_WITH(a_vm_that_never_confirms_is_not_missed_by_someone_who_has_moved_on,
                     "lease = 2s\n"),
        VM_TEST(a_session_shows_as_it_opens_and_can_be_ended),
        SITE_TEST(a_revoked_laptop_that_tries_again_raises_an_alert_with_its_address),
        SITE_TEST(so_does_one_that_tries_to_enroll_itself_again),
        VM_TEST_WITH(a_revoked_vm_that_the_laptop_had_used_stays_unconfirmed, "lease = 3s\n"),
        SITE_TEST_WITH(each_laptops_alert_waits_its_turn_and_gives_the_time_of_the_try,
                       "refusal_window = 3s\n"),
        VM_TEST(a_cut_does_not_queue_behind_slow_searches),
        VM_TEST(an_earlier_stop_does_not_confirm_a_later_one),
        VM_TEST_WITH(the_receipt_of_a_released_hold_does_not_say_blocked, "lease = 2s\n"),
        VM_TEST(a_receipt_does_not_deny_a_vm_that_was_revoked_out_of_reach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
