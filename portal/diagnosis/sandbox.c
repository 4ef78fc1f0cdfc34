/* The links between a working laptop and its sandbox. */
#include "base/text.h"
#include "portal/diagnosis/links.h"

/* From an SSH certificate to its agent's report of the login. */
#define LOGIN_TIME (5 * SECOND)

/* After this long an agent is out of contact, as in the list of VMs. */
#define AGENT_SILENCE (25 * SECOND)

static bool vm_is(const struct facts *facts, const char *field, const char *value)
{
    return text_equal(json_text(facts->vm, field), value);
}

struct finding check_vm(const struct facts *facts)
{
    const char *name = json_text(facts->vm, "name");
    if (!facts->vm)
        return link_broken(CAUSE_NO_VM, "they have no VM");
    if (vm_is(facts, "status", "pending"))
        return link_broken(CAUSE_VM_NOT_JOINED, "%s was added %s, and its agent has not joined",
                           name, AGO(facts, json_time(facts->vm, "added")));
    if (vm_is(facts, "stop", "staff"))
        return link_broken(CAUSE_VM_STOPPED, "%s was stopped by %s, and %s can start it", name,
                           json_text(facts->vm, "stopped_by"),
                           vm_is(facts, "who_can_start", "security") ? "only security or an admin"
                                                                     : "helpdesk");
    if (vm_is(facts, "disk_state", "host_full"))
        return link_broken(CAUSE_VM_DISK_FULL, "the disk of %s's host is full", name);
    if (vm_is(facts, "disk_state", "over_limit"))
        return link_broken(CAUSE_VM_OVER_DISK_LIMIT, "%s is over its disk limit", name);
    if (vm_is(facts, "wanted", "stopped"))
        return link_holds("%s is stopped, and ssh starts it", name);
    if (vm_is(facts, "actual", "failed"))
        return link_broken(CAUSE_VM_FAILED, "%s failed to start: %s", name,
                           json_text(facts->vm, "detail"));
    return link_holds("%s is %s", name,
                      vm_is(facts, "actual", "running") ? "running" : "meant to be running");
}

struct finding check_agent(const struct facts *facts)
{
    const int64_t heard = json_time(facts->vm, "last_seen");
    /* A sandbox that has stopped stays "stopped" however long its agent is silent. */
    const bool silent_while_stopped =
        vm_is(facts, "actual", "stopped") && facts->now - heard > AGENT_SILENCE;
    if (silent_while_stopped && *json_text(facts->vm, "machine"))
        return link_doubtful("not known while its machine is switched off");
    if (!silent_while_stopped && !vm_is(facts, "actual", "unknown"))
        return link_holds("in contact");
    return link_broken(CAUSE_AGENT_SILENT, "the agent of %s %s%s", json_text(facts->vm, "name"),
                       heard ? "was last heard " : "has joined, but never run",
                       heard ? AGO(facts, heard) : "");
}

struct finding check_ssh(const struct facts *facts)
{
    const struct try *try = &facts->tries[TRY_SSH];
    if (!try->time)
        return link_doubtful("this laptop has not tried yet");
    if (*try->fault)
        return link_broken(CAUSE_SSH_REFUSED, "it was turned down %s: %s", AGO(facts, try->time),
                           try->fault);
    if (facts->session && json_time(facts->session, "ended"))
        return link_holds("it got in %s, and that session ended %s (%s)", AGO(facts, try->time),
                          AGO(facts, json_time(facts->session, "ended")),
                          json_text(facts->session, "end_reason"));
    if (facts->session)
        return link_holds("it got in %s, and is connected now", AGO(facts, try->time));
    if (facts->now - try->time < LOGIN_TIME)
        return link_doubtful("it is connecting right now");
    return link_broken(
        CAUSE_VM_NOT_REACHED, "it was given an SSH certificate %s, and never logged in to %s at %s",
        AGO(facts, try->time), json_text(facts->vm, "name"), json_text(facts->vm, "address"));
}

struct finding check_budget(const struct facts *facts)
{
    return link_broken(CAUSE_BUDGET_SPENT, "model calls are blocked: %s is spent", facts->budget);
}
