/* The nftables rules that leave a vm's account no way out but the proxy. They are the same at every
 * egress level, and stay in place while the sandbox or the agent is stopped.
 *
 * They stand in two tables, and no other is touched. One is ordinary. The other has the `owner`
 * flag, so that `nft flush ruleset` leaves it alone. The kernel keeps such a table as long as the
 * process that made it lives, so an `nft` process, the holder, stays running for it. */
#pragma once

#include "agent/kinds/kind.h"
#include "agent/portal/lease.h"
#include "agent/process/subprocess.h"
#include "agent/settings.h"

/* The caller sets the first six. */
struct firewall {
    struct loop *loop;
    const struct agent_settings *settings;
    const char *vm;
    bool ephemeral; /* the holder then ends with this process */
    void (*changed)(void *context);
    void *context;

    uid_t account; /* 0 until it is wanted */
    uint16_t proxy_port;
    bool raised;  /* with that account and port, though it may have been flushed since */
    bool exposed; /* the table that outlasts a flush could not be made */
    bool asked_holder;
    struct error failure;
    struct lease lease;
    bool has_new_lease;
    struct subprocess nft;
    struct timer watch;
    bool holder_is_open;
    int holder; /* the pipe from which it reads commands */
};

/* Raises it for that account and port, unless it stands so, and from then on puts it back whenever
 * it is missing. It is done when the kernel says that it stands. */
enum progress firewall_keep(struct firewall *firewall, uid_t account, uint16_t proxy_port,
                            struct error *err);

/* Where agent.conf lends the attached account, opens the metadata server until the lease ends. The
 * kernel closes it then. */
void firewall_set_lease(struct firewall *firewall, const struct lease *lease);

/* Starts to remove both tables and the holder, if there are any. */
void firewall_lower(struct firewall *firewall);

/* Turns the loop until the kernel has carried out firewall_keep or firewall_lower. */
bool firewall_wait(struct firewall *firewall, struct error *err);

/* Leaves the rules as they are. */
void firewall_close(struct firewall *firewall);

/* What `sandbox-agent firewall` says for a sandbox that has none. */
bool firewall_print_absence(bool remove);
