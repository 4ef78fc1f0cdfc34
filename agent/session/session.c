#include "agent/session/session.h"

#include "agent/inside.h"
#include "agent/session/sftp_filter.h"
#include "base/file.h"
#include "base/shell.h"
#include "base/text.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define SFTP_SERVER INSIDE_BIN "/sftp-server"

static const char *const preambles[] = {"exec", "env", "command", "nice", "nohup"};

static bool is_preamble(const char *word)
{
    for (size_t i = 0; i < COUNT(preambles); i++)
        if (text_equal(basename(word), preambles[i]))
            return true;
    return strchr(word, '=') != NULL;
}

/* The far end of scp is started with -f (from) or -t (to), among other switches. */
static enum transfer transfer_of_scp(char *const *words)
{
    enum transfer transfer = TRANSFER_NONE;
    for (; *words && !text_equal(*words, "--"); words++) {
        const char *word = *words;
        if (*word != '-' || word[1 + strspn(word + 1, "dfpqrtv")])
            continue;
        if (strchr(word, 'f'))
            return TRANSFER_DOWNLOAD;
        if (strchr(word, 't'))
            transfer = TRANSFER_UPLOAD;
    }
    return transfer;
}

enum transfer transfer_of_command(const char *command)
{
    AUTO_STRLIST struct strlist words = shell_split(command).words;
    size_t first = 0;
    while (first < words.count && is_preamble(words.items[first]))
        first++;
    if (first == words.count)
        return TRANSFER_NONE;
    const char *program = basename(words.items[first]);
    if (text_equal(program, "sftp-server") || text_equal(program, "internal-sftp"))
        return TRANSFER_SFTP;
    if (text_equal(program, "scp"))
        return transfer_of_scp(words.items + first + 1);
    if (text_equal(program, "rsync") && strlist_has(&words, "--server"))
        return strlist_has(&words, "--sender") ? TRANSFER_DOWNLOAD : TRANSFER_UPLOAD;
    return TRANSFER_NONE;
}

static bool read_policy(enum transfer_policy *policy, struct error *err)
{
    AUTO_FREE char *name = file_read_in(INSIDE_ETC, TRANSFER_POLICY_FILE, err);
    *policy = text_equal(name, "both")     ? TRANSFER_POLICY_BOTH
              : text_equal(name, "upload") ? TRANSFER_POLICY_UPLOAD
                                           : TRANSFER_POLICY_OFF;
    return name != NULL;
}

static bool refuse(enum transfer_policy policy, struct error *err)
{
    error_set(err, ERROR_FAILED, "%s",
              policy == TRANSFER_POLICY_OFF
                  ? "file transfer is turned off for this sandbox"
                  : "files may be copied to this sandbox, but not from it");
    return advise(err, "Work on them in the sandbox, or ask your security team.");
}

static bool become(const char *program, char *const *argv, struct error *err)
{
    signal(SIGPIPE, SIG_DFL);
    execv(program, argv);
    return fail(err, ERROR_FAILED, "cannot run %s: %s", program, strerror(errno));
}

static bool serve_sftp(enum transfer_policy policy, struct error *err)
{
    if (policy == TRANSFER_POLICY_BOTH)
        return become(SFTP_SERVER, (char *[]){"sftp-server", NULL}, err);
    AUTO_ERROR struct error refusal = {0};
    refuse(policy, &refusal);
    AUTO_FREE char *why = error_sentence(&refusal);
    return sftp_filter_serve(SFTP_SERVER, policy, why, err);
}

/* A tmux server runs in the process group of the connection that started it. Shared between
 * laptops, it would keep one's work from being cut, and lose the other's. */
static void give_own_tmux(const char *device)
{
    AUTO_FREE char *folder = path_join(INSIDE_TMUX, device);
    mkdir(folder, 0700);
    setenv("TMUX_TMPDIR", folder, 1);
}

static void show_notice(void)
{
    AUTO_ERROR struct error none = {0};
    AUTO_FREE char *notice = file_read_in(INSIDE_ETC, NOTICE_FILE, &none);
    fputs(notice ? notice : "", stderr);
}

static bool start_session(char *shell, const char *device, struct error *err)
{
    enum transfer_policy policy;
    if (!read_policy(&policy, err))
        return false;
    AUTO_FREE char *command = NULL;
    string_set(&command, getenv("SSH_ORIGINAL_COMMAND"));
    const enum transfer transfer = command ? transfer_of_command(command) : TRANSFER_NONE;
    if (transfer == TRANSFER_SFTP)
        return serve_sftp(policy, err);
    if ((transfer == TRANSFER_DOWNLOAD && policy != TRANSFER_POLICY_BOTH) ||
        (transfer == TRANSFER_UPLOAD && policy == TRANSFER_POLICY_OFF))
        return refuse(policy, err);

    show_notice();
    unsetenv("SSH_ORIGINAL_COMMAND");
    setenv("SHELL", shell, 1);
    give_own_tmux(device);
    if (command)
        return become(shell, (char *[]){basename(shell), "-c", command, NULL}, err);
    AUTO_FREE char *login_name = xasprintf("-%s", basename(shell));
    return become(shell, (char *[]){login_name, NULL}, err);
}

/* By the path that was executed, since argv[0] holds only the shell's name. */
bool session_is_login_shell(void)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number */
    const char *path = (const char *)getauxval(AT_EXECFN);
    return path && text_starts_with(path, INSIDE_LOGIN "/");
}

bool session_run(int argc, char *const *argv, struct error *err)
{
    AUTO_FREE char *shell = file_read_in(INSIDE_ETC, SHELL_FILE, err);
    if (!shell)
        return false;
    if (argc == 3 && text_equal(argv[1], "-c") && text_starts_with(argv[2], SESSION_COMMAND))
        return start_session(shell, argv[2] + strlen(SESSION_COMMAND), err);

    /* Some other program has looked up the account's shell. */
    return become(shell, argv, err);
}
