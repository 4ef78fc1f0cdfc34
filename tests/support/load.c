#include "tests/support/load.h"

#include "api/model/billing_day.h"
#include "base/text.h"
#include "tests/support/admin.h"
#include "tests/support/spend/bills.h"
#include "tests/support/spend/telemetry.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_REST = 10,
    SESSION_ID_LENGTH = 16
};

static void on_doubt(void *context, UNUSED const struct error *why)
{
    ((struct clerk *)context)->load->doubts++;
}

/* Each address is new, so a conflict would mean that a call was carried out twice. */
static void on_added(void *context, UNUSED json_t *reply, const struct error *err)
{
    struct clerk *clerk = context;
    struct load *load = clerk->load;
    const bool unknown = err && err->code == ERROR_OUTCOME_UNKNOWN;
    if (err && !unknown && err->code != ERROR_UNREACHABLE)
        fail_msg("adding %s: %s", clerk->email, err->cause);
    load->doubts += unknown;
    json_object_set_new(load->outcomes, clerk->email, unknown ? json_null() : json_boolean(!err));
    string_release(&clerk->email);
    if (load->running)
        timer_start(load->vm->site->loop, &clerk->timer, rng_between(&load->rng, 0, LONGEST_REST));
}

static void add_person(void *context)
{
    struct clerk *clerk = context;
    struct load *load = clerk->load;
    clerk->email = xasprintf("p%zu@example.com", json_object_size(load->outcomes));
    json_object_set_new(load->outcomes, clerk->email, json_null());
    AUTO_JSON json_t *body = json_pack("{ss}", "email", clerk->email);
    api_send(load->vm->site->admin->api,
             &(struct api_request){"/v1/users", body, clerk->effect, WAIT_TIMEOUT, WAIT_TIMEOUT,
                                   on_doubt, .done = on_added, .context = clerk});
}

/* Its sessions come one at a time, so the latest in the agent's log is the one that has ended. */
static void note_session(struct load *load)
{
    struct coder *coder = &load->coder;
    AUTO_FREE char *opened =
        xasprintf("\"session opened\" device=%s session=", coder->laptop.device->id);
    process_has_ended(&load->vm->agent);
    const char *last = NULL;
    for (const char *at = load->vm->agent.err; (at = strstr(at, opened)); at++)
        last = at;
    assert_non_null(last);
    json_array_append_new(coder->sessions, json_stringn(last + strlen(opened), SESSION_ID_LENGTH));
}

/* True if no session is under way. */
static bool coder_is_free(struct load *load)
{
    struct coder *coder = &load->coder;
    if (!coder->ssh.out)
        return true;
    if (!process_has_ended(&coder->ssh))
        return false;
    if (strstr(coder->ssh.out, "in\n"))
        note_session(load);
    coder->owes_call = !strstr(coder->ssh.out, "200 ");
    coder->calls += !coder->owes_call;
    process_free(&coder->ssh);
    return true;
}

/* A call that got no answer is sent again, as Claude Code would. */
static void start_session(struct load *load)
{
    struct coder *coder = &load->coder;
    struct site *site = load->vm->site;
    const char *call =
        telemetry_batch(site, "claude-sonnet-5", load->began, coder->calls, 1, 1000000);
    coder->ssh =
        ssh_with_key(load->vm, coder->key, coder->account,
                     site_text(site, "echo in; %s", telemetry_command(site, call, "-m 5")));
}

void load_run(struct load *load, int64_t span)
{
    struct loop *loop = load->vm->site->loop;
    struct timer look = {0};
    for (const int64_t end = clock_steady() + span; clock_steady() < end;) {
        if (coder_is_free(load) && (load->running || load->coder.owes_call))
            start_session(load);
        timer_start(loop, &look, LESSER(end - clock_steady(), LONGEST_REST));
        loop_turn(loop);
    }
    timer_stop(&look);
}

void load_note_agent_end(struct load *load)
{
    WAIT_UNTIL(coder_is_free(load));
}

static void on_event(void *events, json_t *event)
{
    json_array_append(events, event);
}

static struct tail *follow_events(struct site *site, json_t *events)
{
    return tail_start(site->admin->api,
                      &(struct tail_request){.after = "0", .event = on_event, .context = events});
}

void load_open(struct load *load, struct vm *vm, uint64_t seed)
{
    *load =
        (struct load){vm, {seed}, clock_now(), .events = json_array(), .outcomes = json_object()};
    load->coder = (struct coder){laptop_new(vm, VM_OWNER, "coder"), laptop_new_key(vm->site),
                                 vm_field(vm, "account"), .sessions = json_array()};
    load->tail = follow_events(vm->site, load->events);
    for (size_t i = 0; i < LOAD_CLERKS; i++)
        load->clerks[i] = (struct clerk){load, i % 3 ? API_CHANGES : API_CHANGES_ONCE,
                                         .timer = {add_person, .context = &load->clerks[i]}};
}

void load_close(struct load *load)
{
    tail_stop(load->tail);
    process_free(&load->coder.ssh);
    json_decref(load->coder.sessions);
    json_decref(load->events);
    json_decref(load->outcomes);
}

void load_start(struct load *load)
{
    laptop_certify(&load->coder.laptop, load->coder.key);
    load->running = true;
    for (size_t i = 0; i < LOAD_CLERKS; i++)
        timer_start(load->vm->site->loop, &load->clerks[i].timer, 0);
}

static bool is_quiet(struct load *load)
{
    load_run(load, LONGEST_REST);
    for (size_t i = 0; i < LOAD_CLERKS; i++)
        if (load->clerks[i].email)
            return false;
    return coder_is_free(load) && !load->coder.owes_call;
}

void load_stop(struct load *load)
{
    load->running = false;
    for (size_t i = 0; i < LOAD_CLERKS; i++)
        timer_stop(&load->clerks[i].timer);
    WAIT_UNTIL(is_quiet(load));
}

/* How often each thing happened, by "TYPE TARGET", or for a session "TYPE ID". */
static json_t *tally(struct site *site, const json_t *events)
{
    json_t *counts = site_keep(site, json_object());
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        const char *session = json_text(json_object_get(event, "detail"), "session");
        AUTO_FREE char *key = xasprintf("%s %s", json_text(event, "type"),
                                        *session ? session : json_text(event, "target"));
        assert_int_equal(json_number(event, "seq"), i + 1);
        json_object_set_new(counts, key, json_integer(json_number(counts, key) + 1));
    }
    return counts;
}

static int64_t expect_times(const json_t *counts, const char *type, const char *name, int64_t least,
                            int64_t most)
{
    AUTO_FREE char *key = xasprintf("%s %s", type, name);
    const int64_t times = json_number(counts, key);
    if (times < least || times > most)
        fail_msg("%s is on record %" PRId64 " times", key, times);
    return times;
}

static void check_people(struct load *load, const json_t *counts)
{
    int64_t people = 1; /* the VM's owner */
    const char *email = NULL;
    json_t *outcome = NULL;
    json_object_foreach (load->outcomes, email, outcome)
        people += expect_times(counts, "user.added", email, json_is_true(outcome),
                               !json_is_false(outcome));
    assert_int_equal(call_count(load->vm->site->admin, "users", ""), people);
}

static void check_sessions(struct load *load, const json_t *counts)
{
    struct caller *admin = load->vm->site->admin;
    for (size_t i = 0; i < json_array_size(load->coder.sessions); i++) {
        const char *id = json_string_value(json_array_get(load->coder.sessions, i));
        expect_times(counts, "session.opened", id, 1, 1);
        expect_times(counts, "session.closed", id, 1, 1);
    }
    const int64_t sessions = call_count(admin, "sessions", "");
    assert_int_equal(call_count(admin, "events", "type:session.opened"), sessions);
    assert_int_equal(call_count(admin, "events", "type:session.closed"), sessions);
}

/* After a long run, this takes longer than a test is patient. */
static void check_chain(struct site *site)
{
    struct process verify = admin_start(site->admin, WORDS("sandbox-admin", "audit", "verify"));
    while (!process_has_ended(&verify))
        poll(NULL, 0, LONGEST_REST);
    expect_exit(verify, EXIT_DONE, "intact");
}

void load_check(struct load *load)
{
    struct site *site = load->vm->site;
    vm_await_sessions(load->vm, "!status:closed", 0);
    const char *month =
        site_text(site, "month=%s&by=user", month_text(billing_month(load->began)).text);
    const char *spent = site_text(site, VM_OWNER "=%d.00", load->coder.calls);
    WAIT_UNTIL(text_equal(spend_column(site->admin, month, "estimated"), spent));
    const char *last = json_string_value(
        json_array_get(load->coder.sessions, json_array_size(load->coder.sessions) - 1));
    vm_await_sessions(load->vm, site_text(site, "%s status:closed", last), 1);

    /* What was streamed between the kills must be what the store holds now. */
    json_t *stored = site_keep(site, json_array());
    struct tail *again = follow_events(site, stored);
    const size_t count = (size_t)call_count(site->admin, "events", "");
    WAIT_UNTIL((load_run(load, SECOND / 10),
                json_array_size(stored) >= count && json_array_size(load->events) >= count));
    tail_stop(again);
    for (size_t i = 0; i < count; i++)
        assert_true(json_equal(json_array_get(stored, i), json_array_get(load->events, i)));

    const json_t *counts = tally(site, stored);
    check_people(load, counts);
    check_sessions(load, counts);
    check_chain(site);
}
