#include "agent/egress/proxy.h"

#include "agent/egress/wire.h"
#include "agent/process/child.h"
#include "agent/process/fd.h"
#include "base/clock.h"
#include "base/log.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

/* So a flood costs the agent no more than a few writes a second. */
#define REST_BETWEEN_BATCHES (SECOND / 5)
#define REST_BETWEEN_VISITS (SECOND / 50)

enum {
    VISITS_AT_ONCE = 32
};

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
