#include "agent/relay/relay.h"

#include "agent/process/fd.h"
#include "agent/relay/connection.h"
#include "agent/relay/listener.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#define REFUSAL_INTERVAL MINUTE
#define REST_AFTER_FAILURE (SECOND / 4)

enum {
    MOST_CONNECTIONS = 128,
    MOST_STRANGERS = 32, /* connections that have not logged in */
    MOST_STRANGERS_PER_ADDRESS = 10,
};

static bool has_room(const struct gate *gate, const char *address)
{
    int all = 0;
    int strangers = 0;
    int from_there = 0;
    for (const struct connection *each = gate->connections; each; each = each->next) {
        all++;
        strangers += !each->device;
        from_there += !each->device && text_equal(each->address, address);
    }
    return all < MOST_CONNECTIONS && strangers < MOST_STRANGERS &&
           from_there < MOST_STRANGERS_PER_ADDRESS;
}

static void on_caller(void *context, int listener, UNUSED short events)
{
    struct gate *gate = context;
    AUTO_FREE char *address = NULL;
    AUTO_FD int client = listener_accept(listener, &address);
    gate->last_knock = clock_steady();
    if (client >= 0 && gate->admitting && lease_holds(gate->lease) && has_room(gate, address)) {
        connection_begin(gate, fd_take(&client), address);
    } else if (client < 0 && errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
        log_line("error: cannot accept a connection: %s", strerror(errno));
        loop_unwatch(gate->loop, listener);
        timer_start(gate->loop, &gate->rest, REST_AFTER_FAILURE);
    }
}

static void await_callers(void *context)
{
    struct gate *gate = context;
    if (gate->holding)
        loop_unwatch(gate->loop, gate->listener);
    else
        loop_watch(gate->loop, gate->listener, POLLIN, on_caller, gate);
}

void gate_hold_callers(struct gate *gate, bool holding)
{
    const bool changes = holding != gate->holding;
    gate->holding = holding;
    if (changes && gate->listener >= 0)
        await_callers(gate);
}

bool gate_open(struct gate *gate, struct endpoint *endpoint, struct error *err)
{
    gate->listener = listener_bind(endpoint, err);
    if (gate->listener < 0)
        return false;
    gate->refusals = json_object();
    gate->rest = (struct timer){.fire = await_callers, .context = gate};
    await_callers(gate);
    return true;
}

void gate_close(struct gate *gate, const char *reason)
{
    gate->admitting = false;
    gate_end_all(gate, reason);
    timer_stop(&gate->rest);
    fd_drop(gate->loop, &gate->listener);
    json_release(&gate->refusals);
}

void gate_resume(struct gate *gate)
{
    for (struct connection *each = gate->connections; each; each = each->next)
        connection_watch(each);
}

/* Closing reports and kills, so every socket is severed before the first connection is closed. */
static int64_t close_severed(struct gate *gate, const char *reason)
{
    int64_t sessions = 0;
    for (struct connection *each = gate->connections, *next; each; each = next) {
        next = each->next;
        if (each->client >= 0)
            continue;
        sessions += each->device != NULL;
        connection_close(each, reason);
    }
    return sessions;
}

int64_t gate_cut_device(struct gate *gate, const char *device)
{
    for (struct connection *each = gate->connections, *next; each; each = next) {
        next = each->next;
        if (!each->device && !connection_identify(each))
            continue;
        if (!each->device || text_equal(each->device, device))
            connection_sever(each);
    }
    return close_severed(gate, "cut");
}

void gate_end_session(struct gate *gate, const char *session)
{
    for (struct connection *each = gate->connections; each; each = each->next)
        if (text_equal(each->id, session))
            connection_sever(each);
    close_severed(gate, "ended");
}

void gate_end_all(struct gate *gate, const char *reason)
{
    for (struct connection *each = gate->connections; each; each = each->next)
        connection_sever(each);
    close_severed(gate, reason);
}

int64_t gate_last_used(const struct gate *gate)
{
    for (const struct connection *each = gate->connections; each; each = each->next)
        if (each->device)
            return clock_steady();
    return gate->last_left;
}

void gate_note_refusal(struct gate *gate, const char *device, const char *address)
{
    const int64_t now = clock_steady();
    if (!orders_block(gate->orders, device) ||
        (json_object_get(gate->refusals, device) &&
         now - json_number(gate->refusals, device) < REFUSAL_INTERVAL))
        return;
    json_object_set_new(gate->refusals, device, json_integer(now));
    LOG(WARNING, "login refused", LOG_TEXT("device", device), LOG_TEXT("address", address));
    spool_add(gate->spool, json_pack("{ssssssso}", "type", "refused", "device", device, "address",
                                     address, "time", json_from_time(clock_now())));
}
