#include "agent/session/sftp_filter.h"

#include "agent/process/fd.h"
#include "base/crypto/sshkey.h"
#include "base/text.h"

#include <errno.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* From version 3 of the protocol, draft-ietf-secsh-filexfer-02. */
enum {
    FXP_INIT = 1,
    FXP_OPEN = 3,
    FXP_LSTAT = 7,
    FXP_STAT = 17,
    FXP_STATUS = 101,
    FXP_EXTENDED = 200,
    FXF_WRITE = 0x02,
    FX_PERMISSION_DENIED = 3,
    LONGEST_PACKET = 256 << 10, /* OpenSSH's own limit */
};

/* Replaces the contents of `packet`. False at the end of the stream. */
static bool read_packet(FILE *from, struct buf *packet)
{
    static _Thread_local char bytes[LONGEST_PACKET];
    uint32_t length = 0;
    buf_truncate(packet, 0);
    buf_add_bytes(packet, bytes, fread(bytes, 1, sizeof length, from));
    if (!ssh_take_u32(packet, &length) || length == 0 || length > sizeof bytes)
        return false;
    buf_add_bytes(packet, bytes, fread(bytes, 1, length, from));
    return packet->length == length;
}

/* One fwrite, which locks the stream, so the packets of two threads cannot interleave. */
static bool write_packet(FILE *to, const struct buf *packet)
{
    AUTO_BUF struct buf framed = {0};
    ssh_put_bytes(&framed, packet);
    return fwrite(framed.data, 1, framed.length, to) == framed.length && fflush(to) == 0;
}

static bool opens_to_write(const struct buf *request)
{
    AUTO_BUF struct buf fields = {0};
    AUTO_BUF struct buf path = {0};
    uint32_t id = 0;
    uint32_t flags = 0;
    buf_add_bytes(&fields, request->data + 1, request->length - 1);
    return ssh_take_u32(&fields, &id) && ssh_take_bytes(&fields, &path) &&
           ssh_take_u32(&fields, &flags) && (flags & FXF_WRITE);
}

/* Newer clients give up if the server offers this and then refuses it. */
static bool asks_for_limits(const struct buf *request)
{
    static const char name[] = "limits@openssh.com";
    const size_t at = 1 + 2 * sizeof(uint32_t); /* after the type, the id and the name's length */
    return request->length == at + strlen(name) && text_equal(request->data + at, name);
}

/* With transfers off, a client may still ask about a file. Otherwise scp would say that the file
 * does not exist, and not that it is refused. */
static bool is_allowed(const struct buf *request, enum transfer_policy policy)
{
    const int type = (unsigned char)*request->data;
    if (policy == TRANSFER_POLICY_OFF)
        return type == FXP_INIT || type == FXP_STAT || type == FXP_LSTAT ||
               (type == FXP_EXTENDED && asks_for_limits(request));
    return type != FXP_OPEN || opens_to_write(request);
}

/* Consumes the request. Standard error reaches only a client that ran the server by its path. */
static bool refuse(struct buf *request, const char *why)
{
    AUTO_BUF struct buf reply = {0};
    uint32_t id = 0;
    buf_drop_front(request, 1);
    if (!ssh_take_u32(request, &id))
        return false;
    fprintf(stderr, "%s\n", why);
    buf_add_char(&reply, FXP_STATUS);
    ssh_put_u32(&reply, id);
    ssh_put_u32(&reply, FX_PERMISSION_DENIED);
    ssh_put_text(&reply, why);
    ssh_put_text(&reply, "en");
    return write_packet(stdout, &reply);
}

/* The session ends with the server, whether the client has left or the server has failed. */
static void *relay_replies(void *server)
{
    AUTO_BUF struct buf reply = {0};
    while (read_packet(server, &reply) && write_packet(stdout, &reply))
        ;
    _exit(EXIT_DONE);
}

/* The server refuses every read too, which covers a file that is opened for both. */
static bool start_server(const char *server, int socket, struct error *err)
{
    char *const argv[] = {"sftp-server", "-P", "read", NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO);
    const int fault = posix_spawn(NULL, server, &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return fault == 0 || fail(err, ERROR_FAILED, "cannot run %s: %s", server, strerror(fault));
}

bool sftp_filter_serve(const char *server, enum transfer_policy policy, const char *why,
                       struct error *err)
{
    int ours = -1;
    AUTO_FD int theirs = -1;
    if (!fd_make_pair(SOCK_STREAM, &ours, &theirs, err) || !start_server(server, theirs, err))
        return false;
    fd_close(&theirs);
    FILE *requests = fdopen(ours, "w");
    FILE *replies = fdopen(dup(ours), "r");
    pthread_t relay;
    if (!requests || !replies || pthread_create(&relay, NULL, relay_replies, replies) != 0)
        fatal("cannot relay SFTP: %s", strerror(errno));

    AUTO_BUF struct buf request = {0};
    while (
        read_packet(stdin, &request) &&
        (is_allowed(&request, policy) ? write_packet(requests, &request) : refuse(&request, why)))
        ;
    shutdown(ours, SHUT_WR);
    return pthread_join(relay, NULL) == 0;
}
