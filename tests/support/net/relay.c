#include "tests/support/net/relay.h"

#include "tests/support/net/socket.h"
#include "tests/support/test.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MOST_PAIRS = 64,
    TICK_MILLISECONDS = 2,
};

enum side {
    CLIENT,
    PORTAL,
};

/* Bytes on their way. An empty one stands for the sender's close. */
struct chunk {
    struct chunk *next;
    int64_t due;
    size_t sent;
    size_t length;
    char bytes[];
};

struct end {
    int fd;
    bool closed;
    struct chunk *received;
};

struct pair {
    bool open;
    bool swallows;
    struct end ends[2];
};

struct relay {
    char *url;
    uint16_t portal_port;
    int listener;
    pthread_t thread;

    pthread_mutex_t lock; /* over all that follows */
    struct pair pairs[MOST_PAIRS];
    int64_t delay;
    size_t connections;
    size_t swallowed;
    bool stopping;
};

static void drop_chunk(struct end *end)
{
    struct chunk *chunk = end->received;
    end->received = chunk->next;
    free(chunk);
}

static void close_pair(struct pair *pair)
{
    for (enum side side = CLIENT; pair->open && side <= PORTAL; side++) {
        close(pair->ends[side].fd);
        while (pair->ends[side].received)
            drop_chunk(&pair->ends[side]);
    }
    *pair = (struct pair){0};
}

static void accept_pair(struct relay *relay)
{
    const int client = socket_accept(relay->listener);
    if (client < 0)
        return;
    struct pair *pair = relay->pairs;
    while (pair->open)
        if (++pair == relay->pairs + MOST_PAIRS)
            fatal("the relay has too many connections");
    const int portal = socket_connect(relay->portal_port);
    if (portal < 0) {
        close(client);
        return;
    }
    *pair = (struct pair){.open = true, .ends = {{.fd = client}, {.fd = portal}}};
    relay->connections++;
}

static void receive(struct relay *relay, struct pair *pair, enum side side)
{
    struct end *end = &pair->ends[side];
    char bytes[1 << 16];
    const ssize_t count = end->closed ? 0 : recv(end->fd, bytes, sizeof bytes, MSG_DONTWAIT);
    if (end->closed || (count < 0 && (errno == EAGAIN || errno == EINTR)))
        return;
    const size_t length = count > 0 ? (size_t)count : 0;
    end->closed = length == 0;
    if (length && side == PORTAL && pair->swallows) {
        relay->swallowed += length;
        return;
    }
    struct chunk **last = &end->received;
    while (*last)
        last = &(*last)->next;
    *last = xcalloc(1, sizeof **last + length);
    (*last)->due = clock_steady() + relay->delay;
    (*last)->length = length;
    memcpy((*last)->bytes, bytes, length);
}

/* False once the connection is over. */
static bool deliver(struct end *from, const struct end *to)
{
    for (struct chunk *chunk; (chunk = from->received) && chunk->due <= clock_steady();) {
        if (chunk->length == 0)
            return false;
        const ssize_t count = send(to->fd, chunk->bytes + chunk->sent, chunk->length - chunk->sent,
                                   MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count < 0)
            return errno == EAGAIN || errno == EINTR;
        chunk->sent += (size_t)count;
        if (chunk->sent == chunk->length)
            drop_chunk(from);
    }
    return true;
}

/* Trying every socket on a short tick lets the test close them at any time. */
static void *carry(void *context)
{
    struct relay *relay = context;
    for (bool stopping = false; !stopping; poll(NULL, 0, TICK_MILLISECONDS)) {
        pthread_mutex_lock(&relay->lock);
        accept_pair(relay);
        for (struct pair *pair = relay->pairs; pair < relay->pairs + MOST_PAIRS; pair++) {
            for (enum side side = CLIENT; pair->open && side <= PORTAL; side++) {
                receive(relay, pair, side);
                if (!deliver(&pair->ends[side], &pair->ends[!side]))
                    close_pair(pair);
            }
        }
        stopping = relay->stopping;
        pthread_mutex_unlock(&relay->lock);
    }
    return NULL;
}

struct relay *relay_start(uint16_t portal_port)
{
    uint16_t port = 0;
    struct relay *relay = xcalloc(1, sizeof *relay);
    relay->portal_port = portal_port;
    relay->listener = socket_listen(&port);
    relay->url = xasprintf("https://127.0.0.1:%u", (unsigned)port);
    pthread_mutex_init(&relay->lock, NULL);
    assert_int_equal(pthread_create(&relay->thread, NULL, carry, relay), 0);
    return relay;
}

void relay_stop(struct relay *relay)
{
    if (!relay)
        return;
    pthread_mutex_lock(&relay->lock);
    relay->stopping = true;
    pthread_mutex_unlock(&relay->lock);
    pthread_join(relay->thread, NULL);
    relay_cut(relay);
    close(relay->listener);
    free(relay->url);
    free(relay);
}

const char *relay_url(const struct relay *relay)
{
    return relay->url;
}

void relay_delay(struct relay *relay, int64_t delay)
{
    pthread_mutex_lock(&relay->lock);
    relay->delay = delay;
    pthread_mutex_unlock(&relay->lock);
}

void relay_swallow_replies(struct relay *relay)
{
    pthread_mutex_lock(&relay->lock);
    for (size_t i = 0; i < MOST_PAIRS; i++)
        relay->pairs[i].swallows = relay->pairs[i].open;
    pthread_mutex_unlock(&relay->lock);
}

void relay_cut(struct relay *relay)
{
    pthread_mutex_lock(&relay->lock);
    for (size_t i = 0; i < MOST_PAIRS; i++)
        close_pair(&relay->pairs[i]);
    pthread_mutex_unlock(&relay->lock);
}

static size_t read_total(struct relay *relay, const size_t *total)
{
    pthread_mutex_lock(&relay->lock);
    const size_t value = *total;
    pthread_mutex_unlock(&relay->lock);
    return value;
}

size_t relay_connections(struct relay *relay)
{
    return read_total(relay, &relay->connections);
}

size_t relay_swallowed_bytes(struct relay *relay)
{
    return read_total(relay, &relay->swallowed);
}
