/* The proxy's threads all at work while its rules change, for `make tsan`. The test plays the
 * agent, since TSan's own thread keeps the real one from entering a sandbox. */
#include "agent/egress/otlp.h"
#include "agent/egress/wire.h"
#include "agent/process/child.h"
#include "agent/process/fd.h"
#include "tests/support/net/socket.h"
#include "tests/support/spend/telemetry.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROUNDS = 5,
    CALLERS = 6,
};

struct stage {
    int control, usage; /* the agent's ends */
    int server;         /* what the tunnels lead to */
    uint16_t proxy_port, server_port;
    pid_t proxy;
};

static void start_proxy(struct stage *stage, const char *log_path)
{
    AUTO_ERROR struct error err = {0};
    AUTO_FD int control = -1, usage = -1;
    AUTO_FD int log = open(log_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    AUTO_FD int listener = socket_listen(&stage->proxy_port);
    AUTO_STRLIST struct strlist argv = {0};
    strlist_own(&argv, process_path("sandbox-agent"));
    strlist_add(&argv, "outlet");
    assert_done(fd_make_pair(SOCK_SEQPACKET, &stage->control, &control, &err) &&
                    fd_make_pair(SOCK_SEQPACKET, &stage->usage, &usage, &err),
                &err);
    stage->proxy =
        child_start(&(struct child){&argv, control, usage, log, .extra = -1, .enter = -1}, &err);
    assert_done(stage->proxy > 0, &err);
    fcntl(listener, F_SETFL, 0);
    assert_true(fd_send(stage->control, "", 1, listener));
}

static void set_level(const struct stage *stage, const char *level)
{
    AUTO_FREE char *rules =
        xasprintf("{\"level\":\"%s\",\"hosts\":[\"127.0.0.1:%u\"]}", level, stage->server_port);
    const struct lease_message endless = {WIRE_LEASE, {.granted = true}};
    assert_true(fd_send(stage->control, &endless, sizeof endless, -1));
    assert_true(fd_send(stage->control, rules, strlen(rules), -1));
}

/* Also takes what the proxy tells the agent, for which its threads would otherwise wait. */
static bool has_answer(const struct stage *stage, int caller)
{
    struct egress_event event;
    struct model_call call;
    while (recv(stage->control, &event, sizeof event, MSG_DONTWAIT) > 0)
        continue;
    while (recv(stage->usage, &call, sizeof call, MSG_DONTWAIT) > 0)
        fd_send(stage->usage, &(bool){true}, sizeof(bool), -1);
    return fd_is_readable(caller, 0);
}

static bool is_granted(const struct stage *stage, int caller)
{
    char answer[1024] = "";
    WAIT_UNTIL(has_answer(stage, caller));
    assert_true(recv(caller, answer, sizeof answer - 1, 0) > 0);
    return strstr(answer, "HTTP/1.1 200") != NULL;
}

static int ask_for_tunnel(const struct stage *stage)
{
    const int caller = socket_connect(stage->proxy_port);
    dprintf(caller, "CONNECT 127.0.0.1:%u HTTP/1.1\r\n\r\nhello", stage->server_port);
    return caller;
}

static bool tunnels_are_allowed(const struct stage *stage)
{
    AUTO_FD int caller = ask_for_tunnel(stage);
    return is_granted(stage, caller);
}

static void play_round(const struct stage *stage, const char *batch)
{
    int tunnels[CALLERS];
    int posts[CALLERS];
    set_level(stage, "named");
    WAIT_UNTIL(tunnels_are_allowed(stage));
    for (size_t i = 0; i < CALLERS; i++) {
        tunnels[i] = ask_for_tunnel(stage);
        posts[i] = socket_connect(stage->proxy_port);
        dprintf(posts[i], "POST /v1/logs HTTP/1.1\r\nContent-Length: %zu\r\n\r\n%s", strlen(batch),
                batch);
        set_level(stage, "named");
    }
    for (size_t i = 0; i < CALLERS; i++)
        assert_true(is_granted(stage, tunnels[i]) && is_granted(stage, posts[i]));

    set_level(stage, "none");
    for (size_t i = 0; i < CALLERS; i++) {
        WAIT_UNTIL(has_answer(stage, tunnels[i]));
        assert_true(recv(tunnels[i], &(char){0}, 1, 0) <= 0);
        close(tunnels[i]);
        close(posts[i]);
    }
    for (int accepted; (accepted = socket_accept(stage->server)) >= 0;)
        close(accepted);
}

static void tunnels_and_telemetry_run_side_by_side_while_the_rules_change(void **state)
{
    struct site *site = *state;
    struct stage stage = {0};
    stage.server = socket_listen(&stage.server_port);
    start_proxy(&stage, site_path(site, "log"));
    for (int round = 0; round < ROUNDS; round++)
        play_round(&stage, telemetry_batch(site, "claude-opus-5", clock_now(), round, 1, 1));
    close(stage.control);
    assert_int_equal(waitpid(stage.proxy, NULL, 0), stage.proxy);
    close(stage.usage);
    close(stage.server);
    AUTO_PROCESS struct process log = RUN("cat", site_path(site, "log"));
    assert_string_equal(log.out, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(tunnels_and_telemetry_run_side_by_side_while_the_rules_change)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
