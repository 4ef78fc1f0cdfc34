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

/* So a flood costs the agent no more than a few writes a second. */
#define REST_BETWEEN_BATCHES (SECOND / 5)
#define REST_BETWEEN_VISITS (SECOND / 50)

enum {
    VISITS_AT_ONCE = 32
};

#define PORT_FILE "port"

static void lose(struct outlet *outlet)
{
    log_line("error: the outlet has ended");
    outlet_stop(outlet);
    outlet->lost(outlet->context);
}

static void on_calls(void *context, int fd, UNUSED short events)
{
    struct outlet *outlet = context;
    struct model_calls calls = {.items = xcalloc(WIRE_MOST_CALLS, sizeof *calls.items)};
    const ssize_t size = recv(fd, calls.items, WIRE_MOST_CALLS * sizeof *calls.items, MSG_DONTWAIT);
    if (size > 0) {
        calls.count = (size_t)size / sizeof *calls.items;
        const bool stored = usage_take(outlet->usage, &calls);
        fd_send(fd, &stored, sizeof stored, -1);
        loop_unwatch(outlet->loop, fd);
        timer_start(outlet->loop, &outlet->calls_rest, REST_BETWEEN_BATCHES);
    } else if (size == 0 || errno != EAGAIN) {
        lose(outlet);
    }
    free(calls.items);
}

static void await_calls(void *context)
{
    struct outlet *outlet = context;
    loop_watch(outlet->loop, outlet->calls, POLLIN, on_calls, outlet);
}

/* False if none was waiting. */
static bool take_visit(struct outlet *outlet)
{
    struct visit visit;
    if (recv(outlet->control, &visit, sizeof visit, MSG_DONTWAIT) != sizeof visit)
        return false;
    visit.target.host[sizeof visit.target.host - 1] = '\0';
    visit.refusal[sizeof visit.refusal - 1] = '\0';
    if (!*visit.refusal)
        outlet->last_traffic = clock_steady();
    if (*visit.target.host)
        visits_note(outlet->visits, &visit);
    return true;
}

static void on_visits(void *context, int fd, UNUSED short events)
{
    struct outlet *outlet = context;
    int taken = 0;
    while (taken < VISITS_AT_ONCE && take_visit(outlet))
        taken++;
    loop_unwatch(outlet->loop, fd);
    timer_start(outlet->loop, &outlet->control_rest, REST_BETWEEN_VISITS);
}

static void await_visits(void *context)
{
    struct outlet *outlet = context;
    loop_watch(outlet->loop, outlet->control, POLLIN, on_visits, outlet);
}

bool outlet_start(struct outlet *outlet, struct error *err)
{
    AUTO_FD int control = -1, calls = -1, their_control = -1, their_calls = -1;
    if (!fd_make_pair(SOCK_SEQPACKET, &control, &their_control, err) ||
        !fd_make_pair(SOCK_SEQPACKET, &calls, &their_calls, err))
        return false;

    /* This very program, even if a newer one has been installed since. */
    AUTO_STRLIST struct strlist argv = {0};
    strlist_split(&argv, "/proc/self/exe outlet", " ");
    const pid_t pid = child_start(
        &(struct child){&argv, their_control, their_calls, STDERR_FILENO, .extra = -1, .enter = -1},
        err);
    if (pid < 0)
        return false;
    outlet->pid = pid;
    outlet->control = fd_take(&control);
    outlet->calls = fd_take(&calls);
    outlet->calls_rest = (struct timer){.fire = await_calls, .context = outlet};
    outlet->control_rest = (struct timer){.fire = await_visits, .context = outlet};
    await_visits(outlet);
    await_calls(outlet);
    return true;
}

void outlet_stop(struct outlet *outlet)
{
    if (!outlet->pid)
        return;
    child_abandon(outlet->loop, outlet->pid);
    outlet->pid = 0;
    while (take_visit(outlet))
        continue;
    json_release(&outlet->rules);
    timer_stop(&outlet->calls_rest);
    timer_stop(&outlet->control_rest);
    fd_drop(outlet->loop, &outlet->control);
    fd_drop(outlet->loop, &outlet->calls);
}

bool outlet_set_rules(struct outlet *outlet, json_t *rules, struct error *err)
{
    if (!outlet->pid || rules == outlet->rules || json_equal(rules, outlet->rules))
        return true;
    AUTO_FREE char *text = rules ? json_encode(rules) : xstrdup("{}");
    json_keep(&outlet->rules, rules);
    visits_close_window(outlet->visits);
    if (fd_send(outlet->control, text, strlen(text), -1))
        return true;
    error_set(err, ERROR_FAILED, "cannot give the outlet its rules: %s", strerror(errno));
    outlet_stop(outlet);
    return false;
}

bool outlet_set_lease(struct outlet *outlet, const struct lease *lease, struct error *err)
{
    outlet->lease = *lease;
    const struct lease_message message = {WIRE_LEASE, *lease};
    if (!outlet->pid || fd_send(outlet->control, &message, sizeof message, -1))
        return true;
    error_set(err, ERROR_FAILED, "cannot give the outlet its lease: %s", strerror(errno));
    outlet_stop(outlet);
    return false;
}

bool outlet_attend(struct outlet *outlet, int door, struct error *err)
{
    return fd_send(outlet->control, "", 1, door) ||
           fail(err, ERROR_FAILED, "cannot reach the outlet: %s", strerror(errno));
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

/* Without root, the right to enter a network comes from the user namespace that owns it. */
static _Noreturn void fetch_door(int network, int parent)
{
    const bool entered =
        (geteuid() == 0 || setns(ioctl(network, NS_GET_USERNS), CLONE_NEWUSER) == 0) &&
        setns(network, CLONE_NEWNET) == 0;
    const int door = entered ? listen_on_loopback(&(uint16_t){CONTAINER_DOOR_PORT}) : -1;
    const int fault = errno;
    fd_send(parent, &fault, sizeof fault, door);
    _exit(0);
}

int door_open_in(const struct init *init, struct error *err)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/ns/net", init->pid);
    AUTO_FD int network = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_FD int ours = -1, theirs = -1;
    if (!fd_make_pair(SOCK_SEQPACKET, &ours, &theirs, err))
        return -1;
    const bool found = network >= 0 && init_is_alive(init);
    const pid_t pid = found ? fork() : -1;
    if (pid == 0)
        fetch_door(network, theirs);
    int fault = found ? errno : ESRCH;
    int door = -1;
    fd_close(&theirs);
    if (pid > 0) {
        fd_receive(ours, &fault, sizeof fault, &door);
        waitpid(pid, NULL, 0);
    }
    if (door < 0)
        error_set(err, ERROR_FAILED, "cannot listen on port %d in the container: %s",
                  CONTAINER_DOOR_PORT, strerror(fault));
    return door;
}

uint16_t door_recorded_port(const char *agent_folder)
{
    AUTO_ERROR struct error first_time = {0};
    AUTO_FREE char *before = file_read_in(agent_folder, PORT_FILE, &first_time);
    int64_t number = 0;
    return before && text_to_number(before, &number) ? (uint16_t)number : 0;
}

int door_open_here(const char *agent_folder, uint16_t *port, struct error *err)
{
    *port = door_recorded_port(agent_folder);
    AUTO_FD int door = *port ? listen_on_loopback(port) : -1;
    if (door >= 0)
        return fd_take(&door);
    *port = 0;
    door = listen_on_loopback(port);
    if (door < 0) {
        error_set(err, ERROR_FAILED, "cannot listen on the loopback address: %s", strerror(errno));
        return -1;
    }
    AUTO_FREE char *chosen = xasprintf("%u", (unsigned)*port);
    return file_swap_in(agent_folder, PORT_FILE, chosen, err) ? fd_take(&door) : -1;
}

void door_shut(int *door)
{
    if (*door >= 0)
        shutdown(*door, SHUT_RDWR);
    fd_close(door);
}
