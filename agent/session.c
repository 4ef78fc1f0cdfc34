#include "agent/session.h"

#include "agent/sandbox/inside.h"
#include "base/file.h"
#include "base/shell.h"
#include "base/text.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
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

static bool check_policy(enum transfer transfer, const char *policy, struct error *err)
{
    if (transfer == TRANSFER_NONE || text_equal(policy, "both"))
        return true;
    if (!text_equal(policy, "upload"))
        error_set(err, ERROR_FAILED, "file transfer is turned off for this sandbox");
    else if (transfer == TRANSFER_DOWNLOAD)
        error_set(err, ERROR_FAILED, "files may be copied to this sandbox, but not from it");
    else
        return true;
    return advise(err, "Work on them in the sandbox, or ask your security team.");
}

/* A tmux server runs in the cell of the connection that started it. Shared between laptops, it
 * would keep one's work from being cut, and lose the other's. */
static void give_own_tmux(const char *device)
{
    AUTO_FREE char *folder = path_join(INSIDE_TMUX, device);
    mkdir(folder, 0700);
    setenv("TMUX_TMPDIR", folder, 1);
}

bool session_run(const char *device, struct error *err)
{
    AUTO_FREE char *policy = file_read_in(INSIDE_ETC, TRANSFER_POLICY_FILE, err);
    if (!policy)
        return advise(err, "This command is for sshd to run, inside a sandbox.");
    AUTO_FREE char *command = NULL;
    string_set(&command, getenv("SSH_ORIGINAL_COMMAND"));
    const enum transfer transfer = command ? transfer_of_command(command) : TRANSFER_NONE;
    if (!check_policy(transfer, policy, err))
        return false;

    unsetenv("SSH_ORIGINAL_COMMAND");
    give_own_tmux(device);
    signal(SIGPIPE, SIG_DFL);
    const char *shell = getenv("SHELL");
    const char *program = transfer == TRANSFER_SFTP ? SFTP_SERVER : shell ? shell : "/bin/sh";
    AUTO_FREE char *login_name = xasprintf("-%s", basename(program));
    if (transfer == TRANSFER_SFTP && text_equal(policy, "both"))
        execl(program, "sftp-server", NULL);
    else if (transfer == TRANSFER_SFTP)
        execl(program, "sftp-server", "-P", "read", NULL);
    else if (command)
        execl(program, basename(program), "-c", command, NULL);
    else
        execl(program, login_name, NULL);
    return fail(err, ERROR_FAILED, "cannot run %s: %s", program, strerror(errno));
}
