/* Helpers for descriptors (-1 means none), paths, and small files that need not survive a crash. */
#pragma once

#include "base/error.h"
#include "base/loop.h"

#include <sys/types.h>

#define AUTO_FD AUTO(fd_close)
#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

/* Both set *fd to -1. fd_drop first ends the loop's watch on it. */
void fd_close(int *fd);
void fd_drop(struct loop *loop, int *fd);

/* Closes a listening socket, and also stops any process that has a copy from accepting on it. */
void fd_shut_down(int *listener);

/* Moves the descriptor out of an AUTO_FD variable. */
int fd_take(int *fd);

/* Waits up to that many milliseconds. With 0 it does not wait. */
bool fd_is_readable(int fd, int64_t timeout);

/* The whole file, from its start, as far as it can be read. The caller frees the result. */
char *fd_read_all(int fd);

/* Atomically replaces a world-readable file, without fsync. */
bool file_swap_in(const char *folder, const char *name, const char *text, struct error *err);

/* The same, but it skips a file that has that text already, so a full disk rarely matters. */
bool file_keep_as(const char *folder, const char *name, const char *text, struct error *err);

/* Compares the text only, and resolves no links. A folder is within itself. */
bool path_is_within(const char *path, const char *folder);

/* True for an id in the portal's format, which is safe in a path, a command line and sshd's
 * files. */
bool id_is_plain(const char *text);

/* Two connected sockets of that type. */
bool fd_make_pair(int type, int *ours, int *theirs, struct error *err);

/* One message with a descriptor, or with -1 for none. Sending never waits. Both are safe between
 * fork and exec. */
bool fd_send(int socket, const void *bytes, size_t size, int fd);
ssize_t fd_receive(int socket, void *bytes, size_t size, int *fd);
