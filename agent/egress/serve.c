#include "agent/egress/serve.h"

#include "agent/egress/telemetry.h"
#include "agent/egress/tunnel.h"
#include "agent/egress/wire.h"
#include "agent/process/fd.h"
#include "base/text.h"

#include <errno.h>
#include <grp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

enum {
    NICENESS = 5,
    STACK_BYTES = 1 << 20,
    ACCEPT_RETRY_MILLISECONDS = 100,
};

static sem_t free_slots;

/* The thread gets the descriptor, in memory that it frees. */
static bool start_thread(void *(*run)(void *), int fd)
{
    int *argument = xcalloc(1, sizeof *argument);
    *argument = fd;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t thread;
    const bool started = pthread_create(&thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    if (!started) {
        fd_close(argument);
        free(argument);
    }
    return started;
}

static void *serve_client(void *argument)
{
    AUTO_FD int client = *(int *)argument;
    free(argument);
    AUTO_REQUEST struct request request = {.fd = client};
    if (!request_read_head(&request))
        request_answer(&request, STATUS_BAD_REQUEST,
                       "This is not an HTTP request, or its head is too large");
    else if (text_equal(request.method, "CONNECT"))
        tunnel_serve(&request);
    else if (!telemetry_serve(&request))
        request_answer(&request, STATUS_NOT_ALLOWED, "This proxy takes only CONNECT: use https");
    sem_post(&free_slots);
    return NULL;
}

/* Runs until the agent shuts the socket down, which makes accept fail with EINVAL. */
static void *accept_clients(void *argument)
{
    AUTO_FD int listener = *(int *)argument;
    free(argument);
    for (;;) {
        const int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (client < 0 && errno == EINVAL)
            return NULL;
        if (client < 0)
            poll(NULL, 0, ACCEPT_RETRY_MILLISECONDS);
        else if (sem_wait(&free_slots) == 0 && !start_thread(serve_client, client))
            sem_post(&free_slots);
    }
}

static void take_lease(const char *bytes)
{
    struct lease_message message;
    memcpy(&message, bytes, sizeof message);
    tunnels_set_lease(&message.lease);
}

static bool give_up_root(struct error *err)
{
    if (geteuid() != 0 ||
        (setgroups(0, NULL) == 0 && setgid(PROXY_UID) == 0 && setuid(PROXY_UID) == 0))
        return true;
    return fail(err, ERROR_FAILED, "the egress proxy cannot give up root: %s", strerror(errno));
}

bool egress_proxy_serve(struct error *err)
{
    int type = 0;
    if (getsockopt(WIRE_CONTROL, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) != 0 ||
        type != SOCK_SEQPACKET) {
        error_set(err, ERROR_USAGE, "outlet is only for the agent to run");
        return advise(err, "Use 'sandbox-agent run'.");
    }
    if (!give_up_root(err))
        return false;
    prctl(PR_SET_NAME, "sandbox-outlet");
    setpriority(PRIO_PROCESS, 0, NICENESS);
    sem_init(&free_slots, 0, PROXY_MOST_CLIENTS);
    static char message[WIRE_MOST_RULE_BYTES];
    int listener = -1;
    for (ssize_t size; (size = fd_receive(WIRE_CONTROL, message, sizeof message, &listener)) > 0;) {
        if (listener >= 0)
            start_thread(accept_clients, listener);
        else if (*message == WIRE_LEASE && size == sizeof(struct lease_message))
            take_lease(message);
        else if (size > 1)
            tunnels_set_rules(json_loadb(message, (size_t)size, 0, NULL));
    }

    /* Other threads are still at work, so nothing may be torn down. */
    _exit(EXIT_DONE);
}
