#include "agent/facts.h"

#include "base/clock.h"

#include <unistd.h>

static json_t *walls_of(const struct sandbox *sandbox)
{
    const bool container = agent_is_container(sandbox->settings);
    const json_t *limits = sandbox->limits.in_force;
    const struct {
        const char *name;
        bool stands;
    } walls[] = {
        {"account", geteuid() == 0},
        {"files", container},
        {"processes", container},
        {"network", container || sandbox->fenced},
        {"memory", json_number(limits, "memory_mb")},
        {"disk", json_number(limits, "disk_mb")},
        {"cpu", json_number(limits, "cpus")},
        {"process_count", json_number(limits, "processes")},
    };
    json_t *names = json_array();
    for (size_t i = 0; i < COUNT(walls); i++)
        if (walls[i].stands)
            json_array_append_new(names, json_string(walls[i].name));
    return names;
}

/* Where this host does less than the walls promise. NULL if it does not. */
static json_t *gaps_of(const struct sandbox *sandbox)
{
    AUTO_STRLIST struct strlist gaps = {0};
    if (sandbox->firewall.exposed)
        strlist_add(&gaps, "this host cannot protect the firewall from a flush of nftables, which "
                           "would open it for up to 2 seconds");
    if (geteuid() == 0 && !agent_is_container(sandbox->settings) && !sandbox->strays.uid)
        strlist_add(&gaps, "the machine's services share this account, so a cut or a stop ends "
                           "only its sessions: give the sandbox an account of its own");
    return gaps.count ? json_from_texts(&gaps) : NULL;
}

json_t *facts_in_force(const struct sandbox *sandbox, const struct orders *orders)
{
    const json_t *life = sandbox->life.record;
    return json_pack("{soso*sO*sO*sssbsO*sssOss}", "walls", walls_of(sandbox), "wall_gaps",
                     gaps_of(sandbox), "limits", sandbox->limits.in_force, "limits_wanted",
                     sandbox->limits.wanted, "egress", json_text(sandbox->outlet.rules, "level"),
                     "model_blocked", json_flag(sandbox->outlet.rules, "model_blocked"), "folders",
                     json_object_get(life, "connected"), "location",
                     json_text(orders->claude, "location"), "notes", sandbox->notes, "started",
                     json_text(life, "started"));
}

void facts_add_gauges(const struct gate *gate, json_t *request)
{
    const struct sandbox *sandbox = gate->sandbox;
    const struct gauges *gauges = &sandbox->meter.gauges;
    if (!gate->admitting)
        return;
    json_object_set_new(request, "cpu_percent", json_integer(gauges->cpu_percent));
    json_object_set_new(request, "memory_bytes", json_integer(gauges->memory_bytes));
    if (gauges->disk_bytes >= 0)
        json_object_set_new(request, "disk_bytes", json_integer(gauges->disk_bytes));
    const int64_t working = GREATER(sandbox->meter.last_busy, sandbox->outlet.last_traffic);
    const int64_t visited = gate_last_used(gate);
    json_object_set_new(request, "idle_ms",
                        json_integer(clock_steady() - GREATER(working, visited)));
}
