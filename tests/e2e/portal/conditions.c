/* The Overview, `doctor` and `users diagnose` call nothing clear that they have not checked. */
#include "portal/overview/conditions.h"

#include "base/text.h"
#include "portal/metrics/tally.h"
#include "tests/support/diagnosis.h"
#include "tests/support/files.h"
#include "tests/support/host.h"
#include "tests/support/laptop.h"

#include <stdio.h>
#include <string.h>

/* "status: detail" of that condition, as the portal's code would find it after so long. */
static const char *condition_after(struct site *site, const char *name, int64_t later)
{
    AUTO_ERROR struct error err = {0};
    AUTO_PORTAL struct portal portal = {0};
    assert_done(portal_open(&portal, site->portal_folder, &err), &err);
    struct store *store = store_open(portal.store_path, STORE_READ, &err);
    assert_done(store, &err);
    store_set_now(store, clock_now() + later);
    AUTO_JSON json_t *rows = conditions_for_roles(&portal, store, (struct roles){1U << ROLE_ADMIN});
    store_close(store);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (text_equal(json_text(row, "name"), name))
            return site_text(site, "%s: %s", json_text(row, "status"), json_text(row, "detail"));
    }
    return "";
}

static void an_authority_near_its_end_is_reported(void **state)
{
    assert_contains(condition_after(*state, "authority", 0), "ok: ");
    assert_contains(condition_after(*state, "authority", 3630 * DAY), "warning: ");
    assert_contains(condition_after(*state, "authority", 3651 * DAY), "failed: ");
}

static void an_alert_that_the_webhook_does_not_take_is_reported(void **state)
{
    struct site *site = *state;
    assert_string_equal(condition_after(site, "webhook", 0), "");
    site_stop(site);
    file_with(site, "portal/portal.conf", "webhook_url = http://127.0.0.1:1/hook\n");
    assert_contains(condition_after(site, "webhook", 0), "ok: ");
    tally_webhook(clock_now());
    assert_contains(condition_after(site, "webhook", HOUR), "warning: alerts are not reaching");
    tally_webhook(0);
}

static void a_store_that_was_moved_away_is_reported(void **state)
{
    struct site *site = *state;
    const char *path = site_path(site, "portal/portal.db");
    assert_int_equal(rename(path, site_path(site, "moved")), 0);
    assert_contains(ADMIN(site->admin, "overview"), "Store's file: the store's file was moved");
    assert_contains(SAYS_AS(site->admin, EXIT_FAILED, "doctor"), "FAILED: the store's file");
    assert_int_equal(rename(site_path(site, "moved"), path), 0);
    ADMIN(site->admin, "doctor");
}

static void a_line_that_nothing_feeds_is_not_called_clear(void **state)
{
    struct site *site = *state;
    const char *shown = ADMIN(site->admin, "overview");
    AUTO_FREE char *before = xstrdup(shown);
    char *unknown = strstr(before, "? Not known");
    assert_non_null(unknown);
    *unknown++ = '\0';
    assert_contains(before, "All clear");
    for (const char *const *line = WORDS("large downloads", "out of region", "used outside"); *line;
         line++) {
        assert_lacks(before, *line);
        assert_contains(unknown, *line);
    }
    assert_contains(rows_column(site, ADMIN_JSON(site->admin, "overview"), "not_known"),
                    "google_logs is off");
}

static void the_agent_of_a_stopped_sandbox_is_not_taken_to_be_in_contact(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "mbp");
    call_post(laptop.device, "/v1/device/vms/stop", json_object());
    vm_wait_until(vm, "stopped");
    expect_diagnosis(vm->site, "", "none", "in contact");
    vm_stop(vm);
    site_stop(vm->site);
    tamper(vm->site, "UPDATE vms SET last_seen = last_seen - 60000");
    site_start(vm->site);
    expect_diagnosis(vm->site, "agent", "agent_silent", "was last heard");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(an_authority_near_its_end_is_reported),
        SITE_TEST(an_alert_that_the_webhook_does_not_take_is_reported),
        SITE_TEST(a_store_that_was_moved_away_is_reported),
        SITE_TEST_WITH(a_line_that_nothing_feeds_is_not_called_clear, "outflow_alert_mb = 0"),
        VM_TEST(the_agent_of_a_stopped_sandbox_is_not_taken_to_be_in_contact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
