/* The nftables rules that make the egress proxy the only way out for a vm's account. They are the
 * same at every egress level, and stay in place while the sandbox or the agent is stopped.
 *
 * The rules are in two tables, and no other table is touched. One is ordinary. The other has the
 * `owner` flag, so that `nft flush ruleset` leaves it alone. The kernel keeps such a table only
 * while the process that made it lives, so an `nft` process, the holder, stays running. */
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

/* Installs the rules for that account and port if need be, and from then on reinstalls them
 * whenever they are missing. The result is PROGRESS_DONE once the kernel confirms them. */
enum progress firewall_keep(struct firewall *firewall, uid_t account, uint16_t proxy_port,
                            struct error *err);

/* If attached_account is on, opens the metadata server. The kernel closes it when the lease
 * ends. */
void firewall_set_lease(struct firewall *firewall, const struct lease *lease);

/* Starts to remove both tables and the holder, if there are any. */
void firewall_lower(struct firewall *firewall);

/* Runs the loop until the kernel has carried out firewall_keep or firewall_lower. */
bool firewall_wait(struct firewall *firewall, struct error *err);

/* Leaves the rules as they are. */
void firewall_close(struct firewall *firewall);

/* What `sandbox-agent firewall` says for a sandbox that has none. */
bool firewall_print_absence(bool remove);
