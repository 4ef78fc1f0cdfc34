#include "agent/egress/proxy.h"

#include "agent/egress/wire.h"
#include "agent/process/child.h"
#include "agent/process/fd.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/nsfs.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Reads are throttled, so that a flood costs the agent only a few disk writes a second. */
#define USAGE_READ_INTERVAL (SECOND / 5)
#define EVENT_READ_INTERVAL (SECOND / 50)

enum {
    EVENTS_AT_ONCE = 32
};

#define PORT_FILE "port"

static void handle_exit(struct egress_proxy *proxy)
{
    log_line("error: the egress proxy has ended");
    egress_proxy_stop(proxy);
    proxy->lost(proxy->context);
}

static void on_calls(void *context, int fd, UNUSED short ready)
{
    struct egress_proxy *proxy = context;
    struct model_calls calls = {.items = xcalloc(WIRE_MOST_CALLS, sizeof *calls.items)};
    const ssize_t size = recv(fd, calls.items, WIRE_MOST_CALLS * sizeof *calls.items, MSG_DONTWAIT);
    if (size > 0) {
        calls.count = (size_t)size / sizeof *calls.items;
        const bool stored = usage_take(proxy->usage, &calls);
        fd_send(fd, &stored, sizeof stored, -1);
        loop_unwatch(proxy->loop, fd);
        timer_start(proxy->loop, &proxy->calls_throttle, USAGE_READ_INTERVAL);
    } else if (size == 0 || errno != EAGAIN) {
        handle_exit(proxy);
    }
    free(calls.items);
}

static void await_calls(void *context)
{
    struct egress_proxy *proxy = context;
    loop_watch(proxy->loop, proxy->calls, POLLIN, on_calls, proxy);
}

/* False if none was waiting. */
static bool take_event(struct egress_proxy *proxy)
{
    struct egress_event event;
    if (recv(proxy->control, &event, sizeof event, MSG_DONTWAIT) != sizeof event)
        return false;
    event.target.host[sizeof event.target.host - 1] = '\0';
    event.refusal[sizeof event.refusal - 1] = '\0';
    if (!*event.refusal)
        proxy->last_traffic = clock_steady();
    if (*event.target.host)
        egress_events_add(proxy->events, &event);
    return true;
}

static void on_events(void *context, int fd, UNUSED short ready)
{
    struct egress_proxy *proxy = context;
    int taken = 0;
    while (taken < EVENTS_AT_ONCE && take_event(proxy))
        taken++;
    loop_unwatch(proxy->loop, fd);
    timer_start(proxy->loop, &proxy->control_throttle, EVENT_READ_INTERVAL);
}

static void await_events(void *context)
{
    struct egress_proxy *proxy = context;
    loop_watch(proxy->loop, proxy->control, POLLIN, on_events, proxy);
}

bool egress_proxy_start(struct egress_proxy *proxy, struct error *err)
{
    AUTO_FD int control = -1, calls = -1, their_control = -1, their_calls = -1;
    if (!fd_make_pair(SOCK_SEQPACKET, &control, &their_control, err) ||
        !fd_make_pair(SOCK_SEQPACKET, &calls, &their_calls, err))
        return false;

    /* /proc/self/exe is the running version, even if a newer one has been installed since. */
    AUTO_STRLIST struct strlist argv = {0};
    strlist_split(&argv, "/proc/self/exe outlet", " ");
    const pid_t pid = child_start(
        &(struct child){&argv, their_control, their_calls, STDERR_FILENO, .extra = -1, .enter = -1},
        err);
    if (pid < 0)
        return false;
    proxy->pid = pid;
    proxy->control = fd_take(&control);
    proxy->calls = fd_take(&calls);
    proxy->calls_throttle = (struct timer){.fire = await_calls, .context = proxy};
    proxy->control_throttle = (struct timer){.fire = await_events, .context = proxy};
    await_events(proxy);
    await_calls(proxy);
    return true;
}

void egress_proxy_stop(struct egress_proxy *proxy)
{
    if (!proxy->pid)
        return;
    child_abandon(proxy->loop, proxy->pid);
    proxy->pid = 0;
    while (take_event(proxy))
        continue;
    json_release(&proxy->rules);
    timer_stop(&proxy->calls_throttle);
    timer_stop(&proxy->control_throttle);
    fd_drop(proxy->loop, &proxy->control);
    fd_drop(proxy->loop, &proxy->calls);
}

bool egress_proxy_set_rules(struct egress_proxy *proxy, json_t *rules, struct error *err)
{
    if (!proxy->pid || rules == proxy->rules || json_equal(rules, proxy->rules))
        return true;
    AUTO_FREE char *text = rules ? json_encode(rules) : xstrdup("{}");
    json_keep(&proxy->rules, rules);
    egress_events_reset_window(proxy->events);
    if (fd_send(proxy->control, text, strlen(text), -1))
        return true;
    error_set(err, ERROR_FAILED, "cannot give the egress proxy its rules: %s", strerror(errno));
    egress_proxy_stop(proxy);
    return false;
}

bool egress_proxy_set_lease(struct egress_proxy *proxy, const struct lease *lease,
                            struct error *err)
{
    proxy->lease = *lease;
    const struct lease_message message = {WIRE_LEASE, *lease};
    if (!proxy->pid || fd_send(proxy->control, &message, sizeof message, -1))
        return true;
    error_set(err, ERROR_FAILED, "cannot give the egress proxy its lease: %s", strerror(errno));
    egress_proxy_stop(proxy);
    return false;
}

bool egress_proxy_add_socket(struct egress_proxy *proxy, int proxy_socket, struct error *err)
{
    return fd_send(proxy->control, "", 1, proxy_socket) ||
           fail(err, ERROR_FAILED, "cannot reach the egress proxy: %s", strerror(errno));
}

static int listen_on_loopback(uint16_t *port)
{
    struct sockaddr_in address = {AF_INET, htons(*port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    AUTO_FD int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(fd, (struct sockaddr *)&address, sizeof address) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0)
        return -1;
    *port = ntohs(address.sin_port);
    return fd_take(&fd);
}

/* Runs in a child process. Without root, it must first join the user namespace that owns the
 * network namespace. */
static _Noreturn void listen_in_network(int network, uint16_t port, int parent)
{
    const bool entered =
        (geteuid() == 0 || setns(ioctl(network, NS_GET_USERNS), CLONE_NEWUSER) == 0) &&
        setns(network, CLONE_NEWNET) == 0;
    const int proxy_socket = entered ? listen_on_loopback(&port) : -1;
    const int fault = errno;
    fd_send(parent, &fault, sizeof fault, proxy_socket);
    _exit(0);
}

int egress_proxy_listen_in_container(const struct init *init, uint16_t port, struct error *err)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/ns/net", init->pid);
    AUTO_FD int network = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_FD int ours = -1, theirs = -1;
    if (!fd_make_pair(SOCK_SEQPACKET, &ours, &theirs, err))
        return -1;
    const bool found = network >= 0 && init_is_alive(init);
    const pid_t pid = found ? fork() : -1;
    if (pid == 0)
        listen_in_network(network, port, theirs);
    int fault = found ? errno : ESRCH;
    int proxy_socket = -1;
    fd_close(&theirs);
    if (pid > 0) {
        fd_receive(ours, &fault, sizeof fault, &proxy_socket);
        waitpid(pid, NULL, 0);
    }
    if (proxy_socket < 0)
        error_set(err, ERROR_FAILED, "cannot listen on port %d in the container: %s", port,
                  strerror(fault));
    return proxy_socket;
}

uint16_t egress_proxy_recorded_port(const char *agent_folder)
{
    AUTO_ERROR struct error first_time = {0};
    AUTO_FREE char *before = file_read_in(agent_folder, PORT_FILE, &first_time);
    int64_t number = 0;
    return before && text_to_number(before, &number) ? (uint16_t)number : 0;
}

int egress_proxy_listen_on_host(const char *agent_folder, uint16_t *port, struct error *err)
{
    *port = egress_proxy_recorded_port(agent_folder);
    AUTO_FD int proxy_socket = *port ? listen_on_loopback(port) : -1;
    if (proxy_socket >= 0)
        return fd_take(&proxy_socket);
    *port = 0;
    proxy_socket = listen_on_loopback(port);
    if (proxy_socket < 0) {
        error_set(err, ERROR_FAILED, "cannot listen on the loopback address: %s", strerror(errno));
        return -1;
    }
    AUTO_FREE char *chosen = xasprintf("%u", (unsigned)*port);
    return file_swap_in(agent_folder, PORT_FILE, chosen, err) ? fd_take(&proxy_socket) : -1;
}
