#include "tests/support/laptop.h"

#include "base/crypto/secret.h"
#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The usual key exchange would take most of these tests' time. */
#define QUICK_EXCHANGE "KexAlgorithms=curve25519-sha256"

static void put(const char *folder, const char *name, const char *text)
{
    AUTO_ERROR struct error err = {0};
    assert_done(
        folder_create(folder, &err) && file_write_in(folder, name, text, FILE_PRIVATE, &err), &err);
}

struct laptop laptop_new(struct vm *vm, const char *owner, const char *name)
{
    struct site *site = vm->site;
    const struct laptop laptop = {vm, seed_device(site, owner, name, NULL), site_path(site, name),
                                  site_text(site, "%s/%s/ssh_config", site->folder, name)};
    const struct identity *identity = &laptop.device->identity;
    put(laptop.folder, "connect.conf", site_text(site, "portal = %s\n", site->url));
    put(laptop.folder, "ca.pem", identity->authorities);
    put(laptop.folder, "device.pem", site_text(site, "%s%s", identity->key, identity->cert));
    AUTO_PROCESS struct process config =
        RUN("sandbox-connect", "--dir", laptop.folder, "ssh-config");
    assert_string_equal(config.err, "");
    put(laptop.folder, "ssh_config", site_text(site, QUICK_EXCHANGE "\n%s", config.out));

    /* The agent hears of a new laptop a moment after the laptop itself does. */
    AUTO_PROCESS struct process search = {0};
    WAIT_UNTIL((process_free(&search),
                search = RUN("grep", "-q", laptop.device->id, vm_path(vm, "sshd/principals")),
                search.exit_code == 0));
    return laptop;
}

struct process laptop_start(const struct laptop *laptop, const char *command)
{
    return START("ssh", "-F", laptop->config, laptop->vm->name, command);
}

void expect_exit(struct process process, int exit_code, const char *words)
{
    process_wait(&process);
    if (process.exit_code != exit_code ||
        (!strstr(process.out, words) && !strstr(process.err, words)))
        fail_msg("expected exit code %d and \"%s\", but got %d and:\n%s%s", exit_code, words,
                 process.exit_code, process.out, process.err);
    process_free(&process);
}

/* A busy machine can outlast a short lease, and the gate is then right to turn a caller away. */
static bool met_a_lapse(const struct laptop *laptop, const struct process *ssh)
{
    return laptop->vm->relay && !ssh->pid && strstr(ssh->err, "kex_exchange_identification");
}

static bool try_to_open(const struct laptop *laptop, const char *command, struct process *ssh)
{
    process_free(ssh);
    *ssh = laptop_start(laptop, command);
    WAIT_UNTIL(process_has_ended(ssh) || strstr(ssh->out, "open\n"));
    return !met_a_lapse(laptop, ssh);
}

struct process laptop_open(const struct laptop *laptop, const char *command)
{
    struct process ssh = {0};
    const char *announced = site_text(laptop->vm->site, "echo open; %s", command);
    WAIT_UNTIL(try_to_open(laptop, announced, &ssh));
    process_has_ended(&laptop->vm->agent);
    if (!strstr(ssh.out, "open\n"))
        fail_msg("ssh exited with %d:\n%s%s", ssh.exit_code, ssh.err, laptop->vm->agent.err);
    return ssh;
}

const char *laptop_output(const struct laptop *laptop, const char *command)
{
    AUTO_PROCESS struct process ssh = laptop_open(laptop, command);
    if (process_wait(&ssh) != 0)
        fail_msg("\"%s\" exited with %d:\n%s%s", command, ssh.exit_code, ssh.out, ssh.err);
    return site_text(laptop->vm->site, "%s", strstr(ssh.out, "open\n") + strlen("open\n"));
}

const char *laptop_new_key(struct site *site)
{
    AUTO_FREE char *name = secret_random(8);
    const char *key = site_path(site, name);
    AUTO_PROCESS struct process keygen =
        RUN("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key);
    assert_int_equal(keygen.exit_code, 0);
    return key;
}

void laptop_certify(const struct laptop *laptop, const char *key)
{
    struct site *site = laptop->vm->site;
    AUTO_ERROR struct error err = {0};
    AUTO_FREE char *line = file_read(site_text(site, "%s.pub", key), &err);
    assert_done(line, &err);
    line[strcspn(line, "\n")] = '\0';
    const json_t *reply = call_post(laptop->device, "/v1/device/ssh",
                                    json_pack("{ssss}", "vm", laptop->vm->id, "public_key", line));
    assert_done(file_write(site_text(site, "%s-cert.pub", key), json_text(reply, "certificate"),
                           FILE_PUBLIC, &err),
                &err);
}

struct process ssh_with_key(struct vm *vm, const char *key, const char *user, const char *command)
{
    return process_start((struct launch){
        .argv =
            WORDS("ssh", "-F", "none", "-i", key, "-o", QUICK_EXCHANGE, "-oIdentitiesOnly=yes",
                  "-oBatchMode=yes", "-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null",
                  "-p", site_text(vm->site, "%u", (unsigned)vm->port), "-l",
                  user ? user : vm_field(vm, "account"), "127.0.0.1", command)});
}

static const json_t *receipt_line(const struct laptop *laptop)
{
    const json_t *reply = call_post(laptop->vm->site->admin, "/v1/devices/receipts",
                                    json_pack("{s[s]}", "ids", laptop->device->id));
    const json_t *lines =
        json_object_get(json_array_get(json_object_get(reply, "rows"), 0), "receipt");
    size_t i = 0;
    const json_t *line = NULL;
    json_array_foreach (lines, i, line)
        if (text_equal(json_text(line, "vm_id"), laptop->vm->id))
            return line;
    return NULL;
}

const json_t *laptop_await_receipt(const struct laptop *laptop)
{
    WAIT_UNTIL(text_equal(json_text(receipt_line(laptop), "status"), "confirmed"));
    return receipt_line(laptop);
}

const char *sleeper_new(struct site *site)
{
    return site_text(site, "sleep 600.%08d%zu", getpid(), json_array_size(site->kept));
}

bool sleeper_runs(const char *sleeper)
{
    glob_t found;
    assert_int_equal(glob("/proc/[0-9]*/cmdline", GLOB_NOSORT, NULL, &found), 0);
    bool runs = false;
    for (size_t i = 0; !runs && i < found.gl_pathc; i++) {
        char words[64] = "";
        const int fd = open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            continue;
        if (read(fd, words, sizeof words - 1) > 0 && text_equal(words, "sleep")) {
            words[strlen("sleep")] = ' ';
            runs = text_equal(words, sleeper);
        }
        close(fd);
    }
    globfree(&found);
    return runs;
}

const char *fifo_new(struct site *site, const char *name)
{
    const char *path = site_path(site, name);
    assert_int_equal(mkfifo(path, 0600), 0);
    return path;
}
