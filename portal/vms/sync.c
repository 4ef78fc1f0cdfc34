/* An agent's long poll: reports go up, and the whole of its state comes down. */
#include "api/model/sync.h"
#include "base/clock.h"
#include "base/text.h"
#include "portal/db/lease_fence.h"
#include "portal/db/reserve.h"
#include "portal/devices/receipts.h"
#include "portal/dispatch/call.h"
#include "portal/spend/budget_store.h"
#include "portal/vms/heartbeats.h"
#include "portal/vms/policy.h"
#include "portal/vms/reports.h"
#include "portal/vms/set_aside.h"
#include "portal/vms/witness_routes.h"

enum {
    MOST_FACT_BYTES = 32 * 1024
};

static const char *reported_disk_state(const json_t *body)
{
    for (const char *const *state = resource_field(&vms_resource, "disk_state")->choices; *state;
         state++)
        if (text_equal(*state, json_text(body, "disk_state")))
            return *state;
    return "unknown";
}

static struct sandbox_facts reported_facts(const json_t *body, int64_t version)
{
    const json_t *in_force = json_object_get(body, "in_force");
    const bool is_usable =
        json_is_object(in_force) && json_dumpb(in_force, NULL, 0, JSON_COMPACT) <= MOST_FACT_BYTES;
    return (struct sandbox_facts){
        version,
        is_usable ? in_force : NULL,
        {report_amount(body, "cpu_percent"), report_amount(body, "memory_bytes"),
         json_object_get(body, "disk_bytes") ? report_amount(body, "disk_bytes") : -1},
        reported_disk_state(body)};
}

/* Of two leases, where 0 never runs out. */
static int64_t longer_lease(int64_t one, int64_t other)
{
    return one && other ? GREATER(one, other) : 0;
}

static bool note_spooled(const struct call *call, struct error *err)
{
    return !json_object_get(call->body, "spooled") ||
           store_note_spooled(call->store, &call->holder, report_amount(call->body, "spooled"),
                              err);
}

/* A plain heartbeat is handled on a read thread. Any other sync needs the writer. */
static bool record_sync(struct call *call, struct error *err)
{
    const json_t *reports = json_object_get(call->body, "reports");
    const bool same_epoch = text_equal(json_text(call->body, "epoch"), store_epoch(call->store));
    const bool has_lease = json_is_integer(json_object_get(call->body, "lease_ms"));
    const int64_t granted = call->portal->settings.lease;
    const int64_t held = has_lease ? LESSER(report_amount(call->body, "lease_ms"), DAY) : granted;
    AUTO_FREE char *detail = text_fit(json_text(call->body, "detail"), REASON_MAX_BYTES);
    const struct vm_contact contact = {
        same_epoch && !json_flag(call->body, "applying") ? json_number(call->body, "version") : 0,
        longer_lease(held, granted), call_choice(call, "actual", &vms_resource, err), detail,
        .holds_lease = same_epoch && has_lease && held == granted};
    if (!contact.actual)
        return false;
    const struct sandbox_facts facts = reported_facts(call->body, contact.version);
    const char *egress = call->portal->settings.egress;
    /* On a full disk, a sync is recorded only if the VM has an order to confirm. Other VMs keep
     * their reports. */
    if (store_is_full(call->store)) {
        bool awaited = false;
        const bool read =
            store_awaits_confirmation(call->store, &call->holder, granted, &awaited, err);
        if (!read || !awaited)
            return read;
        store_use_reserve(call->store);
    }
    if (call->may_write)
        return reports_take(call, reports, err) && note_spooled(call, err) &&
               store_note_vm_contact(call->store, &call->holder, &contact, err) &&
               store_note_sandbox_facts(call->store, &call->holder, &facts, err) &&
               store_follow_default_egress(call->store, call->holder.id, egress, err);
    bool plain = false;
    if (json_array_size(reports) == 0 && !lease_fence_stands(call->store, call->holder.email) &&
        !store_is_plain_heartbeat(call->store, &call->holder, &contact, &facts, egress, &plain,
                                  err))
        return false;
    if (plain)
        heartbeats_add(
            call->portal->heartbeats,
            (struct heartbeat){call->holder.rowid, store_now(call->store), facts.gauges});
    call->needs_writer = !plain;
    return true;
}

static bool has_nothing_new(const struct call *call, const struct vm_outline *outline)
{
    const json_t *lease = json_object_get(call->body, "lease_ms");
    return text_equal(json_text(call->body, "epoch"), store_epoch(call->store)) &&
           json_number(call->body, "version") == outline->version && json_is_integer(lease) &&
           json_integer_value(lease) == call->portal->settings.lease &&
           json_array_size(json_object_get(call->body, "reports")) == 0;
}

static bool reply_with_state(struct call *call, struct error *err)
{
    const struct portal *portal = call->portal;
    json_release(&call->reply);
    json_t *state = call->reply = store_vm_state(call->store, &call->holder, err);
    AUTO_FREE char *budget = NULL;
    if (!state || !store_budget_block(call->store, call->holder.email, &budget, err))
        return false;
    json_set_text(state, "run", portal->run);
    json_object_set_new(state, "lease_ms", json_integer(portal->settings.lease));
    json_object_set_new(state, "policy",
                        policy_for_vm(&portal->settings, json_object_get(state, "policy"), budget));
    json_object_set_new(state, "user_authorities",
                        ssh_authority_bundle(&portal_keys(portal)->ssh_users));
    return (!json_flag(json_object_get(state, "policy"), "ephemeral") ||
            store_add_set_aside(call->store, &call->holder, state, err)) &&
           witness_add_to_reply(call, err);
}

/* Most of a large fleet is idle, and to spell out each state every few seconds would take a core.
 * Settings change only with a restart, which is why the agent must name this run. */
static bool may_be_brief(const struct call *call, const struct vm_outline *outline)
{
    return has_nothing_new(call, outline) &&
           text_equal(json_text(call->body, "knows_run"), call->portal->run);
}

static bool reply_briefly(struct call *call, const struct vm_outline *outline)
{
    json_release(&call->reply);
    call->reply = json_pack("{sssIsIsb}", "epoch", store_epoch(call->store), "version",
                            (json_int_t)outline->version, "lease_ms",
                            (json_int_t)call->portal->settings.lease, "unchanged", true);
    return true;
}

/* The agent's report counts only if it knows of the latest start. */
static bool stop_if_idle(struct call *call, const struct vm_outline *outline, bool *stopped,
                         struct error *err)
{
    const int64_t limit = outline->idle_seconds < 0 ? call->portal->settings.idle_stop
                                                    : outline->idle_seconds * SECOND;
    if (limit == 0 || json_number(call->body, "idle_ms") < limit || store_is_full(call->store))
        return true;
    call->needs_writer = !call->may_write;
    AUTO_FREE char *reason = xasprintf("idle for %s", clock_span_words(limit).text);
    const struct change stop = {&(struct actor){.name = "portal"}, call->holder.id,
                                .reason = reason};
    return call->needs_writer || store_stop_idle_vm(call->store, &stop, stopped, err);
}

static bool agent_sync(struct call *call, struct error *err)
{
    const struct settings *settings = &call->portal->settings;
    struct vm_outline outline;
    if (!call->has_waited && !witness_take(call, err))
        return false;
    if (!call->has_waited && !call->needs_writer && !record_sync(call, err))
        return false;
    if (call->needs_writer)
        return true;
    if (!store_vm_outline(call->store, &call->holder, &outline, err))
        return false;
    if (call->has_waited)
        return may_be_brief(call, &outline) ? reply_briefly(call, &outline)
                                            : reply_with_state(call, err);
    const bool is_current = has_nothing_new(call, &outline);
    bool stopped = false;
    if (is_current && !stop_if_idle(call, &outline, &stopped, err))
        return false;
    if (!is_current || stopped)
        return reply_with_state(call, err);
    call->wait = LESSER(sync_longest_hold(settings->lease), settings->request_timeout / 2);
    /* The lease stays valid although the reply is held, because it runs from when the request was
     * sent. */
    return !may_be_brief(call, &outline) || reply_briefly(call, &outline);
}

const struct route sync_routes[] = {
    {POST, "/v1/agent/sync", MOSTLY_READS, agent_sync, .audience = FOR_VM,
     .if_unknown = witness_take_from_unknown_vm},
    {0},
};
