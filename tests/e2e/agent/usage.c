/* Claude Code's telemetry, from a session to the agent's reports. With the portal paused those
 * stay in the spool, where these tests read them. */
#include "base/file.h"
#include "base/text.h"
#include "tests/support/spend/telemetry.h"

#define NO_LEASE "lease = 0\n"
#define MODEL "claude-sonnet-5"

static json_t *read_spool(struct vm *vm)
{
    return site_keep(vm->site, json_load_file(vm_path(vm, "spool.json"), 0, NULL));
}

/* Of the reports that wait, and the sums behind them. */
static int64_t calls_waiting(struct vm *vm)
{
    const json_t *spool = read_spool(vm);
    int64_t calls = 0;
    size_t i = 0;
    const char *key = NULL;
    json_t *each = NULL;
    json_array_foreach (json_object_get(spool, "reports"), i, each)
        calls += json_number(each, "calls");
    json_object_foreach (json_object_get(spool, "usage"), key, each)
        calls += json_number(each, "calls");
    return calls;
}

static void a_session_reaches_the_receiver_and_no_content_is_kept(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *key = laptop_new_key(site);
    laptop_certify(&laptop, key);
    const char *account = vm_field(vm, "account");
    site_pause(site);
    const char *post =
        telemetry_command(site, telemetry_batch(site, MODEL, clock_now(), 0, 2, 583), "");
    expect_exit(ssh_with_key(vm, key, account, site_text(site, "%s; %s", post, post)), 0,
                "200 200 ");
    assert_int_equal(calls_waiting(vm), 2);
    AUTO_FREE char *kept = json_encode(read_spool(vm));
    assert_lacks(kept, SECRET_PROMPT);
    site_resume(site);
}

static void a_retry_counts_once_across_a_crash_and_only_sums_are_reported(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    vm_make_lasting(vm);
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    int64_t time = 0;
    assert_true(clock_parse_rfc3339("2024-07-24T18:14:32Z", &time));
    telemetry_post(&laptop, telemetry_batch(site, MODEL, time, 0, 2, 583));

    /* It outlives the agent, and sends those two again with three more when it is told to. */
    const char *again = telemetry_command(site, telemetry_batch(site, MODEL, time, 0, 5, 583), "");
    laptop_output(&laptop, site_text(site,
                                     "(until [ -e go ]; do sleep 0.05; done; %s >status) "
                                     ">/dev/null 2>&1 </dev/null &",
                                     again));
    vm_await_sessions(vm, "status:closed", 2);
    vm_kill(vm);
    vm_start(vm);
    const int64_t seq = json_number(read_spool(vm), "last_seq");
    expect_exit(START("touch", vm_path(vm, "home/go")), 0, "");
    WAIT_UNTIL(json_number(read_spool(vm), "last_seq") > seq);

    json_t *report = json_array_get(json_object_get(read_spool(vm), "reports"), 0);
    json_object_del(report, "seq");
    assert_made(json_dumps(report, JSON_SORT_KEYS | JSON_COMPACT),
                "{\"cache_read_tokens\":9000,\"cache_write_tokens\":1200,\"calls\":3,"
                "\"cost_usd\":\"0.001749\",\"input_tokens\":300,\"model\":\"" MODEL "\","
                "\"output_tokens\":60,\"time\":\"2024-07-24T18:14:32Z\",\"type\":\"usage\"}");
}

static void every_framing_is_read_and_metrics_never_count_beside_the_events(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const char *key = laptop_new_key(site);
    laptop_certify(&laptop, key);
    site_pause(site);
    const char *script = site_text(
        site,
        "post() { to=$1; shift; curl -s -o /dev/null -w '%%{http_code} ' \"$@\" --data-binary @- "
        "$HTTPS_PROXY/v1/$to; }\n"
        "echo '%s' | post logs -H 'Transfer-Encoding: chunked'\n"
        "echo '%s' | gzip | post logs -H 'Content-Encoding: gzip'\n"
        "for total in 1 2 3; do for start in 1 2; do printf "
        "'{\"resourceMetrics\":[{\"scopeMetrics\":"
        "[{\"metrics\":[{\"name\":\"claude_code.cost.usage\",\"sum\":{\"aggregationTemporality\":2,"
        "\"dataPoints\":[{\"startTimeUnixNano\":%%d,\"asDouble\":%%d}]}}]}]}]}' $start $total |"
        " post metrics; done; done | tr -d '20 '\n"
        "echo '{' | post logs; echo x | post logs -H 'Content-Encoding: gzip'\n"
        "head -c 9000000 /dev/zero | gzip | post logs -H 'Content-Encoding: gzip'\n"
        "head -c 9000000 /dev/zero | post logs; echo | post other",
        telemetry_batch(site, MODEL, clock_now(), 0, 1, 1000000),
        telemetry_batch(site, MODEL, clock_now(), 1, 2, 1000000));
    expect_exit(ssh_with_key(vm, key, "sandbox", script), 0, "200 200 400 400 413 413 405 ");
    assert_int_equal(calls_waiting(vm), 3);
    site_resume(site);
}

/* Each batch has new calls of a new model, so that nothing can be dropped or summed. */
static void a_flood_puts_few_reports_before_the_confirmation_of_a_cut(void **state)
{
    struct vm *vm = *state;
    struct site *site = vm->site;
    const struct laptop laptop = laptop_new(vm, VM_OWNER, "laptop");
    const struct laptop stolen = laptop_new(vm, VM_OWNER, "stolen");
    AUTO_PROCESS struct process shell = laptop_open(&stolen, "sleep 600");
    AUTO_PROCESS struct process flood = laptop_open(
        &laptop,
        "record='{\"body\":{\"stringValue\":\"claude_code.api_request\"},\"attributes\":[{\"key\":"
        "\"model\",\"value\":{\"stringValue\":\"m%s\"}}]},'\n"
        "for i in $(seq 100); do printf "
        "'{\"resourceLogs\":[{\"scopeLogs\":[{\"logRecords\":[%s{}]}]}]}'"
        " \"$(printf \"$record\" $(seq ${i}000 ${i}399))\" | curl -s -o /dev/null -w "
        "'%{http_code}\\n'"
        " --data-binary @- $HTTPS_PROXY/v1/logs; done");
    process_wait_for(&flood, "503\n");
    assert_in_range(json_array_size(json_object_get(read_spool(vm), "reports")), 0, 25);

    device_change(site->admin, stolen.device, "revoke");
    laptop_await_receipt(&stolen);
    assert_int_equal(process_wait(&shell), SSH_FAILED);
    assert_true(calls_waiting(vm) > 100);
}

int main(void)
{
    const struct CMUnitTest everywhere[] = {
        VM_TEST_WITH(a_session_reaches_the_receiver_and_no_content_is_kept, NO_LEASE),
    };
    const struct CMUnitTest restart[] = {
        VM_TEST(a_retry_counts_once_across_a_crash_and_only_sums_are_reported),
    };
    const struct CMUnitTest once[] = {
        VM_TEST_WITH(every_framing_is_read_and_metrics_never_count_beside_the_events, NO_LEASE),
        VM_TEST(a_flood_puts_few_reports_before_the_confirmation_of_a_cut),
    };
    return VM_RUN_IN_MODES(everywhere, NULL) + cmocka_run_group_tests(once, NULL, NULL) +
           VM_RUN_IN_MODES(restart, "rootless container") +
           VM_RUN_IN_MODES(restart, "root container") + VM_RUN_IN_MODES(restart, "root vm");
}
