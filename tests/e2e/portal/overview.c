/* The overview, the search and the timeline, from the command line. */
#include "base/text.h"
#include "tests/support/admin.h"
#include "tests/support/console.h"
#include "tests/support/host.h"
#include "tests/support/laptop.h"

static const json_t *line_named(const json_t *lines, const char *name)
{
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (text_equal(json_text(json_array_get(lines, i), "name"), name))
            return json_array_get(lines, i);
    return NULL;
}

static void each_line_counts_the_rows_that_it_opens_and_a_role_gets_only_its_own(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "mbp");
    host_prove_recovery_key(site);
    assert_contains(ADMIN(site->admin, "overview"), "Nothing needs attention");
    struct caller *helpdesk = seed_staff(site, "h@example.com", "helpdesk", NULL);
    vm_stop(vm);
    device_change(site->admin, laptop.device, "revoke");
    call_outcome(laptop.device, "/v1/whoami", NULL);
    call_outcome(site->stranger, "/v1/enrollments",
                 json_incref(attempt_prepare(site, "wrong", "stray").request));

    const json_t *lines = ADMIN_JSON(site->admin, "overview");
    for (const char *const *name =
             WORDS("unconfirmed", "tried_again", "failed_enrollments", "expiring_staff");
         *name; name++)
        assert_int_equal(json_number(line_named(lines, *name), "count"), 1);
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const json_t *line = json_array_get(lines, i);
        assert_int_equal(json_number(line, "count"),
                         json_array_size(call_rows(site->admin, json_text(line, "resource"),
                                                   json_text(line, "filter"))));
    }
    assert_made(json_display(json_object_get(line_named(lines, "tried_again"), "trend")),
                "0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1");

    const json_t *for_helpdesk = ADMIN_JSON(helpdesk, "overview");
    assert_non_null(line_named(for_helpdesk, "failed_enrollments"));
    assert_null(line_named(for_helpdesk, "expiring_staff"));
    const json_t *for_manager =
        ADMIN_JSON(seed_staff(site, "m@example.com", "manager", "sales"), "overview");
    assert_null(line_named(for_manager, "tried_again"));
    assert_int_equal(json_number(line_named(for_manager, "people"), "count"), 0);

    vm_start(vm);
    WAIT_UNTIL(call_count(site->admin, "devices", "cut:unconfirmed") == 0);
    assert_int_equal(call_count(site->admin, "devices", "cut:confirmed"), 1);
}

static const char *found(struct caller *caller, const char *text)
{
    return rows_column(caller->site, ADMIN_JSON(caller, "search", text), "kind");
}

static void one_search_finds_every_kind_and_a_manager_only_their_people(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    seed_user(site, "nikos@example.com", "Νίκος Παπαδόπουλος", "sales");
    seed_device(site, "nikos@example.com", "nikos-x1", "PF4-SERIAL");
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "mbp");
    laptop_output(&laptop, "true");
    vm_await_sessions(vm, "status:closed", 1);
    const char *reference =
        json_text(json_array_get(call_rows(site->admin, "enrollments", "nikos"), 0), "reference");

    assert_string_equal(found(site->admin, "παπαδοπουλος"), "user device");
    assert_string_equal(found(site->admin, "pf4-serial"), "device");
    assert_string_equal(found(site->admin, "maria"), "user device vm");
    assert_string_equal(found(site->admin, reference), "enrollment");
    assert_string_equal(found(site->admin, "127.0.0.1"), "device device vm session");
    assert_string_equal(found(site->admin, "serial:pf4"), "device");
    assert_string_equal(found(site->admin, "nothing-like-it"), "");
    assert_contains(ADMIN_EXITS(EXIT_USAGE, site->admin, "search", "colour:red"), "no field");
    ADMIN_EXITS(EXIT_USAGE, site->admin, "search");
    const json_t *some = call_get(site->admin, "/v1/search?q=example&limit=1");
    assert_string_equal(rows_column(site, json_object_get(some, "rows"), "kind"),
                        "user device vm admin");
    assert_made(json_display(json_object_get(some, "more")), "user=true  device=true");

    struct caller *manager = seed_staff(site, "m@example.com", "manager", "sales");
    assert_string_equal(rows_column(site, ADMIN_JSON(manager, "search", "example"), "id"),
                        "nikos@example.com");
}

static void call_from(const struct caller *laptop, const char *address)
{
    struct site *site = laptop->site;
    expect_exit(START("curl", "-sS", "--interface", address, "--cacert", site->ca_path, "--cert",
                      laptop->cert_path, "--key", laptop->key_path,
                      site_text(site, "%s/v1/whoami", site->url)),
                0, "{");
}

static void a_timeline_has_all_since_then_and_flags_only_the_laptops_new_addresses(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "a|b`<c>");
    const char *id = laptop.device->id;
    laptop_output(&laptop, "true");
    AUTO_PROCESS struct process begun_before =
        laptop_open(&laptop, "head -c 50000 /dev/zero | tr '\\0' x; echo sent; sleep 600");
    process_wait_for(&begun_before, "sent");
    vm_await_sessions(vm, "status:closed", 1);
    vm_await_sessions(vm, "status:open", 1);
    call_from(laptop.device, "127.0.0.2");
    const int64_t lost = (clock_now() / SECOND + 1) * SECOND;
    WAIT_UNTIL(clock_now() > lost);

    call_from(laptop.device, "127.0.0.9");
    call_from(laptop.device, "127.0.0.2");
    laptop_output(&laptop, "true");
    device_change(site->admin, laptop.device, "revoke");
    vm_await_sessions(vm, "status:closed", 3);

    const char *since = site_text(site, "%s", clock_rfc3339(lost).text);
    const json_t *timeline = ADMIN_JSON(site->admin, "devices", "timeline", id, "--since", since);
    const json_t *addresses = json_object_get(timeline, "addresses");
    const json_t *totals = json_object_get(timeline, "totals");
    assert_string_equal(rows_column(site, addresses, "address"), "127.0.0.1 127.0.0.2 127.0.0.9");
    assert_string_equal(rows_column(site, addresses, "new"), "false false true");
    assert_string_equal(rows_column(site, json_object_get(timeline, "certificates"), "kind"),
                        "ssh");
    assert_int_equal(json_number(totals, "sessions"), 2);
    assert_int_equal(json_number(totals, "sessions_begun_earlier"), 1);
    assert_in_range(json_number(totals, "bytes_out"), 50000, 70000);
    assert_contains(rows_column(site, json_object_get(timeline, "events"), "type"),
                    "device.revoked");
    assert_lacks(rows_column(site, json_object_get(timeline, "events"), "type"), "device.enrolled");

    assert_contains(ADMIN(site->admin, "devices", "timeline", id, "--since", since),
                    "1 address that this laptop had never used");
    const char *markdown =
        ADMIN(site->admin, "devices", "timeline", id, "--since", since, "--markdown");
    assert_contains(markdown, "# Timeline of `a\\x7cb\\x60<c>`\n\n");
    assert_contains(markdown, "\n| `127.0.0.9 NEW` | ");
    assert_contains(
        ADMIN_EXITS(EXIT_USAGE, site->admin, "devices", "timeline", id, "--since", "lunch"),
        "14:00");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VM_TEST_WITH(each_line_counts_the_rows_that_it_opens_and_a_role_gets_only_its_own,
                     "staff_certificate_life = 13d"),
        VM_TEST(one_search_finds_every_kind_and_a_manager_only_their_people),
        VM_TEST(a_timeline_has_all_since_then_and_flags_only_the_laptops_new_addresses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
