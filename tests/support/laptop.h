/* An enrolled laptop that reaches a VM with sandbox-connect and OpenSSH's own programs. Hold every
 * process in an AUTO_PROCESS variable. */
#pragma once

#include "tests/support/vm.h"

#define START(...) process_start((struct launch){.argv = WORDS(__VA_ARGS__)})

/* What ssh exits with when it has no connection, or loses it. */
enum {
    SSH_FAILED = 255
};

struct laptop {
    struct vm *vm;
    struct caller *device;
    const char *folder; /* sandbox-connect's */
    const char *config; /* for -F, from `sandbox-connect ssh-config` */
};

struct laptop laptop_new(struct vm *vm, const char *owner, const char *name);

/* `ssh VM COMMAND` */
struct process laptop_start(const struct laptop *laptop, const char *command);

/* The same, but it must succeed. The site owns the output. */
const char *laptop_output(const struct laptop *laptop, const char *command);

/* Starts the command, and waits until it is running. */
struct process laptop_open(const struct laptop *laptop, const char *command);

/* Waits for the end, checks the exit code and some of what it wrote, and frees it. */
void expect_exit(struct process process, int exit_code, const char *words);

/* The path of a new key. laptop_certify puts a certificate for the laptop's VM beside it. */
const char *laptop_new_key(struct site *site);
void laptop_certify(const struct laptop *laptop, const char *key);

/* Plain ssh with that key, which asks the portal nothing. A NULL user is the VM's account. */
struct process ssh_with_key(struct vm *vm, const char *key, const char *user, const char *command);

/* Waits until the VM has confirmed the laptop's latest cut, and returns that line of the receipt.
 */
const json_t *laptop_await_receipt(const struct laptop *laptop);

/* A command that runs for ten minutes, and that no other process on this machine has. */
const char *sleeper_new(struct site *site);
bool sleeper_runs(const char *sleeper);

/* A named pipe in the site's folder, to keep a program's input open. */
const char *fifo_new(struct site *site, const char *name);
