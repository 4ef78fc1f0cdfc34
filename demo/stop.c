#include "demo/stop.h"

#include "base/alloc.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_bool requested;

static void note_request(UNUSED int number)
{
    requested = true;
}

static void request_stop(UNUSED int number)
{
    kill(getpid(), SIGTERM);
}

void stop_on_signals(void)
{
    const struct sigaction note = {.sa_handler = note_request, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &note, NULL);
    sigaction(SIGTERM, &note, NULL);
    const struct sigaction pass_on = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    sigaction(SIGHUP, &pass_on, NULL);
}

static void *await_end_of_input(UNUSED void *context)
{
    char ignored[256];
    ssize_t count = 0;
    do {
        poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1);
        count = read(STDIN_FILENO, ignored, sizeof ignored);
    } while (count > 0 || (count < 0 && (errno == EINTR || errno == EAGAIN)));
    request_stop(0);
    return NULL;
}

/* The thread owns nothing, so it is left to end with the process. */
void stop_on_end_of_input(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, await_end_of_input, NULL) != 0)
        fatal("cannot start a thread");
    pthread_detach(thread);
}

bool stop_requested(void)
{
    return requested;
}
