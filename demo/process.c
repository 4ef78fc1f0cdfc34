#include "demo/process.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/program.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t spawn(const char *log, const char *input, const char *const *argv)
{
    AUTO_FREE char *program = program_sibling(argv[0]);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0 || write(ends[1], input, strlen(input)) < 0)
        fatal("cannot make a pipe: %s", strerror(errno));
    close(ends[1]);

    /* Until it is in its own session and has run exec, the child must not act on a signal with the
     * server's handlers, which would tell this process to stop. */
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    const pid_t child = fork();
    if (child == 0) {
        const int output =
            log ? open(log, O_WRONLY | O_CREAT | O_APPEND, FILE_PRIVATE) : STDERR_FILENO;
        setsid();
        signal(SIGTERM, SIG_DFL);
        signal(SIGINT, SIG_DFL);
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(ends[0], STDIN_FILENO);
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        closefrom(STDERR_FILENO + 1);
        sigprocmask(SIG_SETMASK, &usual, NULL);
        execvp(program, (char *const *)argv);
        _exit(EXIT_FAILED);
    }
    if (child < 0)
        fatal("cannot start %s: %s", program, strerror(errno));
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    close(ends[0]);
    return child;
}

bool spawn_has_ended(pid_t child)
{
    return waitpid(child, NULL, WNOHANG) != 0;
}

bool spawn_succeeds(pid_t child)
{
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

void spawn_end(pid_t child)
{
    if (child > 0 && kill(child, SIGTERM) == 0)
        spawn_succeeds(child);
}

char *free_loopback_address(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0)
        fatal("cannot find a free port: %s", strerror(errno));
    close(fd);
    return xasprintf("127.0.0.1:%u", (unsigned)ntohs(address.sin_port));
}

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
    const struct sigaction forward = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    sigaction(SIGHUP, &forward, NULL);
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
