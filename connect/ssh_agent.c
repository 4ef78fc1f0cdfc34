#include "connect/ssh_agent.h"

#include "base/clock.h"
#include "base/crypto/sshkey.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define TIMEOUT MINUTE
#define CHECK_INTERVAL (SECOND / 50)

/* From OpenSSH's PROTOCOL.agent. */
enum {
    AGENT_FAILURE = 5,
    AGENT_REQUEST_IDENTITIES = 11,
    AGENT_IDENTITIES_ANSWER = 12,
    AGENT_SIGN_REQUEST = 13,
    AGENT_SIGN_RESPONSE = 14,
    MESSAGE_MAX_BYTES = 64 << 10,
};

static bool await(int fd, pid_t ssh_pid)
{
    const int64_t deadline = clock_steady() + TIMEOUT;
    while (clock_steady() < deadline && kill(ssh_pid, 0) == 0)
        if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, CHECK_INTERVAL) > 0)
            return true;
    return false;
}

static bool receive(int fd, size_t length, struct buf *into)
{
    char bytes[1024];
    while (into->length < length) {
        const ssize_t got = read(fd, bytes, LESSER(sizeof bytes, length - into->length));
        if (got <= 0)
            return false;
        buf_add_bytes(into, bytes, (size_t)got);
    }
    return true;
}

bool ssh_agent_answer(const struct ssh_agent *agent, struct buf *request, struct buf *reply)
{
    const char type = *buf_text(request);
    buf_drop_front(request, LESSER(request->length, 1));
    AUTO_BUF struct buf named_key = {0};
    AUTO_BUF struct buf message = {0};
    AUTO_BUF struct buf certificate = {0};
    if (type == AGENT_REQUEST_IDENTITIES &&
        ssh_line_decode(agent->certificate, SSH_CERT_TYPE, &certificate)) {
        buf_add_char(reply, AGENT_IDENTITIES_ANSWER);
        ssh_put_u32(reply, 1);
        ssh_put_bytes(reply, &certificate);
        ssh_put_text(reply, "sandbox-connect");
    } else if (type == AGENT_SIGN_REQUEST && ssh_take_bytes(request, &named_key) &&
               ssh_take_bytes(request, &message)) {
        buf_add_char(reply, AGENT_SIGN_RESPONSE);
        ssh_put_signature(reply, agent->key, &message);
        return true;
    } else {
        buf_add_char(reply, AGENT_FAILURE);
    }
    return false;
}

static void serve(const struct ssh_agent *agent, int fd)
{
    for (bool has_signed = false; !has_signed && await(fd, agent->ssh_pid);) {
        AUTO_BUF struct buf request = {0};
        AUTO_BUF struct buf reply = {0};
        AUTO_BUF struct buf framed = {0};
        uint32_t length = 0;
        if (!receive(fd, sizeof length, &request) || !ssh_take_u32(&request, &length) ||
            length > MESSAGE_MAX_BYTES || !receive(fd, length, &request))
            return;
        has_signed = ssh_agent_answer(agent, &request, &reply);
        ssh_put_bytes(&framed, &reply);
        if (write(fd, framed.data, framed.length) != (ssize_t)framed.length)
            return;
    }
}

static void remove_socket(const struct ssh_agent *agent)
{
    unlink(agent->socket_path);
    if (agent->folder)
        rmdir(agent->folder);
    if (agent->lock >= 0)
        close(agent->lock);
}

/* Starts a new session, so that Ctrl-C does not kill it before it has cleaned up. It also closes
 * the standard descriptors, so that nobody waits for it to close a pipe. */
static _Noreturn void run_agent(const struct ssh_agent *agent, int listener)
{
    setsid();
    const int nowhere = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nowhere, fd);
    const int caller = await(listener, agent->ssh_pid) ? accept(listener, NULL, NULL) : -1;
    close(listener);
    remove_socket(agent);
    if (caller >= 0)
        serve(agent, caller);
    _exit(0);
}

bool ssh_agent_start(const struct ssh_agent *agent, struct error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(agent->socket_path) >= sizeof address.sun_path) {
        remove_socket(agent);
        error_set(err, ERROR_FAILED, "the path %s is too long for a socket", agent->socket_path);
        return advise(err, "Use a folder with a shorter path.");
    }
    memcpy(address.sun_path, agent->socket_path, strlen(agent->socket_path));
    unlink(agent->socket_path);
    const mode_t mask = umask(077);
    const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    const bool listening = listener >= 0 &&
                           bind(listener, (const struct sockaddr *)&address, sizeof address) == 0 &&
                           listen(listener, 1) == 0;
    umask(mask);
    const pid_t child = listening ? fork() : -1;
    if (child == 0)
        run_agent(agent, listener);
    if (child < 0) {
        error_set(err, ERROR_FAILED, "cannot listen on %s: %s", agent->socket_path,
                  strerror(errno));
        error_set_next(err, "Check the folder and its permissions.");
        remove_socket(agent);
    }
    if (listener >= 0)
        close(listener);
    return child > 0;
}
