#include "agent/fd.h"

#include "base/buf.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

int fd_take(int *fd)
{
    const int taken = *fd;
    *fd = -1;
    return taken;
}

bool fd_is_readable(int fd, int64_t patience)
{
    struct pollfd watch = {.fd = fd, .events = POLLIN};
    int ready = 0;
    do
        ready = poll(&watch, 1, (int)patience);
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
    AUTO_FREE char *draft = path_join(folder, ".draft");
    AUTO_FD int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd >= 0 && dprintf(fd, "%s", text) >= 0 && fchmod(fd, FILE_PUBLIC) == 0 &&
        rename(draft, path) == 0)
        return true;
    error_set(err, ERROR_FAILED, "cannot write %s: %s", path, strerror(errno));
    unlink(draft);
    return advise(err, "Check the path, and that the disk has room.");
}
