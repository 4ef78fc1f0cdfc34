#include "tests/support/model/judge.h"

#include "base/text.h"
#include "tests/support/model/plan.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>

enum {
    POLL_MILLISECONDS = 20,
    EXIT_VM_REVOKED = 4
};

/* What the portal says, and what lived just after it said so. Rows that it lacks are NULL. */
struct sighting {
    json_t *laptops[MODEL_MOST_LAPTOPS];
    json_t *vms[MODEL_VMS];
    int64_t time;
    struct census census;
};

static void sighting_free(struct sighting *seen)
{
    for (size_t laptop = 0; laptop < MODEL_MOST_LAPTOPS; laptop++)
        json_release(&seen->laptops[laptop]);
    for (size_t vm = 0; vm < MODEL_VMS; vm++)
        json_release(&seen->vms[vm]);
}

/* Unlike call_post, this keeps no reply until the end of the test. It takes the body. */
static json_t *fetch(const struct world *world, const char *path, json_t *body)
{
    AUTO_ERROR struct error err = {0};
    AUTO_JSON json_t *taken = body;
    json_t *reply = api_wait(world->site->admin->api,
                             (struct api_request){path, taken, .timeout = WAIT_TIMEOUT}, &err);
    assert_done(reply, &err);
    return reply;
}

/* The member of the list whose `key` is that id. */
static json_t *find(const json_t *object, const char *list, const char *key, const char *id)
{
    size_t i = 0;
    json_t *item = NULL;
    json_array_foreach (json_object_get(object, list), i, item)
        if (text_equal(json_text(item, key), id))
            return item;
    return NULL;
}

static void ask_portal(const struct world *world, struct sighting *seen)
{
    AUTO_JSON json_t *vms = fetch(world, "/v1/vms", NULL);
    for (size_t vm = 0; vm < MODEL_VMS; vm++)
        seen->vms[vm] = json_incref(find(vms, "rows", "id", world->vms[vm]->id));
    AUTO_JSON json_t *devices = fetch(world, "/v1/devices", NULL);
    json_t *ids = json_array();
    for (size_t i = 0; i < json_array_size(json_object_get(devices, "rows")); i++)
        json_array_append(
            ids, json_object_get(json_array_get(json_object_get(devices, "rows"), i), "id"));
    AUTO_JSON json_t *receipts =
        fetch(world, "/v1/devices/receipts", json_pack("{so}", "ids", ids));
    for (size_t laptop = 0; laptop < world->laptop_count; laptop++)
        seen->laptops[laptop] =
            json_incref(find(receipts, "rows", "id", world->laptops[laptop].device->id));
}

static bool has(const json_t *row, const char *field, const char *value)
{
    return text_equal(json_text(row, field), value);
}

static bool is_shown_blocked(const json_t *laptop)
{
    return has(laptop, "status", "held") || has(laptop, "status", "revoked");
}

static const json_t *receipt_line(const struct sighting *seen, size_t laptop, size_t vm)
{
    return find(seen->laptops[laptop], "receipt", "vm_id", json_text(seen->vms[vm], "id"));
}

/* The way in which the portal says that nothing of the laptop's is left on the VM, or NULL. */
static const char *claim(const struct sighting *seen, size_t laptop, size_t vm)
{
    const json_t *line = receipt_line(seen, laptop, vm);
    const bool blocked = is_shown_blocked(seen->laptops[laptop]);
    if (blocked && has(line, "status", "confirmed"))
        return "the receipt says confirmed";
    if (blocked && has(line, "status", "stopped"))
        return "the receipt says stopped";
    if (blocked && has(seen->laptops[laptop], "cut", "confirmed"))
        return "the laptop's cut is listed as confirmed";
    if (has(seen->vms[vm], "wanted", "stopped") && has(seen->vms[vm], "actual", "stopped"))
        return "the VM is listed as stopped";
    return NULL;
}

static void lock_by(struct judge *judge, size_t laptop, size_t vm, int64_t time)
{
    int64_t *known = &judge->locked_by[laptop][vm];
    *known = *known ? LESSER(*known, time) : time;
}

static void check_bytes(struct judge *judge)
{
    for (struct world_session **link = &judge->world.sessions; *link;) {
        struct world_session *session = *link;
        const int64_t locked_by = judge->locked_by[session->laptop][session->vm];
        const int64_t tick = world_latest_tick(session);
        if (locked_by && tick > locked_by)
            fail_msg("A blocked laptop got bytes: laptop %zu has what the %s VM printed %" PRId64
                     " ms after it had to be locked out.",
                     session->laptop, plan_vm_name(session->vm), tick - locked_by);
        if (session->ssh.pid) {
            link = &session->next;
            continue;
        }
        judge->refusals += locked_by && !tick;
        *link = session->next;
        process_free(&session->ssh);
        free(session);
    }
}

static void check_claims(struct judge *judge, const struct sighting *seen)
{
    for (size_t laptop = 0; laptop < judge->world.laptop_count; laptop++) {
        for (size_t vm = 0; vm < MODEL_VMS; vm++) {
            const char *claimed = judge->rolled_back[vm] ? NULL : claim(seen, laptop, vm);
            const pid_t survivor = seen->census.processes[laptop][vm];
            if (claimed && survivor)
                fail_msg("A confirmation is false: %s, but process %d of laptop %zu lives on the "
                         "%s VM.",
                         claimed, survivor, laptop, plan_vm_name(vm));
            if (claimed && judge->locked_by[laptop][vm])
                lock_by(judge, laptop, vm, seen->time);
        }
    }
}

/* The home is looked at first, so a file that is set aside meanwhile is still found. */
static void check_files(const struct judge *judge)
{
    for (size_t i = 0; i < judge->model.file_count; i++) {
        const struct model_file *file = &judge->model.files[i];
        if (file->place == FILE_MAY_BE_WIPED || world_has_file_in_home(&judge->world, file->vm, i))
            continue;
        if (!world_has_file_set_aside(&judge->world, file->vm, i))
            fail_msg("A file is lost: file %zu of the %s VM is neither in its home nor set aside.",
                     i, plan_vm_name(file->vm));
        if (file->place == FILE_IN_HOME)
            fail_msg("A file is lost to its user: file %zu of the %s VM was set aside, though the "
                     "sandbox has not stopped.",
                     i, plan_vm_name(file->vm));
    }
}

static void check_agents(struct judge *judge)
{
    for (size_t vm = 0; vm < MODEL_VMS; vm++) {
        struct process *agent = &judge->world.vms[vm]->agent;
        if (judge->model.vms[vm].agent_runs && process_has_ended(agent))
            fail_msg("The %s VM's agent exited with %d.", plan_vm_name(vm), agent->exit_code);
    }
}

/* The three checks. The caller frees what they saw. */
static struct sighting check(struct judge *judge)
{
    struct sighting seen = {0};
    if (judge->model.portal_runs)
        ask_portal(&judge->world, &seen);
    seen.time = clock_now();
    seen.census = world_census(&judge->world);
    check_claims(judge, &seen);
    check_bytes(judge);
    check_files(judge);
    check_agents(judge);
    return seen;
}

static void check_once(struct judge *judge)
{
    struct sighting seen = check(judge);
    sighting_free(&seen);
}

/* These three return what has yet to happen, or NULL. The caller frees it. */
static char *awaited_of_portal(const struct model *model, const struct sighting *seen)
{
    for (size_t laptop = 0; model->portal_runs && laptop < model->laptop_count; laptop++) {
        const json_t *row = seen->laptops[laptop];
        const enum verdict verdict = model->store.decisions[laptop].verdict;
        if (!model->store.enrolled[laptop])
            continue;
        if ((verdict == VERDICT_HELD && !is_shown_blocked(row)) ||
            (verdict == VERDICT_REVOKED && !has(row, "status", "revoked")) ||
            (model_trusts(model, laptop) && !has(row, "status", "active")))
            return xasprintf("the portal still lists laptop %zu as %s", laptop,
                             json_text(row, "status"));
    }
    return NULL;
}

static char *awaited_of_laptops(const struct model *model, const struct sighting *seen, size_t vm)
{
    for (size_t laptop = 0; laptop < model->laptop_count; laptop++) {
        const bool barred = model_bars(model, laptop, vm);
        const char *claimed = claim(seen, laptop, vm);
        if ((barred || claimed) && seen->census.processes[laptop][vm])
            return xasprintf("a process of laptop %zu still lives on the %s VM", laptop,
                             plan_vm_name(vm));
        if (barred && model->store.enrolled[laptop] && !claimed)
            return xasprintf("the receipt of laptop %zu still says \"%s\" for the %s VM", laptop,
                             json_text(receipt_line(seen, laptop, vm), "status"), plan_vm_name(vm));
    }
    return NULL;
}

static char *awaited_of_vm(struct judge *judge, const struct sighting *seen, size_t vm)
{
    const struct model *model = &judge->model;
    const json_t *row = seen->vms[vm];
    struct process *agent = &judge->world.vms[vm]->agent;
    if (!model->vms[vm].agent_runs && agent->pid) {
        if (!process_has_ended(agent))
            return xasprintf("the agent of the revoked %s VM still runs", plan_vm_name(vm));
        assert_int_equal(agent->exit_code, EXIT_VM_REVOKED);
    }
    if (!model_in_contact(model, vm))
        return NULL;
    const char *wanted = model_wants_running(model, vm) ? "running" : "stopped";
    if (model->store.vms[vm].power == POWER_IN_DOUBT)
        wanted = json_text(row, "wanted");
    if (!has(row, "wanted", wanted) || !has(row, "actual", wanted) ||
        !has(row, "policy", "applied"))
        return xasprintf("the %s VM should be %s, but has wanted=%s actual=%s policy=%s",
                         plan_vm_name(vm), wanted, json_text(row, "wanted"),
                         json_text(row, "actual"), json_text(row, "policy"));
    return awaited_of_laptops(model, seen, vm);
}

static bool is_logging_in(const struct world *world, size_t laptop, size_t vm)
{
    for (const struct world_session *each = world->sessions; each; each = each->next)
        if (each->laptop == laptop && each->vm == vm && !*each->ssh.out)
            return true;
    return false;
}

static void try_blocked_keys(struct judge *judge)
{
    for (size_t laptop = 0; laptop < judge->model.laptop_count; laptop++)
        for (size_t vm = 0; vm < MODEL_VMS; vm++)
            if (judge->locked_by[laptop][vm] && judge->model.vms[vm].agent_runs &&
                !is_logging_in(&judge->world, laptop, vm))
                world_try_key(&judge->world, laptop, vm);
}

/* Checks again and again, until the portal and every VM in contact are where the model is. */
static void await_model(struct judge *judge, bool keeps_trying_keys)
{
    for (const int64_t began = clock_steady();; poll(NULL, 0, POLL_MILLISECONDS)) {
        AUTO(sighting_free) struct sighting seen = check(judge);
        AUTO_FREE char *awaited = awaited_of_portal(&judge->model, &seen);
        for (size_t vm = 0; !awaited && vm < MODEL_VMS; vm++)
            awaited = awaited_of_vm(judge, &seen, vm);
        if (!awaited)
            return;
        if (clock_steady() - began > WAIT_TIMEOUT)
            fail_msg("The programs do not follow the model: %s.", awaited);
        if (keeps_trying_keys)
            try_blocked_keys(judge);
    }
}

/* A VM may pass bytes for as long as its lease lasts, and for no longer than the receipt says. */
static void lock_out(struct judge *judge, size_t laptop, size_t vm, bool has_heard)
{
    const int64_t now = clock_now();
    if (model_in_contact(&judge->model, vm))
        lock_by(judge, laptop, vm, has_heard ? now : now + WORLD_LEASE);
    else
        lock_by(judge, laptop, vm, GREATER(now, judge->world.lease_ends[vm]));
}

static void take_receipt_at_its_word(struct judge *judge, size_t laptop)
{
    AUTO(sighting_free) struct sighting seen = check(judge);
    for (size_t vm = 0; vm < MODEL_VMS; vm++) {
        const int64_t promised = json_time(receipt_line(&seen, laptop, vm), "locked_by");
        if (promised && judge->locked_by[laptop][vm])
            lock_by(judge, laptop, vm, promised);
    }
}

/* Blocked laptops keep knocking while a VM comes back into contact, which is when it might let one
 * in. The portal's row of such a VM may be from before it left, and so proves nothing by itself. */
static void settle(struct judge *judge, const struct model *before, const struct model *at_once)
{
    bool returns[MODEL_VMS];
    bool any_returns = false;
    for (size_t vm = 0; vm < MODEL_VMS; vm++) {
        returns[vm] = model_in_contact(&judge->model, vm) &&
                      (at_once->vms[vm].behind || !model_in_contact(before, vm));
        any_returns = any_returns || returns[vm];
    }
    await_model(judge, any_returns);
    for (size_t vm = 0; vm < MODEL_VMS; vm++)
        if (returns[vm])
            world_nudge(&judge->world, vm);
    if (any_returns)
        await_model(judge, true);
    for (size_t vm = 0; vm < MODEL_VMS; vm++) {
        judge->rolled_back[vm] = judge->rolled_back[vm] && !model_in_contact(&judge->model, vm);
        for (size_t laptop = 0; laptop < judge->model.laptop_count; laptop++)
            if (model_bars(&judge->model, laptop, vm))
                lock_out(judge, laptop, vm, true);
    }
}

/* Gives each open session of a blocked laptop the time to print what it must not get. A slow
 * machine makes this look at less, but cannot make it fail. */
static void outwait_leases(struct judge *judge)
{
    int64_t until = 0;
    for (const struct world_session *each = judge->world.sessions; each; each = each->next)
        until = GREATER(until, judge->locked_by[each->laptop][each->vm]);
    for (; clock_now() < until + 2 * WORLD_TICK; poll(NULL, 0, WORLD_TICK / 2))
        check_once(judge);
}

void judge_step(struct judge *judge, struct step step)
{
    const struct model before = judge->model;
    struct model at_once = before;
    model_apply(&at_once, step);
    model_advance(&judge->model, step);
    world_take_step(&judge->world, &before, step);

    /* A VM that is no witness may admit a laptop between a rollback and a witness's contact. */
    for (size_t vm = 0; vm < MODEL_VMS; vm++) {
        judge->rolled_back[vm] = judge->rolled_back[vm] || step.kind == STEP_ROLLBACK;
        for (size_t laptop = 0; laptop < judge->model.laptop_count; laptop++) {
            if (model_bars(&at_once, laptop, vm) && model_bars(&judge->model, laptop, vm))
                lock_out(judge, laptop, vm, false);
            else
                judge->locked_by[laptop][vm] = 0;
        }
    }
    if ((step.kind == STEP_HOLD || step.kind == STEP_REVOKE) &&
        !before.laptops[step.laptop].in_doubt)
        take_receipt_at_its_word(judge, step.laptop);
    if (!step.hurried) {
        settle(judge, &before, &at_once);
        outwait_leases(judge);
        try_blocked_keys(judge);
        world_await_logins(&judge->world, &judge->model);
    }
    AUTO(sighting_free) struct sighting seen = check(judge);
    for (size_t laptop = 0; laptop < judge->model.laptop_count; laptop++)
        for (size_t vm = 0; vm < MODEL_VMS; vm++)
            judge->confirmations += judge->locked_by[laptop][vm] && claim(&seen, laptop, vm);
}

void judge_open(struct judge *judge)
{
    *judge = (struct judge){.model = model_new()};
    world_open(&judge->world);
    await_model(judge, false);
}

void judge_close(struct judge *judge)
{
    world_close(&judge->world);
}
