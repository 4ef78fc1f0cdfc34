#include "agent/relay/connection.h"

#include "agent/process/fd.h"
#include "agent/sandbox/entry.h"
#include "base/clock.h"
#include "base/crypto/secret.h"
#include "base/log.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#define LOGIN_TIMEOUT (30 * SECOND)
#define REPORT_INTERVAL (10 * SECOND)

/* No device can have this id. */
#define NO_DEVICE "(none)"

enum {
    REPORT_BYTES = 1 << 20, /* so many more are reported without waiting for the interval */
    LONGEST_MESSAGE = 2048,
    MESSAGES_AT_ONCE = 1024, /* more than a socket holds, so reading that many drains it */
};

static void report(struct connection *connection, const char *end_reason)
{
    json_t *session =
        json_pack("{sssssssssssosososIsI}", "type", "session", "id", connection->id, "device",
                  connection->device, "address", connection->address, "certificate",
                  connection->login.serial, "started", json_from_time(connection->started), "ended",
                  json_from_time(*end_reason ? clock_now() : 0), "end_reason",
                  json_string(end_reason), "bytes_in", (json_int_t)connection->in.total,
                  "bytes_out", (json_int_t)connection->out.total);
    connection->reported_at = clock_steady();
    connection->reported_bytes = connection->in.total + connection->out.total;
    spool_add_session(connection->gate->spool, session);
}

void connection_sever(struct connection *connection)
{
    const struct linger discard = {.l_onoff = 1};
    setsockopt(connection->client, SOL_SOCKET, SO_LINGER, &discard, sizeof discard);
    fd_drop(connection->gate->loop, &connection->client);
}

void connection_close(struct connection *connection, const char *reason)
{
    struct gate *gate = connection->gate;
    struct connection **link = &gate->connections;
    while (*link != connection)
        link = &(*link)->next;
    *link = connection->next;
    fd_drop(gate->loop, &connection->client);
    fd_drop(gate->loop, &connection->sshd);
    fd_drop(gate->loop, &connection->log);
    timer_stop(&connection->timer);
    if (connection->device) {
        gate->last_left = clock_steady();
        report(connection, reason);
        LOG(INFO, "session closed", LOG_TEXT("device", connection->device),
            LOG_TEXT("session", connection->id), LOG_TEXT("reason", reason));
    } else {
        /* An sshd that was never sent a byte did nothing for any laptop, so no cut waits for it. */
        if (!connection->secured)
            string_set(&connection->cell->device, NO_DEVICE);
        cell_kill(connection->cell);
        if (connection->last_words)
            LOG(INFO, "no login", LOG_TEXT("address", connection->address),
                LOG_TEXT("sshd", connection->last_words));
    }
    cell_release(connection->cell);
    login_free(&connection->login);
    free(connection->last_words);
    free(connection->id);
    free(connection->address);
    free(connection);
}

static void on_timer(void *context)
{
    struct connection *connection = context;
    if (!connection->device) {
        connection_close(connection, "closed");
        return;
    }
    const int64_t more = connection->in.total + connection->out.total - connection->reported_bytes;
    if (more >= REPORT_BYTES ||
        (more > 0 && clock_steady() - connection->reported_at >= REPORT_INTERVAL))
        report(connection, "");
    timer_start(connection->gate->loop, &connection->timer, SECOND);
}

/* The orders may have changed since sshd read the principals. */
static bool admit(struct connection *connection)
{
    struct gate *gate = connection->gate;
    const char *device = connection->login.device;
    if (!gate->admitting || !orders_allow(gate->orders, device)) {
        gate_note_refusal(gate, device, connection->address);
        return false;
    }
    AUTO_ERROR struct error err = {0};
    if (!cell_assign(connection->cell, device, &err)) {
        log_error(&err);
        return false;
    }
    connection->device = device;
    connection->started = clock_now();
    LOG(INFO, "session opened", LOG_TEXT("device", device), LOG_TEXT("session", connection->id),
        LOG_TEXT("address", connection->address));
    report(connection, "");
    timer_start(gate->loop, &connection->timer, SECOND);
    return true;
}

static bool heed(struct connection *connection, const char *message)
{
    string_set(&connection->last_words, message);
    switch (login_read(&connection->login, connection->gate->sandbox->settings->account, message)) {
    case LOGIN_ACCEPTED:
        return admit(connection);
    case LOGIN_REFUSED:
        gate_note_refusal(connection->gate, connection->login.device, connection->address);
        return true;
    case LOGIN_UNREADABLE:
        return false;
    default:
        return true;
    }
}

bool connection_identify(struct connection *connection)
{
    for (int i = 0; connection->log >= 0 && i < MESSAGES_AT_ONCE; i++) {
        char message[LONGEST_MESSAGE];
        ssize_t length = recv(connection->log, message, sizeof message - 1, MSG_DONTWAIT);
        if (length < 0 && (errno == EAGAIN || errno == EINTR))
            break;
        if (length <= 0) {
            fd_drop(connection->gate->loop, &connection->log);
            break;
        }
        while (length > 0 && (message[length - 1] == '\r' || message[length - 1] == '\n'))
            length--;
        message[length] = '\0';

        /* Once a session exists it might write here, so nothing more is believed. */
        if (!connection->device && !heed(connection, message)) {
            connection_sever(connection);
            connection_close(connection, "cut");
            return false;
        }
    }
    return true;
}

static void on_log(void *context, UNUSED int fd, UNUSED short events)
{
    connection_identify(context);
}

/* sshd speaks first, and by then bwrap has named its namespace. */
static bool secure(struct connection *connection)
{
    AUTO_ERROR struct error err = {0};
    connection->secured =
        connection->secured || sandbox_secure(connection->gate->sandbox, connection->cell, &err);
    if (!connection->secured)
        log_error(&err);
    return connection->secured;
}

static void on_ready(void *context, UNUSED int fd, UNUSED short events)
{
    struct connection *connection = context;
    if (!connection->device && !connection_identify(connection))
        return;
    if (!secure(connection)) {
        connection_close(connection, "closed");
        return;
    }
    const bool was_sending = !connection->in.ended;
    flow_advance(&connection->in, connection->gate->lease);
    flow_advance(&connection->out, connection->gate->lease);
    if (was_sending && connection->in.ended)
        shutdown(connection->sshd, SHUT_WR);
    if (!connection->out.ended)
        connection_watch(connection);
    else if (connection_identify(connection))
        connection_close(connection, "closed");
}

static void watch_side(struct connection *connection, const struct flow *from,
                       const struct flow *to, bool may_move)
{
    const int events =
        (flow_wants_to_read(from) ? POLLIN : 0) | (flow_wants_to_write(to) ? POLLOUT : 0);
    if (events && may_move)
        loop_watch(connection->gate->loop, from->from, (short)events, on_ready, connection);
    else
        loop_unwatch(connection->gate->loop, from->from);
}

void connection_watch(struct connection *connection)
{
    const bool leased = lease_holds(connection->gate->lease);
    watch_side(connection, &connection->in, &connection->out, leased && connection->secured);
    watch_side(connection, &connection->out, &connection->in, leased);
}

/* A namespace's init keeps sshd's socket open, so its end has to be made to show. */
static void on_sshd_end(void *context)
{
    const struct connection *connection = context;
    shutdown(connection->sshd, SHUT_RDWR);
}

void connection_begin(struct gate *gate, int client, const char *address)
{
    AUTO_FD int owned = client;
    AUTO_FD int sshd = -1, log = -1, their_talk = -1, their_log = -1;
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *random = secret_random(12);
    AUTO_FREE char *id = xasprintf("ses_%s", random);
    struct cell *cell = fd_make_pair(SOCK_STREAM, &sshd, &their_talk, &err) &&
                                fd_make_pair(SOCK_SEQPACKET, &log, &their_log, &err)
                            ? sandbox_start_sshd(gate->sandbox, id, their_talk, their_log, &err)
                            : NULL;
    if (!cell) {
        log_error(&err);
        return;
    }
    struct connection *connection = xcalloc(1, sizeof *connection);
    connection->gate = gate;
    connection->id = string_take(&id);
    connection->address = xstrdup(address);
    connection->client = connection->in.from = connection->out.to = fd_take(&owned);
    connection->sshd = connection->in.to = connection->out.from = fd_take(&sshd);
    connection->log = fd_take(&log);
    connection->cell = cell;
    connection->timer = (struct timer){.fire = on_timer, .context = connection};
    connection->next = gate->connections;
    gate->connections = connection;
    cell->leader_ended = on_sshd_end;
    cell->context = connection;
    timer_start(gate->loop, &connection->timer, LOGIN_TIMEOUT);
    loop_watch(gate->loop, connection->log, POLLIN, on_log, connection);
    connection_watch(connection);
}
