#include "tests/support/net/socket.h"

#include "tests/support/test.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

static struct sockaddr_in loopback(uint16_t port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static int new_socket(int flags)
{
    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);
    if (fd < 0)
        fatal("cannot make a socket");
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return fd;
}

int socket_reserve(uint16_t *port)
{
    struct sockaddr_in address = loopback(0);
    const int fd = new_socket(SOCK_NONBLOCK);
    assert_int_equal(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    *port = ntohs(address.sin_port);
    return fd;
}

int socket_listen(uint16_t *port)
{
    const int fd = socket_reserve(port);
    assert_int_equal(listen(fd, SOMAXCONN), 0);
    return fd;
}

int socket_accept(int listener)
{
    return accept4(listener, NULL, NULL, SOCK_CLOEXEC);
}

int socket_connect(uint16_t port)
{
    return socket_connect_from("127.0.0.1", port);
}

int socket_connect_from(const char *source, uint16_t port)
{
    const struct sockaddr_in from = {AF_INET, .sin_addr.s_addr = inet_addr(source)};
    const struct sockaddr_in address = loopback(port);
    const struct timeval timeout = {.tv_sec = WAIT_TIMEOUT / SECOND};
    const int fd = new_socket(0);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &(int){1}, sizeof(int));
    if (bind(fd, (const struct sockaddr *)&from, sizeof from) == 0 &&
        connect(fd, (const struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    close(fd);
    return -1;
}
