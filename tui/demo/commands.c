/* Runs sandbox-demo and opens the console on it. The demo watches a pipe from this process and
 * removes its own folder when that closes, so nothing is left however this process ends. */
#include "base/file.h"
#include "base/program.h"
#include "base/text.h"
#include "tui/demo/demo.h"
#include "tui/settings.h"
#include "tui/staff/staff.h"
#include "widgets/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEYS "Type  /maria-mbp  Enter  R  yes  Enter"
#define HINT_AFTER_REVOKE "watch its next call be refused in the audit log (8). ? lists the keys."
#define HINT_WITHOUT_SSH "no SSH here (try --fetch-sshd). " KEYS

static const char *const hints[ROLE_COUNT] = {
    [ROLE_ADMIN] = "Maria lost her laptop. " KEYS,
    [ROLE_SECURITY] = "Maria lost her laptop. " KEYS,
    [ROLE_HELPDESK] = "find out why someone cannot connect. Type  2  /status:expired  Enter  p",
    [ROLE_MANAGER] = "you see only your own teams. Enter drills down, and [ goes back a month.",
    [ROLE_AUDITOR] = "you see everything, and change nothing. Type  :audit verify  Enter",
};

static const struct option_spec option_devices = {"devices", .value = "N",
                                                  .help = "how many laptops"};
static const struct option_spec option_events = {"events", .value = "N",
                                                 .help = "how many past events"};
static const struct option_spec option_fetch_sshd = {
    "fetch-sshd", .help = "where there is no sshd, have apt download one"};

struct demo {
    char *folder;
    pid_t pid;
    int lifeline;
    FILE *output;
};

static void list_arguments(const struct invocation *invocation, const char *folder,
                           struct strlist *words)
{
    strlist_own(words, program_sibling("sandbox-demo"));
    strlist_split(words, "--temporary --listen 127.0.0.1:0 --dir", " ");
    strlist_add(words, folder);
    for (const struct option_spec *const *option = invocation->command->options; *option; option++)
        if (*option != &option_role && invocation_option(invocation, *option))
            strlist_own(words, xasprintf("--%s%s%s", (*option)->name, (*option)->value ? "=" : "",
                                         invocation_option(invocation, *option)));
}

static bool start(struct demo *demo, const struct strlist *words, struct error *err)
{
    int input[2];
    int output[2];
    if (pipe(input) != 0 || pipe(output) != 0 || (demo->pid = fork()) < 0)
        return fail(err, ERROR_FAILED, "cannot start the demo: %s", strerror(errno));
    if (demo->pid == 0) {
        setsid(); /* out of reach of the terminal's Ctrl-C and Ctrl-Z */
        dup2(input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        for (size_t i = 0; i < 2; i++) {
            close(input[i]);
            close(output[i]);
        }
        execvp(words->items[0], words->items);
        fprintf(stderr, "sandbox-admin: cannot run %s: %s\n", words->items[0], strerror(errno));
        _exit(EXIT_FAILED);
    }
    close(input[0]);
    close(output[1]);
    demo->lifeline = input[1];
    demo->output = fdopen(output[0], "r");

    char line[16] = "";
    if (demo->output && fgets(line, sizeof line, demo->output) && text_equal(line, "ready\n"))
        return true;
    error_set(err, ERROR_FAILED, "the demo did not start");
    return advise(err, "It needs Linux, and sandbox-demo beside this program or on the PATH.");
}

static void stop(struct demo *demo)
{
    if (demo->pid > 0) {
        close(demo->lifeline);
        while (waitpid(demo->pid, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    if (demo->output)
        fclose(demo->output);
    folder_remove(demo->folder);
    free(demo->folder);
}

static bool read_role(const struct invocation *invocation, enum role *role, struct error *err)
{
    const char *name = invocation_option(invocation, &option_role);
    AUTO_JSON json_t *names =
        json_pack("[o]", json_from_text(name ? name : role_names[ROLE_ADMIN]));
    struct roles roles;
    if (!roles_from_json(names, &roles, err))
        return false;
    for (*role = 0; !roles_include(roles, *role);)
        ++*role;
    return true;
}

static bool open_console(const struct invocation *invocation, enum role role, const char *folder,
                         struct error *err)
{
    AUTO_FREE char *url = file_read_in(folder, "admin/url", err);
    AUTO_FREE char *ca = path_join(folder, "admin/ca.pem");
    AUTO_FREE char *cert = xasprintf("%s/%s/cert.pem", folder, role_names[role]);
    AUTO_FREE char *key = xasprintf("%s/%s/key.pem", folder, role_names[role]);
    AUTO_FREE char *history = path_join(folder, "history");
    AUTO_FREE char *no_ssh = path_join(folder, "no-ssh");
    AUTO_IDENTITY struct identity identity = {0};
    struct console_options options = console_options_from(&invocation->arguments);
    options.history_path = history;
    options.hint_after_revoke = HINT_AFTER_REVOKE;
    options.demo_hint =
        role <= ROLE_SECURITY && file_exists(no_ssh) ? HINT_WITHOUT_SSH : hints[role];
    return url && identity_set_portal(&identity, url, err) &&
           identity_read_authorities(&identity, ca, err) &&
           identity_read_certificate(&identity, cert, key, err) &&
           console_run(&identity, &options, err);
}

static void run_demo(struct invocation *invocation)
{
    AUTO_ERROR struct error err = {0};
    struct demo demo = {0};
    enum role role = ROLE_ADMIN;
    if (read_role(invocation, &role, &err) && terminal_check(&err) &&
        (demo.folder = folder_create_temporary("sandbox-demo", &err))) {
        AUTO_STRLIST struct strlist words = {0};
        list_arguments(invocation, demo.folder, &words);
        if (start(&demo, &words, &err))
            open_console(invocation, role, demo.folder, &err);
        stop(&demo);
    }
    invocation_finish(invocation, err.code == ERROR_NONE ? NULL : &err);
}

const struct command demo_command = {
    "demo",
    "",
    "open the console on a throw-away portal",
    run_demo,
    .traits = COMMAND_LOCAL,
    .options = OPTIONS(&option_role, &option_devices, &option_events, &option_fetch_sshd)};
