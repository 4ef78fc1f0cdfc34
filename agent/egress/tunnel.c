#include "agent/egress/tunnel.h"

#include "agent/egress/rules.h"
#include "agent/egress/wire.h"
#include "agent/flow.h"
#include "agent/process/fd.h"
#include "base/clock.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>

#define HALF_CLOSED_TIMEOUT MINUTE

enum {
    CONNECT_SECONDS = 10,
    MOST_UNSENT_BYTES = 16 * 1024,
};

struct tunnel {
    struct endpoint target;
    char address[NI_MAXHOST];
    struct flow out, in; /* `out` goes from the sandbox to the server */
    char *refusal;
    const char *fault; /* why no allowed address could be reached */
    bool locked;       /* the lease had run out */
    LIST_ENTRY(tunnel) neighbours;
};

/* The lock covers the rules, the lease and the list. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t lease_changed = PTHREAD_COND_INITIALIZER;
static json_t *rules;
static struct lease lease;
static LIST_HEAD(, tunnel) open_tunnels;

static void tell_agent(const struct endpoint *target, const char *refusal)
{
    struct egress_event event = {.target = *target};
    snprintf(event.refusal, sizeof event.refusal, "%s", refusal);
    send(WIRE_CONTROL, &event, sizeof event, MSG_NOSIGNAL);
}

static void note_traffic(void)
{
    static _Atomic int64_t told;
    const int64_t second = clock_steady() / SECOND;
    if (atomic_exchange(&told, second) != second)
        tell_agent(&(struct endpoint){0}, "");
}

void tunnels_set_rules(json_t *new_rules)
{
    pthread_mutex_lock(&lock);
    json_decref(rules);
    rules = new_rules;
    for (struct tunnel *each = LIST_FIRST(&open_tunnels); each;
         each = LIST_NEXT(each, neighbours)) {
        AUTO_FREE char *why = rules_refuse_address(rules, &each->target, each->address);
        if (!why)
            continue;
        const struct linger discard = {.l_onoff = 1};
        setsockopt(each->out.to, SOL_SOCKET, SO_LINGER, &discard, sizeof discard);
        shutdown(each->out.to, SHUT_RDWR);
        shutdown(each->out.from, SHUT_RDWR);
    }
    pthread_mutex_unlock(&lock);
}

void tunnels_set_lease(const struct lease *new_lease)
{
    pthread_mutex_lock(&lock);
    lease = *new_lease;
    pthread_cond_broadcast(&lease_changed);
    pthread_mutex_unlock(&lock);
}

/* Waits until the lease holds, and returns it. */
static struct lease await_lease(void)
{
    pthread_mutex_lock(&lock);
    while (!lease_holds(&lease))
        pthread_cond_wait(&lease_changed, &lock);
    const struct lease held = lease;
    pthread_mutex_unlock(&lock);
    return held;
}

/* Checks the host, and the address if it is known yet. A connected tunnel is added to the list
 * under the same lock, so that it cannot miss a change of the rules. */
static bool is_allowed(struct tunnel *tunnel)
{
    pthread_mutex_lock(&lock);
    char *why = *tunnel->address ? rules_refuse_address(rules, &tunnel->target, tunnel->address)
                                 : rules_refuse_host(rules, &tunnel->target);
    tunnel->locked = !lease_holds(&lease);
    if (!why && !tunnel->locked && tunnel->out.to >= 0)
        LIST_INSERT_HEAD(&open_tunnels, tunnel, neighbours);
    pthread_mutex_unlock(&lock);
    free(tunnel->refusal);
    tunnel->refusal = why;
    return !why && !tunnel->locked;
}

static bool try_address(struct tunnel *tunnel, const struct addrinfo *place)
{
    if (getnameinfo(place->ai_addr, place->ai_addrlen, tunnel->address, sizeof tunnel->address,
                    NULL, 0, NI_NUMERICHOST) != 0 ||
        !is_allowed(tunnel))
        return false;
    AUTO_FD int server = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const struct timeval timeout = {.tv_sec = CONNECT_SECONDS};
    if (server < 0 || setsockopt(server, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) != 0 ||
        connect(server, place->ai_addr, place->ai_addrlen) != 0) {
        tunnel->fault = strerrordesc_np(errno == EINPROGRESS ? ETIMEDOUT : errno);
        return false;
    }
    tunnel->out.to = tunnel->in.from = fd_take(&server);
    if (is_allowed(tunnel))
        return true;
    fd_close(&tunnel->out.to);
    return false;
}

/* Connects to the same address that was checked, so a second DNS answer cannot replace it. */
static bool reach(struct tunnel *tunnel)
{
    if (!is_allowed(tunnel))
        return false;
    AUTO_FREE char *port = xasprintf("%u", (unsigned)tunnel->target.port);
    const struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *places = NULL;
    const int result = getaddrinfo(tunnel->target.host, port, &hints, &places);
    if (result != 0) {
        tunnel->fault = gai_strerror(result);
        return false;
    }
    const struct addrinfo *place = places;
    while (place && !try_address(tunnel, place))
        place = place->ai_next;
    freeaddrinfo(places);
    return place != NULL;
}

static struct pollfd watch_side(const struct flow *from, const struct flow *to)
{
    const int events =
        (flow_wants_to_read(from) ? POLLIN : 0) | (flow_wants_to_write(to) ? POLLOUT : 0);
    return (struct pollfd){events ? from->from : -1, .events = (short)events};
}

static void relay(struct tunnel *tunnel)
{
    struct flow *const flows[] = {&tunnel->out, &tunnel->in};
    for (size_t i = 0; i < COUNT(flows); i++) {
        setsockopt(flows[i]->to, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        setsockopt(flows[i]->to, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));

        /* The kernel sends buffered bytes even after the lease ends, so keep that buffer small. */
        setsockopt(flows[i]->to, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){MOST_UNSENT_BYTES},
                   sizeof(int));
    }
    while (!tunnel->out.ended || !tunnel->in.ended) {
        struct pollfd sides[] = {watch_side(flows[0], flows[1]), watch_side(flows[1], flows[0])};
        const bool half_closed = tunnel->out.ended || tunnel->in.ended;
        if (poll(sides, COUNT(sides), half_closed ? (int)HALF_CLOSED_TIMEOUT : -1) == 0)
            return;
        for (size_t i = 0; i < COUNT(flows); i++) {
            const struct lease held = await_lease();
            flow_advance(flows[i], &held);
            if (flows[i]->ended)
                shutdown(flows[i]->to, SHUT_WR);
        }
        note_traffic();
    }
}

static void refuse(struct request *request, const struct tunnel *tunnel)
{
    if (tunnel->locked) {
        request_answer(request, STATUS_TRY_LATER,
                       "This sandbox is locked until its agent hears from the portal again");
        return;
    }
    AUTO_FREE char *host = egress_host_format(&tunnel->target);
    const bool refused = tunnel->refusal && !tunnel->fault;
    AUTO_FREE char *why =
        refused
            ? xasprintf("This sandbox may not reach %s: %s", host, tunnel->refusal)
            : xasprintf("Cannot reach %s: %s", host, tunnel->fault ? tunnel->fault : "no address");
    if (refused)
        tell_agent(&tunnel->target, tunnel->refusal);
    request_answer(request, refused ? STATUS_FORBIDDEN : STATUS_BAD_GATEWAY, why);
}

void tunnel_serve(struct request *request)
{
    AUTO_ERROR struct error err = {0};
    struct endpoint target;
    if (!egress_host_parse(request->target, &target, &err) || *target.host == '*' ||
        request->unread.length > FLOW_BYTES) {
        request_answer(request, STATUS_BAD_REQUEST, "CONNECT takes HOST:PORT");
        return;
    }
    struct tunnel *tunnel = xcalloc(1, sizeof *tunnel);
    tunnel->target = target;
    tunnel->out.from = tunnel->in.to = request->fd;
    tunnel->out.to = -1;

    /* A client may send data before it has the answer to its CONNECT. */
    tunnel->out.end = request->unread.length;
    memcpy(tunnel->out.bytes, buf_text(&request->unread), request->unread.length);
    if (reach(tunnel)) {
        tell_agent(&target, "");
        if (request_send(request, "HTTP/1.1 200 Connection established\r\n\r\n"))
            relay(tunnel);
        pthread_mutex_lock(&lock);
        LIST_REMOVE(tunnel, neighbours);
        pthread_mutex_unlock(&lock);
        fd_close(&tunnel->out.to);
    } else {
        refuse(request, tunnel);
    }
    free(tunnel->refusal);
    free(tunnel);
}
