#include "api/auth/browser.h"

#include "base/shell.h"
#include "base/text.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

/* By custom $BROWSER lists commands between colons, in which %s stands for the address. */
static void add_words(struct strlist *argv, const char *command, const char *url)
{
    AUTO_STRLIST struct strlist words = shell_split(command).words;
    for (size_t i = 0; i < words.count; i++)
        strlist_add(argv, text_equal(words.items[i], "%s") ? url : words.items[i]);
    if (argv->count && !strlist_has(argv, url))
        strlist_add(argv, url);
}

/* In a session of its own, so that Ctrl-C here does not close the person's browser. */
static _Noreturn void become_browser(const struct strlist *commands, const char *url)
{
    const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; nowhere >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(nowhere, fd);
    setsid();
    signal(SIGPIPE, SIG_DFL);
    for (size_t i = 0; i < commands->count; i++) {
        AUTO_STRLIST struct strlist argv = {0};
        add_words(&argv, commands->items[i], url);
        if (argv.count)
            execvp(argv.items[0], argv.items);
    }
    _exit(EXIT_FAILURE);
}

void browser_open(const char *url)
{
    /* An opener would as readily run a file or take an option. */
    if (!text_starts_with(url, "https://"))
        return;
    struct utsname machine = {0};
    uname(&machine);
    const char *opener = text_equal(machine.sysname, "Darwin") ? "open" : "xdg-open";
    const char *chosen = getenv("BROWSER");
    AUTO_STRLIST struct strlist commands = {0};
    strlist_split(&commands, chosen && *chosen ? chosen : opener, ":");

    /* A grandchild, since a browser outlives this program and nobody waits for it. */
    const pid_t child = fork();
    if (child == 0 && fork() == 0)
        become_browser(&commands, url);
    if (child == 0)
        _exit(EXIT_SUCCESS);
    if (child > 0)
        waitpid(child, NULL, 0);
}
