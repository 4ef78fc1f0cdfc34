#include "agent/process/fd.h"

#include "base/buf.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LONGEST_ID = 48
};

void fd_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void fd_drop(struct loop *loop, int *fd)
{
    loop_unwatch(loop, *fd);
    fd_close(fd);
}

void fd_shut_down(int *listener)
{
    if (*listener >= 0)
        shutdown(*listener, SHUT_RDWR);
    fd_close(listener);
}

int fd_take(int *fd)
{
    const int taken = *fd;
    *fd = -1;
    return taken;
}

bool fd_is_readable(int fd, int64_t timeout)
{
    struct pollfd watch = {.fd = fd, .events = POLLIN};
    int ready = 0;
    do
        ready = poll(&watch, 1, (int)timeout);
    while (ready < 0 && errno == EINTR);
    return ready > 0;
}

char *fd_read_all(int fd)
{
    struct buf text = {0};
    char bytes[4096];
    for (ssize_t count; (count = pread(fd, bytes, sizeof bytes, (off_t)text.length)) > 0;)
        buf_add_bytes(&text, bytes, (size_t)count);
    return buf_take(&text);
}

bool file_swap_in(const char *folder, const char *name, const char *text, struct error *err)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_FREE char *temporary = path_join(folder, ".draft");
    AUTO_FD int fd = open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd >= 0 && dprintf(fd, "%s", text) >= 0 && fchmod(fd, FILE_PUBLIC) == 0 &&
        rename(temporary, path) == 0)
        return true;
    error_set(err, ERROR_FAILED, "cannot write %s: %s", path, strerror(errno));
    unlink(temporary);
    return advise(err, "Check the path, and that the disk has room.");
}

bool file_keep_as(const char *folder, const char *name, const char *text, struct error *err)
{
    AUTO_ERROR struct error unreadable = {0};
    AUTO_FREE char *present = file_read_in(folder, name, &unreadable);
    return (present && text_equal(present, text)) || file_swap_in(folder, name, text, err);
}

bool path_is_within(const char *path, const char *folder)
{
    const size_t length = text_equal(folder, "/") ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}

bool id_is_plain(const char *text)
{
    const size_t length = strspn(text, LETTERS_AND_DIGITS "_");
    return length > 0 && length <= LONGEST_ID && !text[length];
}

bool fd_make_pair(int type, int *ours, int *theirs, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(err, ERROR_FAILED, "cannot make a socket: %s", strerror(errno));
    *ours = ends[0];
    *theirs = ends[1];
    return true;
}

union fd_control {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

bool fd_send(int socket, const void *bytes, size_t size, int fd)
{
    union fd_control fd_control = {.space = ""};
    fd_control.header.cmsg_level = SOL_SOCKET;
    fd_control.header.cmsg_type = SCM_RIGHTS;
    fd_control.header.cmsg_len = CMSG_LEN(sizeof fd);
    memcpy(CMSG_DATA(&fd_control.header), &fd, sizeof fd);
    const struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes, size},
                                   .msg_iovlen = 1,
                                   .msg_control = &fd_control,
                                   .msg_controllen = fd >= 0 ? sizeof fd_control : 0};
    return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

ssize_t fd_receive(int socket, void *bytes, size_t size, int *fd)
{
    union fd_control fd_control = {.space = ""};
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, size},
                             .msg_iovlen = 1,
                             .msg_control = &fd_control,
                             .msg_controllen = sizeof fd_control};
    const ssize_t count = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
    *fd = -1;
    if (count >= 0 && fd_control.header.cmsg_type == SCM_RIGHTS)
        memcpy(fd, CMSG_DATA(&fd_control.header), sizeof *fd);
    return count;
}
