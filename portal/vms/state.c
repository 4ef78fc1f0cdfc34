#include "portal/vms/state.h"

#include "base/clock.h"

#include <string.h>

/* How long a machine that has started may take to bring its agent into contact. */
#define BOOT_TIME (3 * MINUTE)

static bool is(const char *text, const char *value)
{
    return strcmp(text, value) == 0;
}

static bool has_effect(const struct vm_wanted *wanted, enum vm_order order, bool by_security)
{
    switch (order) {
    case VM_START:
        return !wanted->is_running;
    case VM_STOP_BY_STAFF: /* also takes over a stop that the owner or helpdesk could have lifted */
        return !wanted->stopped_by_staff || (by_security && !wanted->stopped_by_security);
    case VM_REVOKE:
        return !wanted->is_revoked;
    default:
        return wanted->is_running;
    }
}

bool vm_apply_order(struct vm_wanted *wanted, enum vm_order order, bool by_security)
{
    if (!has_effect(wanted, order, by_security))
        return false;
    wanted->is_revoked |= order == VM_REVOKE;
    wanted->is_running = order == VM_START;
    wanted->stopped_by_staff = order == VM_STOP_BY_STAFF || order == VM_REVOKE;
    wanted->stopped_by_security = wanted->stopped_by_staff && by_security;
    return true;
}

const char *vm_stop_name(enum vm_order order)
{
    static const char *const names[] = {
        [VM_START] = "",
        [VM_STOP_BY_STAFF] = "staff",
        [VM_STOP_BY_OWNER] = "owner",
        [VM_STOP_WHEN_IDLE] = "idle",
        [VM_REVOKE] = "staff",
    };
    return names[order];
}

const char *vm_who_can_start(const char *state, const char *stop, bool stopped_by_security)
{
    if (!*stop || is(state, "revoked"))
        return "";
    return stopped_by_security ? "security" : is(stop, "staff") ? "helpdesk" : "owner";
}

int64_t vm_lease_on_record(int64_t recorded, int64_t granted, bool is_confirmed)
{
    if (is_confirmed || granted == 0)
        return granted;
    return recorded == 0 || recorded > granted ? recorded : granted;
}

static bool reported_wanted_state(const struct vm_facts *vm)
{
    return vm->report_is_current && is(vm->actual, vm->wanted);
}

static bool agent_has_obeyed(const struct vm_facts *vm)
{
    return vm->in_contact && reported_wanted_state(vm);
}

static bool machine_has_failed(const struct vm_facts *vm)
{
    return *vm->machine_error && !vm->machine_reached && is(vm->machine_aim, vm->wanted);
}

bool vm_fails_at_google(const struct vm_facts *vm)
{
    return machine_has_failed(vm) && !agent_has_obeyed(vm);
}

/* A confirmed stop stays true while it is still wanted, even if the agent goes silent. A report of
 * an earlier stop confirms nothing, because the sandbox may have been started in between. */
const char *vm_actual(const struct vm_facts *vm)
{
    if (vm_fails_at_google(vm))
        return "failed";
    const bool both_stopped = is(vm->wanted, "stopped") && is(vm->actual, "stopped");
    return (both_stopped ? vm->report_is_current : vm->in_contact) ? vm->actual : "unknown";
}

/* While a start or stop is pending, report Compute Engine's status instead of the agent's. NULL if
 * the machine explains nothing. */
static const char *machine_difference(const struct vm_facts *vm)
{
    const bool wants_running = is(vm->wanted, "running");
    const bool failed = machine_has_failed(vm);
    if (failed && !(wants_running && agent_has_obeyed(vm)))
        return vm->machine_error;
    const bool pending =
        *vm->machine_aim && (!is(vm->machine_aim, vm->wanted) || !vm->machine_reached);
    const bool booting = is(vm->machine_aim, "running") && vm->machine_reached > vm->last_seen &&
                         vm->machine_reached > vm->now - BOOT_TIME && !agent_has_obeyed(vm);
    if ((pending && !failed) || booting)
        return wants_running ? "its machine is starting" : "its machine is stopping";
    if (is(vm->machine_aim, "stopped") && is(vm->machine_status, "RUNNING"))
        return "its machine was started outside the portal";
    return NULL;
}

const char *vm_difference(const struct vm_facts *vm)
{
    if (is(vm->state, "pending"))
        return "its agent has not joined";
    if (is(vm->state, "revoked"))
        return "";
    const char *of_machine = machine_difference(vm);
    if (of_machine)
        return of_machine;
    if (!vm->in_contact && is(vm_actual(vm), "unknown"))
        return "its agent is not in contact";
    if (reported_wanted_state(vm))
        return "";
    if (*vm->detail && vm->report_is_current)
        return vm->detail;
    return is(vm->wanted, "running") ? "it is starting" : "it is stopping";
}
