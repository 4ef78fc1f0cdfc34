#include "tests/support/process.h"

#include "base/file.h"
#include "base/text.h"
#include "tests/support/test.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

char *process_path(const char *program)
{
    const char *folder = getenv("SANDBOX_TEST_BIN");
    if (!text_starts_with(program, "sandbox-"))
        return xstrdup(program);
    return path_join(folder ? folder : "build/asan/bin", program);
}

char *process_home(void)
{
    AUTO_ERROR struct error err = {0};
    char *home = path_join(test_folder(), "home");
    assert_done(folder_create(home, &err), &err);
    return home;
}

static void set_default(struct strlist *variables, const char *name, const char *value)
{
    AUTO_FREE char *prefix = xasprintf("%s=", name);
    for (size_t i = 0; i < variables->count; i++)
        if (text_starts_with(variables->items[i], prefix))
            return;
    strlist_own(variables, xasprintf("%s%s", prefix, value));
}

struct strlist process_environment(const char *const *extra)
{
    static const char *const folders[][2] = {{"XDG_CONFIG_HOME", ".config"},
                                             {"XDG_STATE_HOME", ".local/state"},
                                             {"XDG_DATA_HOME", ".local/share"},
                                             {"XDG_CACHE_HOME", ".cache"}};
    struct strlist variables = {0};
    for (; extra && *extra; extra++)
        strlist_add(&variables, *extra);

    AUTO_FREE char *home = process_home();
    for (size_t i = 0; i < COUNT(folders); i++) {
        AUTO_FREE char *folder = path_join(home, folders[i][1]);
        set_default(&variables, folders[i][0], folder);
    }
    AUTO_FREE char *on_report = xasprintf("exitcode=%d", SANITIZER_EXIT_CODE);
    const char *path = getenv("PATH");
    set_default(&variables, "HOME", home);
    set_default(&variables, "TMPDIR", test_folder());
    set_default(&variables, "PATH", path ? path : "/usr/bin:/bin");
    set_default(&variables, "LANG", "C.UTF-8");
    set_default(&variables, "TZ", "UTC");
    set_default(&variables, "ASAN_OPTIONS", on_report);
    set_default(&variables, "UBSAN_OPTIONS", on_report);
    return variables;
}

/* Files and not pipes, so that neither side ever blocks on the other. */
static int memory_file(const char *text)
{
    const int fd = memfd_create("test", MFD_CLOEXEC);
    assert_true(fd >= 0);
    assert_int_equal(pwrite(fd, text, strlen(text), 0), strlen(text));
    return fd;
}

struct process process_start(struct launch launch)
{
    AUTO_FREE char *path = process_path(launch.argv[0]);
    AUTO_STRLIST struct strlist variables = process_environment(launch.environment);
    AUTO_STRLIST struct strlist argv = {0};
    strlist_add(&argv, path);
    for (const char *const *word = launch.argv + 1; *word; word++)
        strlist_add(&argv, *word);

    struct process process = {.out = "", .err = "", .files = {memory_file(""), memory_file("")}};
    const int input = memory_file(launch.input ? launch.input : "");
    const pid_t parent = getpid();
    process.pid = fork();
    assert_true(process.pid >= 0);
    if (process.pid == 0) {
        /* In a session of its own it cannot ask questions on the developer's terminal. */
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent && setsid() > 0 &&
            signal(SIGPIPE, SIG_DFL) != SIG_ERR && dup2(input, STDIN_FILENO) >= 0 &&
            dup2(process.files[0], STDOUT_FILENO) >= 0 &&
            dup2(process.files[1], STDERR_FILENO) >= 0)
            execvpe(path, argv.items, variables.items);
        _exit(127);
    }
    close(input);
    return process;
}

static const char *read_on(int fd, struct buf *written)
{
    char bytes[4096];
    for (ssize_t count; (count = pread(fd, bytes, sizeof bytes, (off_t)written->length)) > 0;)
        buf_add_bytes(written, bytes, (size_t)count);
    return buf_text(written);
}

bool process_has_ended(struct process *process)
{
    int status = 0;
    if (process->pid && waitpid(process->pid, &status, WNOHANG) == process->pid) {
        process->pid = 0;
        process->exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    process->out = read_on(process->files[0], &process->written[0]);
    process->err = read_on(process->files[1], &process->written[1]);
    if (process->pid)
        return false;
    assert_lacks(process->err, "Sanitizer");
    assert_lacks(process->err, "runtime error:");
    assert_int_not_equal(process->exit_code, SANITIZER_EXIT_CODE);
    return true;
}

static bool has_written(const struct process *process, const char *text)
{
    return strstr(process->out, text) || strstr(process->err, text);
}

void process_wait_for(struct process *process, const char *text)
{
    WAIT_UNTIL(process_has_ended(process) || has_written(process, text));
    if (!has_written(process, text))
        fail_msg("it ended with %d and without \"%s\":\n%s%s", process->exit_code, text,
                 process->out, process->err);
}

void process_signal(const struct process *process, int number)
{
    if (process->pid > 0)
        kill(process->pid, number);
}

int process_wait(struct process *process)
{
    WAIT_UNTIL(process_has_ended(process));
    return process->exit_code;
}

struct process process_run(struct launch launch)
{
    struct process process = process_start(launch);
    process_wait(&process);
    return process;
}

void process_free(struct process *process)
{
    if (!process->out)
        return;
    process_signal(process, SIGKILL);
    process_wait(process);
    for (size_t i = 0; i < COUNT(process->files); i++) {
        close(process->files[i]);
        buf_free(&process->written[i]);
    }
    *process = (struct process){0};
}

void programs_copy(const char *prefix, const char *folder)
{
    static const char script[] =
        "umask 022; mkdir \"$1/bin\"; cp \"$0\"* \"$1/bin\"\n"
        "for copy in \"${0%/*}/../openssh\" \"${0%/*}/../../openssh\"; do\n"
        "    [ ! -d \"$copy\" ] || cp -R \"$copy\" \"$1\"\n"
        "done; chmod -R a+rX \"$1\"/*";
    AUTO_FREE char *stem = process_path(prefix);
    AUTO_PROCESS struct process copy = RUN("sh", "-ec", script, stem, folder);
    assert_string_equal(copy.err, "");
    assert_int_equal(copy.exit_code, 0);
}
