/* Running the system's ssh with a new key and certificate for each connection. */
#pragma once

#include "api/auth/identity.h"
#include "base/strlist.h"

/* Becomes ssh, so it returns only on failure. `vm` may be NULL, and `command` empty. */
bool ssh_exec(const char *folder, const struct identity *identity, const char *vm,
              const struct strlist *command, bool terminal, struct error *err);

/* Text for ~/.ssh/config, with a Host for each of the owner's VMs. The caller frees it. */
char *ssh_config(const char *folder, const struct identity *identity, struct error *err);

/* That text's ProxyCommand: offers a new key to the ssh that ran it, connects to the VM, and hands
 * the socket to ssh over standard output. */
bool ssh_proxy(const char *folder, const struct identity *identity, const char *vm,
               struct error *err);
