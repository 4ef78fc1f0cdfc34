#include "agent/egress/socket.h"

#include "agent/process/fd.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/nsfs.h>
#include <netinet/in.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PORT_FILE "port"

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
