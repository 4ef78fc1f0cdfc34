#include "connect/ssh.h"

#include "api/model/machine.h"
#include "base/config.h"
#include "base/file.h"
#include "base/program.h"
#include "base/shell.h"
#include "base/text.h"
#include "connect/ssh_access.h"
#include "connect/ssh_agent.h"
#include "connect/transfer_note.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

/* Reaching Compute Engine VMs through a command, such as one that opens a tunnel. It is set in the
 * laptop's own proxy.conf: the portal never gets to name a command for a laptop to run. */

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

/* Sets *command, which the caller frees, or leaves it NULL for a VM that is reached directly. */
static bool proxy_command_for(const char *folder, const struct ssh_access *grant, char **command,
                              struct error *err)
{
    AUTO_FREE char *path = path_join(folder, SETTINGS_FILE);
    AUTO_FREE char *setting = NULL;
    struct machine_name name;
    if (!machine_parse(json_text(json_object_get(grant->reply, "vm"), "machine"), &name) ||
        !file_exists(path))
        return true;
    if (!config_load(keys, path, &setting, err))
        return false;
    *command = *setting ? fill_in(setting, &grant->destination.endpoint, &name) : NULL;
    return true;
}

/* Starts it, and returns a socket to its input and output, or -1. It ends when ssh closes the
 * socket. */
static int proxy_start(const char *command, struct error *err)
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

#define SOCKET_FILE "key.sock"
#define LOCK_FILE "key.lock"

/* Whatever the person's own configuration says, only this key is offered, and only the portal's
 * host authority is believed. */
static const char *const fixed_settings[] = {
    "IdentityFile none",         "IdentitiesOnly no",
    "PubkeyAuthentication yes",  "PreferredAuthentications publickey",
    "StrictHostKeyChecking yes", "GlobalKnownHostsFile /dev/null",
    "UpdateHostKeys no",         "CheckHostIP no",
    "ForwardAgent no",
};

/* ssh expands % in these settings. */
static char *escape(const char *text, const char *backslashed)
{
    struct buf escaped = {0};
    for (; *text; text++) {
        buf_add(&escaped, *text == '%' ? "%" : strchr(backslashed, *text) ? "\\" : "");
        buf_add_char(&escaped, *text);
    }
    return buf_take(&escaped);
}

static void add_settings(struct strlist *settings, const char *folder, const char *socket_path,
                         const struct destination *to)
{
    AUTO_FREE char *known_hosts = known_hosts_path(folder);
    AUTO_FREE char *hosts_file = escape(known_hosts, "\"\\");
    AUTO_FREE char *agent = escape(socket_path, "\"\\");
    strlist_own(settings, xasprintf("HostName %s", to->endpoint.host));
    strlist_own(settings, xasprintf("Port %u", (unsigned)to->endpoint.port));
    strlist_own(settings, xasprintf("User %s", to->account));
    strlist_own(settings, xasprintf("HostKeyAlias %s", to->id));
    strlist_own(settings, xasprintf("UserKnownHostsFile \"%s\"", hosts_file));
    strlist_own(settings, xasprintf("IdentityAgent \"%s\"", agent));
    for (size_t i = 0; i < COUNT(fixed_settings); i++)
        strlist_add(settings, fixed_settings[i]);
}

/* ssh may be started from anywhere, and has no way to spell some characters in a path. */
static char *absolute_folder(const char *folder, struct error *err)
{
    AUTO_FREE char *path = realpath(folder, NULL);
    if (path && !strpbrk(path, "\r\n") && !strstr(path, "${"))
        return string_take(&path);
    error_set(err, ERROR_FAILED, "ssh cannot be given the path of %s", folder);
    error_set_next(err, "Move the folder to a plainer path.");
    return NULL;
}

bool ssh_exec(const char *folder, const struct identity *identity, const char *vm,
              const struct strlist *command, bool terminal, struct error *err)
{
    AUTO_SSH_ACCESS struct ssh_access grant = {0};
    AUTO_FREE char *home = absolute_folder(folder, err);
    AUTO_FREE char *proxy = NULL;
    if (!home || !ssh_access_obtain(&grant, home, identity, vm, err) ||
        !proxy_command_for(home, &grant, &proxy, err))
        return false;
    AUTO_FREE char *private_folder = folder_create_temporary("sandbox", err);
    AUTO_FREE char *socket_path = private_folder ? path_join(private_folder, SOCKET_FILE) : NULL;
    if (!socket_path ||
        !ssh_agent_start(&(struct ssh_agent){grant.key, grant.certificate, socket_path,
                                             private_folder, -1, getpid()},
                         err))
        return false;

    AUTO_STRLIST struct strlist settings = {0};
    add_settings(&settings, home, socket_path, &grant.destination);
    strlist_add(&settings, "ControlPath none");
    if (proxy) {
        AUTO_FREE char *escaped = escape(proxy, "");
        strlist_own(&settings, xasprintf("ProxyCommand %s", escaped));
    }
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, terminal ? "ssh -t" : "ssh", " ");
    for (size_t i = 0; i < settings.count; i++) {
        strlist_add(&words, "-o");
        strlist_add(&words, settings.items[i]);
    }
    strlist_add(&words, "--");
    strlist_add(&words, grant.destination.name);
    for (size_t i = 0; i < command->count; i++)
        strlist_add(&words, command->items[i]);
    signal(SIGPIPE, SIG_DFL);
    execvp(words.items[0], words.items);
    error_set(err, ERROR_FAILED, "cannot run ssh: %s", strerror(errno));
    return advise(err, "Install OpenSSH's client.");
}

char *ssh_config(const char *folder, const struct identity *identity, struct error *err)
{
    AUTO_FREE char *home = absolute_folder(folder, err);
    AUTO_JSON json_t *vms = home ? vms_fetch(home, identity, err) : NULL;
    if (!vms)
        return NULL;
    AUTO_FREE char *program = program_sibling("sandbox-connect");
    AUTO_FREE char *quoted_program = shell_quote(program);
    AUTO_FREE char *quoted_home = shell_quote(home);
    AUTO_FREE char *proxy = xasprintf("%s --dir %s proxy", quoted_program, quoted_home);
    AUTO_FREE char *proxy_command = escape(proxy, "");
    AUTO_FREE char *socket_path = path_join(home, SOCKET_FILE);

    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < json_array_size(vms); i++) {
        struct destination to;
        if (text_equal(json_text(json_array_get(vms, i), "status"), "pending"))
            continue;
        if (!destination_read(&to, json_array_get(vms, i), err))
            return NULL;
        AUTO_STRLIST struct strlist settings = {0};
        add_settings(&settings, home, socket_path, &to);
        AUTO_FREE char *lines = strlist_join(&settings, "\n    ");
        buf_printf(&text, "%sHost %s\n    %s\n    ProxyCommand %s %s\n    ProxyUseFdpass yes\n",
                   text.length ? "\n" : "", to.name, lines, proxy_command, to.id);
    }
    if (text.length)
        return xasprintf(
            "# Keep this above any \"Host *\": ssh takes the first value that it finds.\n%s",
            buf_text(&text));
    error_set(err, ERROR_NOT_FOUND, "you have no sandbox VM that is set up");
    error_set_next(err, "Ask your helpdesk for one.");
    return NULL;
}

static int connect_to(const struct destination *to, struct error *err)
{
    AUTO_FREE char *port = xasprintf("%u", (unsigned)to->endpoint.port);
    struct addrinfo *found = NULL;
    const int lookup = getaddrinfo(to->endpoint.host, port,
                                   &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    const char *fault = lookup ? gai_strerror(lookup) : "";
    int fd = -1;
    for (const struct addrinfo *at = found; at && fd < 0; at = at->ai_next) {
        fd = socket(at->ai_family, SOCK_STREAM, 0);
        if (fd >= 0 && connect(fd, at->ai_addr, at->ai_addrlen) == 0)
            break;
        fault = strerror(errno);
        if (fd >= 0)
            close(fd);
        fd = -1;
    }
    if (found)
        freeaddrinfo(found);
    if (fd < 0) {
        error_set(err, ERROR_UNREACHABLE, "cannot reach %s at %s port %s: %s", to->name,
                  to->endpoint.host, port, fault);
        error_set_next(err, "Check your network, or ask your helpdesk whether the VM is running.");
    }
    return fd;
}

static bool hand_over(int fd, struct error *err)
{
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(int))];
    } control = {.space = ""};
    char one_byte = '\0';
    struct msghdr message = {.msg_iov = &(struct iovec){&one_byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control.space};
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    control.header.cmsg_len = CMSG_LEN(sizeof fd);
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    if (sendmsg(STDOUT_FILENO, &message, 0) == 1)
        return true;
    error_set(err, ERROR_USAGE, "proxy is only for ssh to run");
    return advise(err, "Use 'sandbox-connect ssh', or 'sandbox-connect ssh-config'.");
}

/* ssh's configuration can name only one socket, so connections take turns at it. The ssh-agent
 * process inherits the lock, and holds it until its ssh has connected. */
bool ssh_proxy(const char *folder, const struct identity *identity, const char *vm,
               struct error *err)
{
    AUTO_SSH_ACCESS struct ssh_access grant = {0};
    AUTO_FREE char *proxy = NULL;
    if (!ssh_access_obtain(&grant, folder, identity, vm, err) ||
        !proxy_command_for(folder, &grant, &proxy, err))
        return false;
    transfer_note_print(grant.destination.name, json_text(grant.reply, "file_transfer"));
    const int fd = proxy ? proxy_start(proxy, err) : connect_to(&grant.destination, err);
    if (fd < 0)
        return false;
    AUTO_FREE char *socket_path = path_join(folder, SOCKET_FILE);
    AUTO_FREE char *lock_path = path_join(folder, LOCK_FILE);
    const int lock = open(lock_path, O_CREAT | O_RDWR, FILE_PRIVATE);
    if (lock < 0 || flock(lock, LOCK_EX) != 0) {
        error_set(err, ERROR_FAILED, "cannot lock %s: %s", lock_path, strerror(errno));
        return advise(err, "Check the folder and its permissions.");
    }
    if (!ssh_agent_start(
            &(struct ssh_agent){grant.key, grant.certificate, socket_path, NULL, lock, getppid()},
            err))
        return false;
    close(lock);
    return hand_over(fd, err);
}
