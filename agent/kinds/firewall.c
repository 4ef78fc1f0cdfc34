#include "agent/kinds/firewall.h"

#include "agent/inside.h"
#include "agent/process/fd.h"
#include "base/buf.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/netlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define WATCH_INTERVAL (2 * SECOND)
#define HOLDER_TIMEOUT (5 * SECOND)
#define HOLDER_PIPE "firewall.pipe"

#define TABLE "sandbox_agent_%s"
#define HELD_TABLE TABLE "_held"

#define OPENED "0x53420001"
#define REFUSED "0x53420002"
#define LEASED "0x53420003"

/* On loopback, the account may reach the egress proxy and its own servers. A server's owner shows
 * only in its reply, so the account's connections are marked, and refused if another user replies.
 * The rules are one line, because the holder takes each line as a transaction. */
#define CHAINS                                                                                     \
    "chain account {"                                                                              \
    " ip daddr 127.0.0.1 tcp dport %u accept;"                                                     \
    " %s"                                                                                          \
    " oif lo ct mark " REFUSED " reject with tcp reset;"                                           \
    " oif lo tcp flags & (syn | ack) == syn ct mark set " OPENED ";"                               \
    " oif lo meta l4proto tcp accept;"                                                             \
    " meta l4proto tcp reject with tcp reset;"                                                     \
    " reject with icmpx admin-prohibited; }; "                                                     \
    "chain output {"                                                                               \
    " type filter hook output priority filter;"                                                    \
    " meta skuid %u goto account;"                                                                 \
    " ip daddr 127.0.0.1 tcp dport %u tcp flags & (syn | ack) == syn reject with tcp reset;"       \
    " oif lo ct mark { " OPENED ", " REFUSED " } tcp flags & (syn | ack) == syn | ack"             \
    " ct mark set " REFUSED " drop; }; "

/* Only the ordinary table marks packets as leased, so flushing it closes the metadata server. */
#define METADATA_RULE "ip daddr " METADATA_ADDRESS " tcp dport 80 meta mark " LEASED " accept;"
#define LEASE_CHAIN                                                                                \
    "set leased { type ipv4_addr; flags timeout; }; "                                              \
    "chain lease { type filter hook output priority filter - 1; }; "

/* Adding the table first makes the deletion succeed even if there was none. */
#define REMOVAL "add table inet %s { %s}; delete table inet %s; "

static char *name_table(const struct firewall *firewall, bool held)
{
    return held ? xasprintf(HELD_TABLE, firewall->vm) : xasprintf(TABLE, firewall->vm);
}

/* Asks the kernel whether the table has any rule. */
static bool table_has_rules(const struct firewall *firewall, bool held)
{
    struct {
        struct nlmsghdr header;
        struct nfgenmsg family;
        struct nlattr table;
        char name[NFT_TABLE_MAXNAMELEN];
    } question = {
        {sizeof question, NFNL_SUBSYS_NFTABLES << 8 | NFT_MSG_GETRULE,
         .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
        {.nfgen_family = NFPROTO_INET},
        .table = {sizeof question.table + sizeof question.name, NFTA_RULE_TABLE},
    };
    AUTO_FREE char *name = name_table(firewall, held);
    snprintf(question.name, sizeof question.name, "%s", name);
    struct nlmsghdr first = {0};
    AUTO_FD int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_NETFILTER);
    return fd >= 0 && send(fd, &question, sizeof question, 0) > 0 &&
           recv(fd, &first, sizeof first, MSG_DONTWAIT) > 0 &&
           NFNL_MSG_TYPE(first.nlmsg_type) == NFT_MSG_NEWRULE;
}

/* The script replaces any earlier table of that name atomically. */
static char *make_table(const struct firewall *firewall, bool held)
{
    AUTO_FREE char *name = name_table(firewall, held);
    const char *flags = held ? "flags owner; " : "";
    const bool to_metadata = agent_allows_attached_account(firewall->settings);
    const unsigned proxy_socket = firewall->proxy_port;
    return xasprintf(REMOVAL "add table inet %s { %s" CHAINS "%s}\n", name, flags, name, name,
                     flags, proxy_socket, to_metadata ? METADATA_RULE : "", firewall->account,
                     proxy_socket, to_metadata && !held ? LEASE_CHAIN : "");
}

/* The lease ends by two checks. The set element's timeout works even if the clock is set back. The
 * time-of-day match works even across a suspend, or if nft is slow to start. */
static char *make_lease_rule(const struct firewall *firewall)
{
    AUTO_FREE char *name = name_table(firewall, false);
    const struct lease *lease = &firewall->lease;
    const int64_t left = lease->from + lease->length - lease_clock();
    struct buf script = {0};
    buf_printf(&script, "flush chain inet %s lease; flush set inet %s leased; ", name, name);
    if (!lease->granted || (lease->length && left <= 0))
        return buf_take(&script);
    buf_printf(&script, "add element inet %s leased { " METADATA_ADDRESS, name);
    if (lease->length)
        buf_printf(&script, " timeout %" PRId64 "s%" PRId64 "ms", left / SECOND, left % SECOND);
    buf_printf(&script, " }; add rule inet %s lease meta skuid %u ip daddr @leased", name,
               firewall->account);
    if (lease->length)
        buf_printf(&script, " meta time < %" PRId64, (clock_now() + left) / SECOND);
    buf_add(&script, " meta mark set " LEASED);
    return buf_take(&script);
}

/* env searches the PATH, which could block the loop. With no home, nft keeps no history file. */
static void add_nft(struct strlist *argv, const char *argument)
{
    const char *path = getenv("PATH");
    AUTO_FREE char *search = xasprintf("PATH=%s:/usr/sbin", path && *path ? path : "/usr/bin");
    ADD_WORDS(argv, "/usr/bin/env", search, "HOME=/dev/null", "nft", argument);
}

static void run_nft(struct firewall *firewall, const char *script,
                    void (*done)(void *context, const struct error *failure))
{
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_ERROR struct error err = {0};
    add_nft(&argv, script);
    subprocess_cancel(&firewall->nft);
    firewall->nft = (struct subprocess){firewall->loop, done, .context = firewall};
    if (!subprocess_start(&firewall->nft, "nft", &argv, -1, NULL, &err))
        done(firewall, &err);
}

static void close_holder(struct firewall *firewall)
{
    if (firewall->holder_is_open)
        fd_close(&firewall->holder);
    firewall->holder_is_open = false;
}

/* False if no holder is reading the pipe. The holder may have been started by an earlier agent, or
 * at boot. */
static bool tell_holder(struct firewall *firewall, const char *commands)
{
    AUTO_FREE char *path = path_join(firewall->settings->folder, HOLDER_PIPE);
    const int pipe = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (pipe < 0)
        return false;
    close_holder(firewall);
    firewall->holder = pipe;
    firewall->holder_is_open = true;
    if (write(pipe, commands, strlen(commands)) < 0)
        log_line("error: the process that holds the firewall takes no commands");
    return true;
}

/* Unless the agent is ephemeral, the holder opens its pipe for writing too. It then never reads an
 * end of file, and outlives the agent. */
static void raise_held_table(struct firewall *firewall)
{
    AUTO_FREE char *table = make_table(firewall, true);
    firewall->asked_holder = true;
    if (tell_holder(firewall, table))
        return;
    AUTO_FREE char *path = path_join(firewall->settings->folder, HOLDER_PIPE);
    mkfifo(path, FILE_PRIVATE);
    AUTO_FD int input =
        open(path, (firewall->ephemeral ? O_RDONLY : O_RDWR) | O_NONBLOCK | O_CLOEXEC);
    AUTO_FD int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (input < 0 || nothing < 0 || fcntl(input, F_SETFL, 0) != 0 || !tell_holder(firewall, table))
        return;
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_ERROR struct error err = {0};
    add_nft(&argv, "--interactive");
    const pid_t pid = child_start(
        &(struct child){&argv, input, nothing, nothing, .extra = -1, .enter = -1}, &err);
    if (pid < 0)
        log_error(&err);
    else
        child_reap_later(firewall->loop, pid);
}

static void pass_on_lease(struct firewall *firewall);

static void on_lease_passed(void *context, const struct error *failure)
{
    if (failure)
        log_error(failure);
    pass_on_lease(context);
}

static void pass_on_lease(struct firewall *firewall)
{
    if (!firewall->has_new_lease || !firewall->raised || firewall->nft.pid ||
        !agent_allows_attached_account(firewall->settings))
        return;
    firewall->has_new_lease = false;
    AUTO_FREE char *script = make_lease_rule(firewall);
    run_nft(firewall, script, on_lease_passed);
}

void firewall_set_lease(struct firewall *firewall, const struct lease *lease)
{
    firewall->lease = *lease;
    firewall->has_new_lease = true;
    pass_on_lease(firewall);
}

static void on_raised(void *context, const struct error *failure)
{
    struct firewall *firewall = context;
    struct error *err = &firewall->failure;
    error_clear(err);
    if (failure) {
        error_copy(err, failure);
        error_set_next(err, "A vm needs nftables (Debian's package of that name) to keep to its "
                            "egress level. To do without, set firewall = off in agent.conf.");
    } else {
        firewall->raised = true;
        firewall->has_new_lease = firewall->lease.granted;
        raise_held_table(firewall);
        pass_on_lease(firewall);
    }
    timer_start(firewall->loop, &firewall->watch, WATCH_INTERVAL);
    firewall->changed(firewall->context);
}

static void raise_tables(struct firewall *firewall)
{
    AUTO_FREE char *script = make_table(firewall, false);
    timer_stop(&firewall->watch);
    run_nft(firewall, script, on_raised);
}

/* Runs on its own timer, so that it also works while the portal is unreachable. */
static void on_watch(void *context)
{
    struct firewall *firewall = context;
    if (!firewall->raised || !table_has_rules(firewall, false)) {
        raise_tables(firewall);
        return;
    }
    timer_start(firewall->loop, &firewall->watch, WATCH_INTERVAL);
    const bool held = table_has_rules(firewall, true);
    const bool exposed = !held && firewall->asked_holder;
    firewall->asked_holder = false;
    if (!held)
        raise_held_table(firewall);
    if (exposed == firewall->exposed)
        return;
    firewall->exposed = exposed;
    firewall->changed(firewall->context);
}

enum progress firewall_keep(struct firewall *firewall, uid_t account, uint16_t proxy_port,
                            struct error *err)
{
    if (account != firewall->account || proxy_port != firewall->proxy_port) {
        firewall->account = account;
        firewall->proxy_port = proxy_port;
        firewall->raised = false;
        timer_stop(&firewall->watch);
        firewall->watch = (struct timer){.fire = on_watch, .context = firewall};
        raise_tables(firewall);
    }
    if (firewall->raised && (table_has_rules(firewall, true) || table_has_rules(firewall, false)))
        return PROGRESS_DONE;
    if (firewall->failure.code != ERROR_NONE) {
        error_copy(err, &firewall->failure);
        return PROGRESS_FAILED;
    }
    if (timer_running(&firewall->watch))
        raise_tables(firewall);
    return PROGRESS_WAITING;
}

static void on_lowered(void *context, const struct error *failure)
{
    struct firewall *firewall = context;
    if (failure)
        error_copy(&firewall->failure, failure);
}

void firewall_lower(struct firewall *firewall)
{
    /* A flushed table has no rules, but must still be deleted. */
    const bool was_raised = tell_holder(firewall, "quit\n") || firewall->raised;
    firewall_close(firewall);
    if (!was_raised && !table_has_rules(firewall, false))
        return;
    AUTO_FREE char *name = name_table(firewall, false);
    AUTO_FREE char *script = xasprintf(REMOVAL, name, "", name);
    run_nft(firewall, script, on_lowered);
}

bool firewall_wait(struct firewall *firewall, struct error *err)
{
    while (firewall->nft.pid)
        loop_turn(firewall->loop);

    /* The holder sends no reply, so poll for its table. */
    const int64_t deadline = clock_steady() + HOLDER_TIMEOUT;
    struct timer pause = {0};
    while (firewall->failure.code == ERROR_NONE &&
           table_has_rules(firewall, true) != firewall->raised && clock_steady() < deadline) {
        timer_start(firewall->loop, &pause, SECOND / 100);
        loop_turn(firewall->loop);
    }
    timer_stop(&pause);
    if (firewall->failure.code != ERROR_NONE) {
        error_copy(err, &firewall->failure);
        return false;
    }
    firewall->exposed = !table_has_rules(firewall, true);
    if (firewall->raised || firewall->exposed)
        return true;
    error_set(err, ERROR_FAILED, "the table " HELD_TABLE " is still there", firewall->vm);
    return advise(err, "End the 'nft --interactive' process that holds it.");
}

void firewall_close(struct firewall *firewall)
{
    subprocess_cancel(&firewall->nft);
    timer_stop(&firewall->watch);
    close_holder(firewall);
    error_clear(&firewall->failure);
    firewall->account = 0;
    firewall->raised = false;
}

bool firewall_print_absence(bool remove)
{
    return puts(remove ? "This sandbox has no firewall."
                       : "This sandbox has no firewall. Only a vm has one, as root and with "
                         "firewall = on.") >= 0;
}
