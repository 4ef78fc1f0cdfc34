#include "base/clock.h"
#include "base/crypto/pki.h"
#include "base/file.h"
#include "base/program.h"
#include "base/text.h"
#include "connect/enroll.h"
#include "connect/power.h"
#include "connect/print.h"
#include "connect/renew.h"
#include "connect/schedule.h"
#include "connect/ssh.h"
#include "connect/ssh_access.h"
#include "connect/state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static const struct option_spec option_dir = {
    "dir", .value = "DIR", .help = "where its files are kept (default ~/.config/sandbox-connect)"};
static const struct option_spec option_portal = {"portal", .value = "URL",
                                                 .help = "the portal's address"};
static const struct option_spec option_ca = {"ca", .value = "FILE",
                                             .help = "the portal's authority"};
static const struct option_spec option_fingerprint = {
    "fingerprint", .value = "F", .help = "or the SHA-256 fingerprint of that authority"};
static const struct option_spec option_invite = {
    "invite", .value = "CODE", .help = "the code from your invite; - reads it from standard input"};
static const struct option_spec option_name = {
    "name", .value = "NAME", .help = "what to call this laptop (default: its host name)"};
static const struct option_spec option_serial = {
    "serial", .value = "S", .help = "its serial number, where that cannot be read"};
static const struct option_spec option_no_browser = {"no-browser",
                                                     .help = "only print the link for signing in"};

static const struct option_spec option_if_due = {
    "if-due", .help = "only if half of the certificate's life has passed"};
static const struct option_spec option_install = {
    "install", .help = "install a systemd or launchd job that keeps it renewed"};
static const struct option_spec option_uninstall = {"uninstall", .help = "remove that job"};

static const struct option_spec option_tty = {"tty", 't',
                                              .help = "give COMMAND a terminal, as ssh -t does"};
static const struct option_spec option_yes = {"yes",
                                              .help = "wipe an ephemeral sandbox with no warning"};

static char *find_folder(const struct arguments *arguments, struct error *err)
{
    const char *given = arguments_value(arguments, &option_dir);
    char *folder = given && *given ? xstrdup(given)
                                   : path_in_home("XDG_CONFIG_HOME", ".config", "sandbox-connect");
    if (!folder) {
        error_set(err, ERROR_USAGE, "HOME is not set");
        error_set_next(err, "Name a folder with --dir.");
    }
    return folder;
}

/* Options outrank what an earlier enrollment left. */
static bool choose_portal(const struct arguments *arguments, const char *folder,
                          struct identity *identity, struct error *err)
{
    AUTO_ERROR struct error not_enrolled = {0};
    state_load(folder, identity, &not_enrolled);
    const char *portal = arguments_value(arguments, &option_portal);
    const char *ca = arguments_value(arguments, &option_ca);
    const char *fingerprint = arguments_value(arguments, &option_fingerprint);
    if ((portal || !identity->portal) && (!arguments_require(arguments, &option_portal, err) ||
                                          !identity_set_portal(identity, portal, err)))
        return false;
    if ((ca && fingerprint) || (!ca && !fingerprint && !identity->authorities)) {
        error_set(err, ERROR_USAGE, "give one of --ca and --fingerprint");
        return advise(err, "That is how this laptop knows the portal is the real one.");
    }
    if (ca)
        return identity_read_authorities(identity, ca, err);
    return !fingerprint || identity_trust_fingerprint(identity, fingerprint, err);
}

static bool enroll(const struct arguments *arguments, struct error *err)
{
    AUTO_FREE char *folder = find_folder(arguments, err);
    const char *given = arguments_value(arguments, &option_invite);
    AUTO_WIPE char *invite =
        folder && given ? arguments_secret(arguments, &option_invite, err) : NULL;
    AUTO_IDENTITY struct identity identity = {0};
    if (!folder || (given && !invite) || !choose_portal(arguments, folder, &identity, err))
        return false;
    AUTO_JSON json_t *machine = machine_describe(folder);
    json_set_nonempty(machine, "name", arguments_value(arguments, &option_name));
    json_set_nonempty(machine, "serial", arguments_value(arguments, &option_serial));
    const bool open_browser = !arguments_value(arguments, &option_no_browser);
    AUTO_JSON json_t *device =
        invite ? enroll_by_invite(folder, &identity, machine, invite, err)
               : enroll_by_sign_in(folder, &identity, machine, open_browser, err);
    if (!device)
        return false;
    follow_authorities(folder);
    puts("This laptop is enrolled.");
    print_fact("Name", json_text(device, "name"));
    print_fact("Owner", json_text(device, "user"));
    print_fact("Device", json_text(device, "id"));
    print_expiry(json_time(device, "cert_expires"));
    AUTO_FREE char *skew = skew_sentence(json_number(device, "clock_skew") * SECOND);
    if (skew)
        puts(skew);
    return machine_remember(folder, arguments_value(arguments, &option_name),
                            arguments_value(arguments, &option_serial), err);
}

static bool status(const struct arguments *arguments, struct error *err)
{
    AUTO_FREE char *folder = find_folder(arguments, err);
    AUTO_IDENTITY struct identity identity = {0};
    if (!folder || !renew_and_load(folder, &identity, err))
        return false;
    AUTO_JSON json_t *me =
        call_and_follow(folder, &identity, (struct api_request){.path = "/v1/whoami"}, err);
    AUTO_CERT X509 *cert = cert_from_pem(identity.cert);
    AUTO_FREE char *id = cert_subject_part(cert, NID_commonName);
    if (me) {
        print_fact("Name", json_text(me, "name"));
        print_fact("Owner", json_text(me, "email"));
    }
    print_fact("Device", id);
    print_fact("Portal", identity.portal);
    print_expiry(cert_not_after(cert));
    if (me)
        print_fact("Status", json_text(me, "status"));
    else
        print_fact("Status", error_exit_code(err->code) == EXIT_REFUSED ? "refused" : "unknown");
    return me != NULL;
}

static bool renew(const struct arguments *arguments, struct error *err)
{
    const bool if_due = arguments_value(arguments, &option_if_due);
    const bool install = arguments_value(arguments, &option_install);
    const bool uninstall = arguments_value(arguments, &option_uninstall);
    if (if_due + install + uninstall > 1)
        return fail(err, ERROR_USAGE, "give only one of --if-due, --install and --uninstall");
    struct utsname machine = {0};
    uname(&machine);
    if (uninstall)
        return schedule_uninstall(machine.sysname, err);

    AUTO_FREE char *folder = find_folder(arguments, err);
    AUTO_IDENTITY struct identity identity = {0};
    if (!folder || !state_load(folder, &identity, err))
        return false;
    if (install) {
        AUTO_FREE char *program = schedule_find_program();
        AUTO_FREE char *whole = realpath(folder, NULL);
        return schedule_install(machine.sysname, program, whole ? whole : folder, err);
    }
    const bool renewed =
        renew_certificate(folder, if_due ? RENEW_IF_DUE : RENEW_NOW, &identity, err);
    if (err->code != ERROR_UNREACHABLE)
        follow_authorities(folder);
    if (!renewed || !state_load(folder, &identity, err))
        return false;
    AUTO_CERT X509 *cert = cert_from_pem(identity.cert);
    print_expiry(cert_not_after(cert));
    return true;
}

static bool vms(const struct arguments *arguments, struct error *err)
{
    AUTO_FREE char *folder = find_folder(arguments, err);
    AUTO_IDENTITY struct identity identity = {0};
    AUTO_JSON json_t *rows =
        folder && renew_and_load(folder, &identity, err) ? vms_fetch(folder, &identity, err) : NULL;
    for (size_t i = 0; i < json_array_size(rows); i++)
        power_print(json_array_get(rows, i));
    if (rows && json_array_size(rows) == 0)
        fputs("You have no sandbox VM. Ask your helpdesk for one.\n", stderr);
    return rows != NULL;
}

static bool switch_vm(const struct arguments *arguments, struct error *err)
{
    const struct strlist *words = &arguments->words;
    if (words->count > 2) {
        error_set(err, ERROR_USAGE, "unexpected argument \"%s\"", words->items[2]);
        return advise(err, "Name one VM at a time.");
    }
    AUTO_FREE char *folder = find_folder(arguments, err);
    AUTO_IDENTITY struct identity identity = {0};
    const bool warns =
        text_equal(words->items[0], "stop") && !arguments_value(arguments, &option_yes);
    return folder && renew_and_load(folder, &identity, err) &&
           (!warns || power_warn_of_wipe(&identity, words->items[1], err)) &&
           power_switch(&identity, words->items[0], words->items[1], err);
}

static bool ssh(const struct arguments *arguments, struct error *err)
{
    const struct strlist *words = &arguments->words;
    const size_t named = words->count - LESSER(arguments->literal_count, words->count - 1);
    if (named > 2) {
        error_set(err, ERROR_USAGE, "unexpected argument \"%s\"", words->items[2]);
        return advise(err, "Put -- before a command: sandbox-connect ssh [VM] -- COMMAND");
    }
    const struct strlist command = {words->items + named, words->count - named};
    AUTO_FREE char *folder = find_folder(arguments, err);
    AUTO_IDENTITY struct identity identity = {0};
    return folder && renew_and_load(folder, &identity, err) &&
           ssh_exec(folder, &identity, named == 2 ? words->items[1] : NULL, &command,
                    arguments_value(arguments, &option_tty) != NULL, err);
}

static bool print_ssh_config(const struct arguments *arguments, struct error *err)
{
    AUTO_FREE char *folder = find_folder(arguments, err);
    AUTO_IDENTITY struct identity identity = {0};
    AUTO_FREE char *text = folder && renew_and_load(folder, &identity, err)
                               ? ssh_config(folder, &identity, err)
                               : NULL;
    return text && fputs(text, stdout) >= 0;
}

static bool proxy(const struct arguments *arguments, struct error *err)
{
    AUTO_FREE char *folder = find_folder(arguments, err);
    AUTO_IDENTITY struct identity identity = {0};
    return folder && renew_and_load(folder, &identity, err) &&
           ssh_proxy(folder, &identity, arguments->words.items[1], err);
}

int main(int argc, char **argv)
{
    const struct verb verbs[] = {
        {"enroll", "enroll [--portal URL (--ca FILE | --fingerprint F)] [--invite CODE]",
         "Sign in, or use an invite, to get this laptop a certificate. Its key never leaves it.",
         OPTIONS(&option_portal, &option_ca, &option_fingerprint, &option_invite, &option_name,
                 &option_serial, &option_no_browser),
         .run = enroll},
        {"status", "status", "Ask the portal whether it lets this laptop in.", NULL, .run = status},
        {"renew", "renew [--if-due | --install | --uninstall]",
         "Replace the key and certificate before they expire.",
         OPTIONS(&option_if_due, &option_install, &option_uninstall), .run = renew},
        {"vms", "vms", "List your sandbox VMs.", .run = vms},
        {"start", "start [VM]", "Start your sandbox. ssh does that too.", NULL, switch_vm,
         .takes_operands = true},
        {"stop", "stop [VM] [--yes]",
         "End all that runs in your sandbox. Its files stay, unless it is ephemeral.",
         OPTIONS(&option_yes), switch_vm, .takes_operands = true},
        {"ssh", "ssh [VM] [-- COMMAND]", "Open a shell, or run a command, on your sandbox.",
         OPTIONS(&option_tty), ssh, .takes_operands = true},
        {"ssh-config", "ssh-config", "Print what plain ssh, scp, sftp and editors need.",
         .run = print_ssh_config},
        {"proxy", "proxy VM", "What that configuration has ssh run for each connection.", NULL,
         proxy, .takes_operands = true},
    };
    const struct program program = {"sandbox-connect", "connects this laptop to your sandbox",
                                    OPTIONS(&option_dir, &option_help, &option_version), verbs,
                                    COUNT(verbs)};
    return program_main(&program, argc, argv);
}
