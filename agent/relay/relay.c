#include "agent/relay/relay.h"

#include "agent/flow.h"
#include "agent/process/fd.h"
#include "agent/relay/login.h"
#include "base/clock.h"
#include "base/crypto/secret.h"
#include "base/log.h"
#include "base/net/url.h"
#include "base/text.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#define REFUSAL_INTERVAL MINUTE
#define ACCEPT_RETRY (SECOND / 4)
#define LOGIN_TIMEOUT (30 * SECOND)
#define REPORT_INTERVAL (10 * SECOND)
#define MAPPED_IPV4 "::ffff:"

/* No device can have this id. */
#define NO_DEVICE "(none)"

enum {
    MOST_CONNECTIONS = 128,
    MOST_UNAUTHENTICATED = 32, /* connections that have not logged in */
    MOST_UNAUTHENTICATED_PER_ADDRESS = 10,
    REPORT_BYTES = 1 << 20, /* this much new traffic is reported at once */
    LONGEST_MESSAGE = 2048,
    MESSAGES_AT_ONCE = 1024, /* more than a socket holds, so reading that many drains it */
};

static const struct {
    int level, name, value;
} client_options[] = {
    {IPPROTO_TCP, TCP_NODELAY, 1},
    /* The kernel sends buffered bytes even after the lease ends, so keep that buffer small. */
    {IPPROTO_TCP, TCP_NOTSENT_LOWAT, 16 * 1024},
    /* A laptop that has vanished is noticed within some minutes. */
    {SOL_SOCKET, SO_KEEPALIVE, 1},
    {IPPROTO_TCP, TCP_KEEPIDLE, 120},
    {IPPROTO_TCP, TCP_KEEPINTVL, 30},
};

static int listen_at(const struct addrinfo *place, uint16_t *port)
{
    const int on = 1;
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } bound = {.v6 = {0}};
    socklen_t size = sizeof bound;
    AUTO_FD int fd = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(fd, place->ai_addr, place->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, &bound.any, &size) != 0)
        return -1;
    *port = ntohs(place->ai_family == AF_INET ? bound.v4.sin_port : bound.v6.sin6_port);
    return fd_take(&fd);
}

/* Returns a socket that does not block, or -1. A port of 0 is replaced by the one chosen. */
static int listener_bind(struct endpoint *endpoint, struct error *err)
{
    AUTO_FREE char *port = xasprintf("%u", (unsigned)endpoint->port);
    const struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *places = NULL;
    const int result = getaddrinfo(endpoint->host, port, &hints, &places);
    const int fd = result == 0 ? listen_at(places, &endpoint->port) : -1;
    if (fd < 0) {
        const char *cause = result == 0 ? strerror(errno) : gai_strerror(result);
        AUTO_FREE char *where = endpoint_format(endpoint);
        error_set(err, ERROR_FAILED, "cannot listen on %s: %s", where, cause);
        error_set_next(err, "Give --listen an address of this machine, and a port that is free.");
    }
    if (places)
        freeaddrinfo(places);
    return fd;
}

/* Returns a socket set up for relaying and gives its IP address to the caller; or -1 and errno. */
static int listener_accept(int listener, char **address)
{
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    const int fd = accept4(listener, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return -1;
    for (size_t i = 0; i < COUNT(client_options); i++)
        setsockopt(fd, client_options[i].level, client_options[i].name, &client_options[i].value,
                   sizeof client_options[i].value);
    char host[NI_MAXHOST] = "";
    getnameinfo((struct sockaddr *)&peer, size, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    const bool mapped = text_starts_with(host, MAPPED_IPV4) && strchr(host, '.');
    const char *start = mapped ? host + strlen(MAPPED_IPV4) : host;
    *address = xstrndup(start, strcspn(start, "%"));
    return fd;
}

struct connection {
    struct relay *relay;
    char *id;
    char *address;
    int client, sshd, log;
    struct process_group *group;
    bool recorded; /* even a later agent could find and kill its process group */
    struct login login;
    char *last_log_message; /* sshd's, to explain a connection that ends with no login */
    const char *device;     /* NULL until the login is accepted */
    int64_t started;
    int64_t reported_at;
    int64_t reported_bytes;
    struct timer timer; /* the time allowed for logging in, and then the next report */
    struct flow in, out;
    struct connection *next;
};

/* Reports a refused login, if the device belongs to the owner and is blocked. */
static void relay_note_refusal(struct relay *relay, const char *device, const char *address)
{
    const int64_t now = clock_steady();
    if (!desired_state_blocks(relay->desired, device) ||
        (json_object_get(relay->refusals, device) &&
         now - json_number(relay->refusals, device) < REFUSAL_INTERVAL))
        return;
    json_object_set_new(relay->refusals, device, json_integer(now));
    LOG(WARNING, "login refused", LOG_TEXT("device", device), LOG_TEXT("address", address));
    spool_add(relay->spool, json_pack("{ssssssso}", "type", "refused", "device", device, "address",
                                      address, "time", json_from_time(clock_now())));
}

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
    spool_add_session(connection->relay->spool, session);
}

/* Resets the laptop's socket, which discards unsent bytes. connection_close must follow. */
static void connection_abort(struct connection *connection)
{
    const struct linger discard = {.l_onoff = 1};
    setsockopt(connection->client, SOL_SOCKET, SO_LINGER, &discard, sizeof discard);
    fd_drop(connection->relay->loop, &connection->client);
}

/* Reports the end of the session, and frees the connection. If it had logged in, its processes keep
 * running. */
static void connection_close(struct connection *connection, const char *reason)
{
    struct relay *relay = connection->relay;
    struct connection **link = &relay->connections;
    while (*link != connection)
        link = &(*link)->next;
    *link = connection->next;
    fd_drop(relay->loop, &connection->client);
    fd_drop(relay->loop, &connection->sshd);
    fd_drop(relay->loop, &connection->log);
    timer_stop(&connection->timer);
    if (connection->device) {
        relay->last_session_end = clock_steady();
        report(connection, reason);
        LOG(INFO, "session closed", LOG_TEXT("device", connection->device),
            LOG_TEXT("session", connection->id), LOG_TEXT("reason", reason));
    } else {
        /* An sshd that was never sent a byte did nothing for any laptop, so no cut waits for it. */
        if (!connection->recorded)
            string_set(&connection->group->device, NO_DEVICE);
        group_kill(connection->group);
        if (connection->last_log_message)
            LOG(INFO, "no login", LOG_TEXT("address", connection->address),
                LOG_TEXT("sshd", connection->last_log_message));
    }
    group_release(connection->group);
    login_free(&connection->login);
    free(connection->last_log_message);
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
    timer_start(connection->relay->loop, &connection->timer, SECOND);
}

/* The desired state may have changed since sshd read the principals. */
static bool admit(struct connection *connection)
{
    struct relay *relay = connection->relay;
    const char *device = connection->login.device;
    if (!relay->admitting || !desired_state_allows(relay->desired, device)) {
        relay_note_refusal(relay, device, connection->address);
        return false;
    }
    AUTO_ERROR struct error err = {0};
    if (!group_set_device(connection->group, device, &err)) {
        log_error(&err);
        return false;
    }
    connection->device = device;
    connection->started = clock_now();
    LOG(INFO, "session opened", LOG_TEXT("device", device), LOG_TEXT("session", connection->id),
        LOG_TEXT("address", connection->address));
    report(connection, "");
    timer_start(relay->loop, &connection->timer, SECOND);
    return true;
}

static bool read_log_message(struct connection *connection, const char *message)
{
    string_set(&connection->last_log_message, message);
    switch (
        login_read(&connection->login, connection->relay->sandbox->settings->account, message)) {
    case LOGIN_ACCEPTED:
        return admit(connection);
    case LOGIN_REFUSED:
        relay_note_refusal(connection->relay, connection->login.device, connection->address);
        return true;
    case LOGIN_UNREADABLE:
        return false;
    default:
        return true;
    }
}

/* Reads what sshd has logged. False if that closed the connection. */
static bool connection_identify(struct connection *connection)
{
    for (int i = 0; connection->log >= 0 && i < MESSAGES_AT_ONCE; i++) {
        char message[LONGEST_MESSAGE];
        ssize_t length = recv(connection->log, message, sizeof message - 1, MSG_DONTWAIT);
        if (length < 0 && (errno == EAGAIN || errno == EINTR))
            break;
        if (length <= 0) {
            fd_drop(connection->relay->loop, &connection->log);
            break;
        }
        while (length > 0 && (message[length - 1] == '\r' || message[length - 1] == '\n'))
            length--;
        message[length] = '\0';

        /* After a login the session might write to the log, so later messages are ignored. */
        if (!connection->device && !read_log_message(connection, message)) {
            connection_abort(connection);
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

/* sshd writes first, and by then bwrap has named the namespace's init. */
static bool record_group(struct connection *connection)
{
    AUTO_ERROR struct error err = {0};
    connection->recorded = connection->recorded ||
                           sandbox_register(connection->relay->sandbox, connection->group, &err);
    if (!connection->recorded)
        log_error(&err);
    return connection->recorded;
}

static void connection_watch(struct connection *connection);

static void on_ready(void *context, UNUSED int fd, UNUSED short events)
{
    struct connection *connection = context;
    if (!connection->device && !connection_identify(connection))
        return;
    if (!record_group(connection)) {
        connection_close(connection, "closed");
        return;
    }
    const bool was_sending = !connection->in.ended;
    flow_advance(&connection->in, connection->relay->lease);
    flow_advance(&connection->out, connection->relay->lease);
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
        loop_watch(connection->relay->loop, from->from, (short)events, on_ready, connection);
    else
        loop_unwatch(connection->relay->loop, from->from);
}

/* Watches the sockets that can make progress. Without a lease, only sshd's log is read. */
static void connection_watch(struct connection *connection)
{
    const bool leased = lease_holds(connection->relay->lease);
    watch_side(connection, &connection->in, &connection->out, leased && connection->recorded);
    watch_side(connection, &connection->out, &connection->in, leased);
}

/* A namespace's init keeps sshd's socket open, so shut it down to produce an end of file. */
static void on_sshd_end(void *context)
{
    const struct connection *connection = context;
    shutdown(connection->sshd, SHUT_RDWR);
}

/* Takes the socket, and adds the connection to the relay's unless it fails. */
static void connection_begin(struct relay *relay, int client, const char *address)
{
    AUTO_FD int owned = client;
    AUTO_FD int sshd = -1, log = -1, their_talk = -1, their_log = -1;
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *random = secret_random(12);
    AUTO_FREE char *id = xasprintf("ses_%s", random);
    struct process_group *group =
        fd_make_pair(SOCK_STREAM, &sshd, &their_talk, &err) &&
                fd_make_pair(SOCK_SEQPACKET, &log, &their_log, &err)
            ? sandbox_start_sshd(relay->sandbox, id, their_talk, their_log, &err)
            : NULL;
    if (!group) {
        log_error(&err);
        return;
    }
    struct connection *connection = xcalloc(1, sizeof *connection);
    connection->relay = relay;
    connection->id = string_take(&id);
    connection->address = xstrdup(address);
    connection->client = connection->in.from = connection->out.to = fd_take(&owned);
    connection->sshd = connection->in.to = connection->out.from = fd_take(&sshd);
    connection->log = fd_take(&log);
    connection->group = group;
    connection->timer = (struct timer){.fire = on_timer, .context = connection};
    connection->next = relay->connections;
    relay->connections = connection;
    group->leader_ended = on_sshd_end;
    group->context = connection;
    timer_start(relay->loop, &connection->timer, LOGIN_TIMEOUT);
    loop_watch(relay->loop, connection->log, POLLIN, on_log, connection);
    connection_watch(connection);
}

static bool has_room(const struct relay *relay, const char *address)
{
    int all = 0;
    int unauthenticated = 0;
    int from_address = 0;
    for (const struct connection *each = relay->connections; each; each = each->next) {
        all++;
        unauthenticated += !each->device;
        from_address += !each->device && text_equal(each->address, address);
    }
    return all < MOST_CONNECTIONS && unauthenticated < MOST_UNAUTHENTICATED &&
           from_address < MOST_UNAUTHENTICATED_PER_ADDRESS;
}

static void on_client(void *context, int listener, UNUSED short events)
{
    struct relay *relay = context;
    AUTO_FREE char *address = NULL;
    AUTO_FD int client = listener_accept(listener, &address);
    relay->last_accept = clock_steady();
    if (client >= 0 && relay->admitting && lease_holds(relay->lease) && has_room(relay, address)) {
        connection_begin(relay, fd_take(&client), address);
    } else if (client < 0 && errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
        log_line("error: cannot accept a connection: %s", strerror(errno));
        loop_unwatch(relay->loop, listener);
        timer_start(relay->loop, &relay->retry, ACCEPT_RETRY);
    }
}

static void accept_clients(void *context)
{
    struct relay *relay = context;
    if (relay->paused)
        loop_unwatch(relay->loop, relay->listener);
    else
        loop_watch(relay->loop, relay->listener, POLLIN, on_client, relay);
}

void relay_pause_accepting(struct relay *relay, bool paused)
{
    const bool changes = paused != relay->paused;
    relay->paused = paused;
    if (changes && relay->listener >= 0)
        accept_clients(relay);
}

bool relay_open(struct relay *relay, struct endpoint *endpoint, struct error *err)
{
    relay->listener = listener_bind(endpoint, err);
    if (relay->listener < 0)
        return false;
    relay->refusals = json_object();
    relay->retry = (struct timer){.fire = accept_clients, .context = relay};
    accept_clients(relay);
    return true;
}

void relay_close(struct relay *relay, const char *reason)
{
    relay->admitting = false;
    relay_end_all(relay, reason);
    timer_stop(&relay->retry);
    fd_drop(relay->loop, &relay->listener);
    json_release(&relay->refusals);
}

void relay_resume(struct relay *relay)
{
    for (struct connection *each = relay->connections; each; each = each->next)
        connection_watch(each);
}

/* Closing a connection takes time, so callers abort every socket first and then call this. */
static int64_t close_aborted(struct relay *relay, const char *reason)
{
    int64_t sessions = 0;
    for (struct connection *each = relay->connections, *next; each; each = next) {
        next = each->next;
        if (each->client >= 0)
            continue;
        sessions += each->device != NULL;
        connection_close(each, reason);
    }
    return sessions;
}

int64_t relay_cut_device(struct relay *relay, const char *device)
{
    for (struct connection *each = relay->connections, *next; each; each = next) {
        next = each->next;
        if (!each->device && !connection_identify(each))
            continue;
        if (!each->device || text_equal(each->device, device))
            connection_abort(each);
    }
    return close_aborted(relay, "cut");
}

void relay_end_session(struct relay *relay, const char *session)
{
    for (struct connection *each = relay->connections; each; each = each->next)
        if (text_equal(each->id, session))
            connection_abort(each);
    close_aborted(relay, "ended");
}

void relay_end_all(struct relay *relay, const char *reason)
{
    for (struct connection *each = relay->connections; each; each = each->next)
        connection_abort(each);
    close_aborted(relay, reason);
}

int64_t relay_last_used(const struct relay *relay)
{
    for (const struct connection *each = relay->connections; each; each = each->next)
        if (each->device)
            return clock_steady();
    return relay->last_session_end;
}
