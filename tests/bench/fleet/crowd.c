#include "tests/bench/fleet/crowd.h"

#include "agent/portal/backoff.h"
#include "base/crypto/pki.h"
#include "base/crypto/sshkey.h"
#include "tests/bench/fleet/line.h"
#include "tests/bench/fleet/stage.h"

#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TICK_MILLISECONDS = 10,
    BUSY_ONE_IN = 10,
    MOST_VISITORS = 256,
    FIRST_CALLS_PER_SECOND = 400,
};

struct member {
    struct line line;
    X509 *cert;
    bool is_visitor, is_busy, is_connected, is_waiting;
    int64_t due; /* of the next request, or of giving up on this one */
    int64_t answered;
    struct backoff backoff;
    int64_t spread, read_at;
    json_t *said; /* the members of its next request */
    json_t *cuts; /* by device, as confirmed */
    int64_t last_report;
};

struct crowd_state {
    struct crowd *shared;
    struct exchange exchange;
    EVP_PKEY *key;
    struct member *members; /* the agents, and then the visitors */
    size_t agents;
};

static void add_report(struct member *member, json_t *report)
{
    json_object_set_new(report, "seq", json_integer(++member->last_report));
    json_array_append_new(json_object_get(member->said, "reports"), report);
}

static void set_connected(struct crowd_state *state, struct member *member, bool connected)
{
    const int change = (int)connected - (int)member->is_connected;
    member->is_connected = connected;
    state->shared->connected += change;
    state->shared->busy_connected += member->is_busy ? change : 0;
}

static void send_request(struct crowd_state *state, struct member *member)
{
    const int64_t lease = member->is_connected ? json_number(member->said, "lease_ms") : 0;
    AUTO_JSON json_t *body = member->is_visitor ? NULL : json_copy(member->said);
    if (!lease)
        json_object_del(body, "lease_ms");
    if (member->is_busy || clock_steady() - member->read_at >= member->spread)
        json_object_del(body, "knows_run");
    json_object_set_new(body, "cpu_percent",
                        json_integer(member->is_busy ? clock_steady() % 90 : 0));
    member->is_waiting = true;
    member->due = clock_steady() + backoff_request_timeout(lease, lease != 0);
    line_send(&member->line, &state->exchange, member->cert, state->key, member,
              member->is_visitor ? "/v1/whoami" : "/v1/agent/sync", body);
}

static void obey(struct member *member, const json_t *orders)
{
    if (json_flag(orders, "unchanged"))
        return;
    member->read_at = clock_steady();
    json_object_set(member->said, "knows_run", json_object_get(orders, "run"));
    for (const char *const *key = WORDS("epoch", "version", "lease_ms"); *key; key++)
        json_object_set(member->said, *key, json_object_get(orders, *key));
    json_array_clear(json_object_get(member->said, "reports"));
    member->spread = json_number(orders, "spread_ms");
    size_t i = 0;
    const json_t *device = NULL;
    json_array_foreach (json_object_get(orders, "devices"), i, device) {
        const char *id = json_text(device, "id");
        if (member->is_busy && member->last_report == 0)
            add_report(member, json_pack("{sssosssssssososisi}", "type", "session", "id",
                                         json_sprintf("ses_%s", id + 4), "device", id, "address",
                                         "192.0.2.1", "certificate", "1", "started",
                                         json_from_time(clock_now()), "ended", json_null(),
                                         "bytes_in", 1, "bytes_out", 1));
        if (json_number(device, "cuts") > json_number(member->cuts, id))
            add_report(member, json_pack("{sssssO}", "type", "cut", "device", id, "cuts",
                                         json_object_get(device, "cuts")));
        json_object_set(member->cuts, id, json_object_get(device, "cuts"));
    }
}

static void hang_up(struct crowd_state *state, struct member *member)
{
    line_close(&member->line);
    member->is_waiting = false;
    set_connected(state, member, false);
    const int64_t soonest = backoff_after_failure(&member->backoff);
    const int64_t idle = member->is_busy ? 0 : backoff_when_idle(member->spread);
    member->due = member->is_visitor ? INT64_MAX : clock_steady() + GREATER(soonest, idle);
}

static void on_ready(struct crowd_state *state, struct member *member)
{
    AUTO_JSON json_t *reply = NULL;
    if (!member->line.ssl)
        return;
    if (!line_advance(&member->line, &reply) || (reply && member->is_visitor)) {
        state->shared->visitors_served += reply != NULL;
        hang_up(state, member);
    } else if (reply) {
        const int64_t silence = clock_steady() - member->answered;
        if (member->is_busy && member->answered && silence > state->shared->longest_busy_silence)
            state->shared->longest_busy_silence = silence;
        member->answered = clock_steady();
        member->backoff = (struct backoff){0};
        set_connected(state, member, true);
        obey(member, reply);
        send_request(state, member);
    }
}

static void on_tick(struct crowd_state *state, double *visitors_owed, int64_t elapsed)
{
    const int64_t now = clock_steady();
    *visitors_owed =
        LESSER(*visitors_owed + (double)(state->shared->visitors_per_second * elapsed) / SECOND,
               MOST_VISITORS);
    for (struct member *member = state->members;
         member < state->members + state->agents + MOST_VISITORS; member++) {
        const bool called_on = member->is_visitor && !member->is_waiting && *visitors_owed >= 1;
        *visitors_owed -= called_on;
        if (called_on || member->due <= now)
            (member->is_waiting ? hang_up : send_request)(state, member);
    }
}

static _Noreturn void run(struct crowd_state *state)
{
    state->exchange.epoll = epoll_create1(0);
    state->exchange.tls = SSL_CTX_new(TLS_client_method());
    SSL_CTX_set_mode(state->exchange.tls, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
    SSL_CTX_set1_groups_list(state->exchange.tls, "X25519");
    double visitors_owed = 0;
    for (int64_t ticked = clock_steady();;) {
        struct epoll_event events[64];
        const int count =
            epoll_wait(state->exchange.epoll, events, COUNT(events), TICK_MILLISECONDS);
        for (int i = 0; i < count; i++)
            on_ready(state, events[i].data.ptr);
        const int64_t elapsed = clock_steady() - ticked;
        if (elapsed >= TICK_MILLISECONDS) {
            ticked += elapsed;
            on_tick(state, &visitors_owed, elapsed);
        }
    }
}

static X509 *join(struct site *site, const char *owner, size_t number, json_t *keys)
{
    AUTO_JSON json_t *vm =
        stage_call(site->admin, "/v1/vms",
                   json_pack("{sossss}", "name", json_sprintf("box-%05zu", number), "user", owner,
                             "address", "127.0.0.1:1"));
    json_set_text(keys, "token", json_text(vm, "token"));
    AUTO_JSON json_t *joined = stage_call(site->stranger, "/v1/agent/join", json_incref(keys));
    return cert_from_pem(json_text(joined, "certificate"));
}

static void join_all(struct crowd_state *state, struct site *site)
{
    AUTO_KEY EVP_PKEY *host_key = ssh_key_generate();
    AUTO_FREE char *line = ssh_key_line(host_key);
    AUTO_FREE char *csr = csr_create(state->key);
    AUTO_JSON json_t *keys =
        json_pack("{ssssssss}", "csr", csr, "host_key", line, "kind", "vm", "account", "me");
    AUTO_JSON json_t *page = NULL;
    for (size_t i = 0; i < state->agents; i++) {
        if (i % PAGE_MAX_ROWS == 0) {
            AUTO_FREE char *path = xasprintf("/v1/users?limit=%d%s%s", PAGE_MAX_ROWS,
                                             page ? "&after=" : "", json_text(page, "next"));
            json_decref(page);
            page = stage_call(site->admin, path, NULL);
        }
        const json_t *owner = json_array_get(json_object_get(page, "rows"), i % PAGE_MAX_ROWS);
        state->members[i].cert = join(site, json_text(owner, "email"), i, keys);
    }
}

static void take_places(struct crowd_state *state)
{
    for (size_t i = 0; i < state->agents + MOST_VISITORS; i++) {
        struct member *member = &state->members[i];
        member->is_visitor = i >= state->agents;
        member->is_busy = !member->is_visitor && i % BUSY_ONE_IN == 0;
        member->cert = member->is_visitor ? state->members[0].cert : member->cert;
        member->due = member->is_visitor
                          ? INT64_MAX
                          : clock_steady() + (int64_t)i * SECOND / FIRST_CALLS_PER_SECOND;
        member->said = json_pack("{sssis[]sssssi}", "epoch", "", "version", 0, "reports", "actual",
                                 "running", "detail", "", "memory_bytes", 1 << 28);
        member->cuts = json_object();
        state->shared->busy += member->is_busy;
    }
}

struct crowd *crowd_start(struct site *site, int64_t count)
{
    struct crowd *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct crowd_state state = {shared,
                                {.port = site->port},
                                key_generate(),
                                xcalloc((size_t)count + MOST_VISITORS, sizeof(struct member)),
                                (size_t)count};
    join_all(&state, site);
    const pid_t child = fork();
    if (child == 0) {
        struct rlimit files;
        getrlimit(RLIMIT_NOFILE, &files);
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGPIPE, SIG_IGN);
        closefrom(STDERR_FILENO + 1);
        take_places(&state);
        run(&state);
    }
    shared->pid = child;
    for (size_t i = 0; i < state.agents; i++)
        cert_release(&state.members[i].cert);
    free(state.members);
    key_release(&state.key);
    poll(NULL, 0, (int)(count * SECOND / FIRST_CALLS_PER_SECOND));
    WAIT_UNTIL(shared->connected == count);
    return shared;
}

void crowd_stop(struct crowd *crowd)
{
    kill(crowd->pid, SIGKILL);
    waitpid(crowd->pid, NULL, 0);
    munmap(crowd, sizeof *crowd);
}
