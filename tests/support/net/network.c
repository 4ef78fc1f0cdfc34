#include "tests/support/net/network.h"

#include "base/file.h"
#include "tests/support/test.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <unistd.h>

static bool is_private;

static void must(bool done, const char *action)
{
    if (!done)
        fatal("cannot %s: %s", action, strerror(errno));
}

static void write_line(const char *path, const char *text)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, FILE_PUBLIC);
    must(fd >= 0 && dprintf(fd, "%s", text) > 0, path);
    close(fd);
}

static void cover(const char *name, const char *text)
{
    AUTO_FREE char *own = path_join(test_folder(), name);
    AUTO_FREE char *usual = path_join("/etc", name);
    write_line(own, text);
    must(mount(own, usual, NULL, MS_BIND, NULL) == 0, "cover a file in /etc");
}

static void raise_addresses(void)
{
    const int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    must(ioctl(fd, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}) == 0,
         "raise the loopback interface");
    const char *const addresses[] = {PUBLIC_ADDRESS, PRIVATE_ADDRESS};
    for (size_t i = 0; i < COUNT(addresses); i++) {
        struct ifreq request = {0};
        const struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = inet_addr(addresses[i])};
        snprintf(request.ifr_name, sizeof request.ifr_name, "lo:%zu", i);
        memcpy(&request.ifr_addr, &address, sizeof address);
        must(ioctl(fd, SIOCSIFADDR, &request) == 0, "add an address");
    }
    close(fd);
}

void mounts_make_private(void)
{
    AUTO_FREE char *user = xasprintf("%u %u 1", geteuid(), geteuid());
    AUTO_FREE char *group = xasprintf("%u %u 1", getegid(), getegid());
    const bool root = geteuid() == 0;
    must(unshare(CLONE_NEWNS | (root ? 0 : CLONE_NEWUSER)) == 0, "make namespaces");
    if (!root) {
        write_line("/proc/self/setgroups", "deny");
        write_line("/proc/self/uid_map", user);
        write_line("/proc/self/gid_map", group);
    }
    must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0, "keep mounts private");
}

void network_make_private(const char *hosts)
{
    mounts_make_private();
    must(unshare(CLONE_NEWNET) == 0, "make a network");
    cover("hosts", hosts);
    cover("nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n");
    raise_addresses();
    is_private = true;
}

bool network_is_private(void)
{
    return is_private;
}

static void start_thread(void *(*run)(void *), int fd)
{
    int *argument = xcalloc(1, sizeof *argument);
    *argument = fd;
    pthread_t thread = 0;
    must(fd >= 0 && pthread_create(&thread, NULL, run, argument) == 0, "serve a socket");
    pthread_detach(thread);
}

static void *echo(void *argument)
{
    const int fd = *(int *)argument;
    free(argument);
    char bytes[4096];
    for (ssize_t count; (count = read(fd, bytes, sizeof bytes)) > 0;)
        send(fd, bytes, (size_t)count, MSG_NOSIGNAL);
    close(fd);
    return NULL;
}

static void *await_callers(void *argument)
{
    const int listener = *(int *)argument;
    free(argument);
    for (int fd; (fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
        start_thread(echo, fd);
    return NULL;
}

void network_serve_echo(uint16_t port)
{
    const struct sockaddr_in everywhere = {AF_INET, .sin_port = htons(port)};
    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    must(is_private && bind(fd, (const struct sockaddr *)&everywhere, sizeof everywhere) == 0 &&
             listen(fd, SOMAXCONN) == 0,
         "listen in a private network");
    start_thread(await_callers, fd);
}
