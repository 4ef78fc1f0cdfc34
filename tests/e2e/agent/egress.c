/* What a session can reach, through the proxy and around it. All of it, nftables too, happens in a
 * network namespace of this program's own. */
#include "tests/support/egress.h"
#include "base/text.h"
#include "tests/support/admin.h"

#include <string.h>
#include <unistd.h>

#define SET(vm, ...) (ADMIN((vm)->site->admin, "vms", __VA_ARGS__), vm_await_policy(vm))

static bool is_fenced(const struct vm *vm)
{
    return text_equal(vm->mode->kind, "container") || !vm->mode->rootless;
}

static void each_level_allows_and_refuses_what_it_says(void **state)
{
    static const char targets[] = MODEL_HOST
        " europe-west1-aiplatform.google.test:443 oauth2.google.test:443"
        " mirror.test:443 inner.test:443 named.test:8443 A.B.Wild.Test.:443"
        " other.test:443 wild.test:443 us-east5-aiplatform.google.test:443 " PUBLIC_ADDRESS ":443"
        " other.test:8443 intranet.test:443 inward.wild.test:443 localhost:443";
    static const struct {
        const char *level, *hosts, *expected;
    } cases[] = {
        {"model", NULL, "ok ok ok 403 403 403 403 403 403 403 403 403 403 403 403"},
        {"none", NULL, "403 403 403 403 403 403 403 403 403 403 403 403 403 403 403"},
        {"packages", NULL, "ok ok ok ok ok 403 403 403 403 403 403 403 403 403 403"},
        {"named", "named.test:8443,*.wild.test,intranet.test",
         "ok ok ok ok ok ok ok 403 403 403 403 403 403 403 403"},
        {"open", NULL, "ok ok ok ok ok 403 ok ok ok ok ok 403 403 403 403"},
        {"open", PRIVATE_ADDRESS ",localhost", "ok ok ok ok ok 403 ok ok ok ok ok 403 ok 403 ok"},
    };
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    assert_string_equal(vm_field(vm, "egress"), "model");
    for (size_t i = 0; i < COUNT(cases); i++) {
        SET(vm, "egress", VM_NAME, cases[i].level, cases[i].hosts);
        assert_string_equal(vm_in_force(vm, "egress"), cases[i].level);
        assert_string_equal(egress_try(&laptop, "via", targets), cases[i].expected);
        assert_string_equal(egress_try(&laptop, "direct", PUBLIC_ADDRESS ":443"), "no");
    }
}

static void the_proxy_is_the_only_way_out_wherever_a_network_wall_is_claimed(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *seen =
        laptop_output(&laptop, EGRESS_FUNCTIONS
                      "via " MODEL_HOST "; via other.test:443; direct " PUBLIC_ADDRESS ":443\n"
                      "(echo >/dev/udp/" PUBLIC_ADDRESS "/443) 2>/dev/null && echo ok || echo no");
    assert_string_equal(seen, is_fenced(vm) ? "ok\n403\nno\nno\n" : "ok\n403\nok\nok\n");
    assert_int_equal(strstr(vm_in_force(vm, "walls"), "network") != NULL, is_fenced(vm));
    if (!is_fenced(vm))
        assert_contains(ADMIN(vm->site->admin, "vms", "show", VM_NAME), "not enforced");
}

static const char *list_rules(struct vm *vm)
{
    AUTO_PROCESS struct process nft = RUN("/usr/sbin/nft", "list", "ruleset");
    return site_text(vm->site, "%s", nft.out);
}

static const char *list_table(struct vm *vm)
{
    AUTO_PROCESS struct process nft =
        RUN("/usr/sbin/nft", site_text(vm->site, "list table inet sandbox_agent_%s", vm->id));
    return site_text(vm->site, "%s", nft.out);
}

static void a_vm_reaches_only_its_own_servers_and_its_firewall_comes_back(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    assert_true(network_is_private());
    assert_string_equal(
        laptop_output(
            &laptop, EGRESS_FUNCTIONS
            "perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(LocalAddr => "
            "\"127.0.0.1:7000\", Listen => 1); exit if fork; $c = $s->accept; "
            "print $c scalar <$c>' >/dev/null; direct 127.0.0.1:7000; direct 127.0.0.1:443"),
        "ok\nno\n");
    const char *proxy = laptop_output(&laptop, "printf %s $HTTPS_PROXY");
    expect_exit(START("curl", "-sS", proxy), 7, "Failed to connect");

    expect_exit(
        START("/usr/sbin/nft", site_text(site, "flush table inet sandbox_agent_%s", vm->id)), 0,
        "");
    WAIT_UNTIL(strstr(list_table(vm), "skuid"));
    assert_contains(ADMIN(site->admin, "vms", "show", VM_NAME), "services share this account");
    vm_stop(vm);
    assert_string_equal(list_rules(vm), "");
}

static void a_change_ends_the_tunnels_that_it_no_longer_allows(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    SET(vm, "allow", VM_NAME, "other.test");
    AUTO_PROCESS struct process ssh = laptop_open(
        &laptop, EGRESS_FUNCTIONS "dial " MODEL_HOST "; exec 4<&3; dial other.test:443; echoes\n"
                                  "cat <&3; exec 3<&4; echo ended, and the model is $(echoes)");
    process_wait_for(&ssh, "ok\n");
    SET(vm, "egress", VM_NAME, "default");
    process_wait_for(&ssh, "ended, and the model is ok\n");
    assert_string_equal(vm_field(vm, "egress_source"), "default");
}

static void a_tunnel_carries_much_both_ways_and_nothing_but_connect_is_served(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *seen = laptop_output(
        &laptop, EGRESS_FUNCTIONS
        "dial " MODEL_HOST
        "; seq 1000000 >&3 & head -n 1000000 <&3 | cmp - <(seq 1000000) && echo same\n"
        "curl -s -x $HTTPS_PROXY http://oauth2.google.test:443/\n"
        "for to in '*.google.test:443' a..test:443 other.test:0 other.test:99999; do via \"$to\"; "
        "done\n"
        "dial other.test:443; echo $why");
    assert_string_equal(seen, "same\nThis proxy takes only CONNECT: use https\n400\n400\n400\n400\n"
                              "This sandbox may not reach other.test: egress is model\r\n");
}

static int64_t tries_in_events(struct site *site)
{
    const json_t *events = call_rows(site->admin, "events", "type:egress.refused");
    int64_t tries = 0;
    for (size_t i = 0; i < json_array_size(events); i++)
        tries += json_number(json_object_get(json_array_get(events, i), "detail"), "tries");
    return tries;
}

static void refusals_are_audited_with_repeats_summed_and_hosts_are_listed(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    egress_try(&laptop, "via", MODEL_HOST " $(yes other.test:443 | head -20)");
    WAIT_UNTIL(call_count(site->admin, "hosts", "") == 2);
    assert_contains(ADMIN(site->admin, "hosts", "list", "status:refused"), "egress is model");
    assert_int_equal(call_count(site->admin, "events", "type:egress.refused"), 1);

    egress_try(&laptop, "via", "$(seq -f h%g.test:443 60)");
    vm_stop(vm);
    vm_start(vm);
    WAIT_UNTIL(tries_in_events(site) == 80);
    assert_in_range(call_count(site->admin, "events", "type:egress.refused"), 26, 29);
    assert_int_equal(call_count(site->admin, "hosts", "host:other.test refused:20"), 1);

    assert_contains(ADMIN(site->admin, "vms", "allow", VM_NAME, "Other.Test:443"), "named: ");
    vm_await_policy(vm);
    assert_string_equal(egress_try(&laptop, "via", "other.test:443"), "ok");
    WAIT_UNTIL(call_count(site->admin, "hosts", "host:other.test status:reached") == 1);
}

static void a_proxy_that_dies_is_replaced_for_the_sessions_that_are_open(void **state)
{
    struct vm *vm = *state;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    AUTO_PROCESS struct process ssh =
        laptop_open(&laptop, EGRESS_FUNCTIONS "dial " MODEL_HOST
                                              "; echoes; cat <&3; echo then $(via " MODEL_HOST ")");
    process_wait_for(&ssh, "ok\n");
    const char *kill_proxy =
        "for child in $(cat /proc/$0/task/$0/children); do "
        "grep -qx sandbox-outlet /proc/$child/comm && grep Uid /proc/$child/status && "
        "kill -KILL $child; done; true";
    expect_exit(START("sh", "-c", kill_proxy, site_text(vm->site, "%d", vm->agent.pid)), 0,
                site_text(vm->site, "Uid:\t%u\t", geteuid() ? geteuid() : 60998));
    process_wait_for(&ssh, "then ok\n");
}

static void bad_egress_is_refused_and_changes_nothing(void **state)
{
    struct vm *vm = *state;
    struct caller *admin = vm->site->admin;
    SET(vm, "egress", VM_NAME, "named", "named.test");
    assert_contains(ADMIN_EXITS(EXIT_USAGE, admin, "vms", "egress", VM_NAME), "too few");
    assert_contains(ADMIN_EXITS(EXIT_USAGE, admin, "vms", "egress", VM_NAME, "all"), "not a level");
    assert_contains(ADMIN_EXITS(EXIT_USAGE, admin, "vms", "egress", VM_NAME, "model", "other.test"),
                    "takes no hosts");
    assert_contains(
        ADMIN_EXITS(EXIT_USAGE, admin, "vms", "allow", VM_NAME, "other.test", "https://x.test/"),
        "is not a host");
    ADMIN_EXITS(EXIT_NOT_FOUND, admin, "vms", "egress", "vm-none", "open");
    assert_contains(ADMIN(admin, "vms", "allow", VM_NAME, "NAMED.test"), "Nothing changed");
    assert_made(json_display(json_object_get(vm_row(vm), "egress_hosts")), "named.test");
    assert_int_equal(call_count(admin, "events", "type:vm.egress_set"), 1);
}

#define EGRESS_TEST(test) VM_TEST_WITH(test, EGRESS_SETTINGS)

int main(void)
{
    egress_make_network();
    const struct CMUnitTest everywhere[] = {
        EGRESS_TEST(the_proxy_is_the_only_way_out_wherever_a_network_wall_is_claimed),
    };
    const struct CMUnitTest container[] = {
        EGRESS_TEST(each_level_allows_and_refuses_what_it_says),
        EGRESS_TEST(a_change_ends_the_tunnels_that_it_no_longer_allows),
        EGRESS_TEST(a_tunnel_carries_much_both_ways_and_nothing_but_connect_is_served),
        EGRESS_TEST(refusals_are_audited_with_repeats_summed_and_hosts_are_listed),
        EGRESS_TEST(a_proxy_that_dies_is_replaced_for_the_sessions_that_are_open),
        EGRESS_TEST(bad_egress_is_refused_and_changes_nothing),
    };
    const struct CMUnitTest root_vm[] = {
        EGRESS_TEST(each_level_allows_and_refuses_what_it_says),
        EGRESS_TEST(a_vm_reaches_only_its_own_servers_and_its_firewall_comes_back),
    };
    return VM_RUN_IN_MODES(everywhere, NULL) + cmocka_run_group_tests(container, NULL, NULL) +
           VM_RUN_IN_MODES(root_vm, "root vm");
}
