/* A fault in a config file is named by its line, though it is found only after parsing. */
#include "tests/support/files.h"
#include "tests/support/laptop.h"
#include "tests/support/staff.h"
#include "tests/support/test.h"

#define PROVIDER "oidc_issuer = https://127.0.0.1\noidc_client_id = a\nurl = https://127.0.0.1\n"
#define JOINED "portal = https://127.0.0.1\n"

static void expect_verdict(const char *program, const char *folder, int exit_code,
                           const char *words)
{
    expect_exit(START(program, "check", "--dir", folder), exit_code, words);
}

static void the_portals_settings_are_checked_while_it_serves(void **state)
{
    static const char *const cases[][2] = {
        {"\nstaff_ca_file = gone.pem", "portal.conf:2: cannot read"},
        {"\n\nwebhook_url_file = gone", "portal.conf:3: cannot read"},
        {"webhook_url_file = portal.conf", "portal.conf:1: the webhook's address"},
        {"\nwebhook_url_file = https://chat.test/a", "portal.conf:2: webhook_url_file holds"},
        {"# note\ngoogle_key_file = gone.json", "portal.conf:2: cannot read"},
        {PROVIDER "oidc_client_secret_file = gone", "portal.conf:4: cannot read"},
        {PROVIDER "oidc_ca_file = portal.conf", "portal.conf:4: portal.conf holds no certificate"},
        {PROVIDER "oidc_client_secret = a\noidc_client_secret_file = b",
         "portal.conf:4: oidc_client_secret and oidc_client_secret_file are both set "
         "(oidc_client_secret_file is on line 5)"},
        {"name = a\nadmit_domains = example.com", "portal.conf:2: oidc_client_id or admit_domains"},
        {"allowed_locations = eu\nclaude_location = us-east5", "portal.conf:2: Claude Code's"},
        {"\nsandbox_processes = 2", "portal.conf:2: sandbox_processes is too low"},
        {"\ngoogle_logs = projects", "portal.conf:2: Google Cloud is to be used"},
        {"metrics_listen = localhost:9464", "portal.conf:1: \"localhost:9464\" is not an IP"},
        {"log_level = loud", "portal.conf:1: log_level cannot be"},
    };
    struct site *site = *state;
    expect_verdict("sandbox-portal", site->portal_folder, EXIT_DONE, "in order");
    for (size_t i = 0; i < COUNT(cases); i++) {
        file_with(site, "portal/portal.conf", cases[i][0]);
        expect_verdict("sandbox-portal", site->portal_folder, EXIT_FAILED, cases[i][1]);
    }
}

static void an_address_that_is_taken_is_named_by_its_line(void **state)
{
    struct site *site = *state;
    struct site *second = site_new("");
    site_stop(second);
    file_with(second, "portal/portal.conf", site_text(site, "\nlisten = 127.0.0.1:%u", site->port));
    expect_exit(START("sandbox-portal", "serve", "--dir", second->portal_folder), EXIT_FAILED,
                "portal.conf:2: cannot listen on");
    file_with(second, "portal/portal.conf",
              site_text(site, "listen = 127.0.0.1:0\n\nmetrics_listen = 127.0.0.1:%u", site->port));
    expect_exit(START("sandbox-portal", "serve", "--dir", second->portal_folder), EXIT_FAILED,
                "portal.conf:3: cannot listen on");
    site_free(second);
}

static void the_agents_settings_are_checked_without_running_it(void **state)
{
    static const char *const cases[][2] = {
        {"", "agent.conf: portal is not set"},
        {JOINED "sshd = /nowhere/sshd", "agent.conf:2: cannot use /nowhere/sshd"},
        {JOINED "\nfolder_roots = /usr:/nowhere", "agent.conf:3: cannot use /nowhere"},
        {JOINED "google_credentials = /nowhere.json", "agent.conf:2: cannot use /nowhere.json"},
        {JOINED "kind = vm", "agent.conf:2: kind is vm, but account is not set"},
        {JOINED "attached_account = on\nkind = container", "container (kind is on line 3)"},
        {JOINED "uid = 0", "agent.conf:2: uid cannot be"},
    };
    struct site *site = *state;
    expect_verdict("sandbox-agent", site->folder, EXIT_FAILED, "cannot read");
    for (size_t i = 0; i < COUNT(cases); i++) {
        file_with(site, "agent.conf", cases[i][0]);
        expect_verdict("sandbox-agent", site->folder, EXIT_FAILED, cases[i][1]);
    }
    file_with(site, "agent.conf", JOINED "folder_roots = /usr\nlog_level = warning");
    expect_verdict("sandbox-agent", site->folder, EXIT_DONE, "in order");
}

static void a_contexts_missing_file_is_named_by_its_line(void **state)
{
    struct site *site = *state;
    SAYS(site, EXIT_DONE, "context", "add", "prod", AT(site), "--cert", site->admin->cert_path,
         "--key", site->admin->key_path);
    TOOL(site, "sh", "-c",
         "sed -i 's/^key = .*/key = gone.pem/' ~/.config/sandbox-admin/contexts/prod/context.conf");
    assert_contains(SAYS(site, EXIT_REFUSED, "whoami"), "context.conf:4: ");
    assert_lacks(SAYS(site, EXIT_REFUSED, "whoami", "--key", site_path(site, "gone.pem")),
                 "context.conf");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(the_portals_settings_are_checked_while_it_serves),
        SITE_TEST(an_address_that_is_taken_is_named_by_its_line),
        SITE_TEST(the_agents_settings_are_checked_without_running_it),
        SITE_TEST(a_contexts_missing_file_is_named_by_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
