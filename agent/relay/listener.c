#include "agent/relay/listener.h"

#include "agent/process/fd.h"
#include "base/text.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>

#define MAPPED_IPV4 "::ffff:"

static const struct {
    int level, name, value;
} client_options[] = {
    {IPPROTO_TCP, TCP_NODELAY, 1},
    /* What the kernel has taken it sends even after the lease, so it is given little. */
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

int listener_bind(struct endpoint *endpoint, struct error *err)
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

int listener_accept(int listener, char **address)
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
