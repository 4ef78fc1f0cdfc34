#include "connect/proxy.h"

#include "api/model/machine.h"
#include "base/config.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define SETTINGS_FILE "proxy.conf"

static const struct config_key keys[] = {
    {"proxy_command", CONFIG_TEXT, 0, "", .help = "What carries SSH to a Compute Engine VM.",
     .is_command = true},
    {0},
};

/* Every value has been checked to be a plain word, so none needs quoting. */
static char *fill_in(const char *text, const struct endpoint *to, const struct machine_name *name)
{
    AUTO_FREE char *port = xasprintf("%u", (unsigned)to->port);
    const char *const values[][2] = {{"{host}", to->host},
                                     {"{port}", port},
                                     {"{project}", name->project},
                                     {"{zone}", name->zone},
                                     {"{instance}", name->instance}};
    return text_fill(text, values, COUNT(values));
}

bool proxy_command_for(const char *folder, const struct pass *pass, char **command,
                       struct error *err)
{
    AUTO_FREE char *path = path_join(folder, SETTINGS_FILE);
    AUTO_FREE char *setting = NULL;
    struct machine_name name;
    if (!machine_parse(json_text(json_object_get(pass->reply, "vm"), "machine"), &name) ||
        !file_exists(path))
        return true;
    if (!config_load(keys, path, &setting, err))
        return false;
    *command = *setting ? fill_in(setting, &pass->destination.endpoint, &name) : NULL;
    return true;
}

/* It ends when ssh closes the socket. */
int proxy_start(const char *command, struct error *err)
{
    int ends[2] = {-1, -1};
    const pid_t child = socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 ? fork() : -1;
    if (child == 0) {
        dup2(ends[1], STDIN_FILENO);
        dup2(ends[1], STDOUT_FILENO);
        close(ends[0]);
        close(ends[1]);
        signal(SIGPIPE, SIG_DFL);
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
        _exit(EXIT_FAILED);
    }
    if (child < 0) {
        error_set(err, ERROR_FAILED, "cannot start proxy_command: %s", strerror(errno));
        close(ends[0]);
    }
    close(ends[1]);
    return child < 0 ? -1 : ends[0];
}
