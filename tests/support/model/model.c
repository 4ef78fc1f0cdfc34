#include "tests/support/model/model.h"

static void add_laptop(struct model *model, bool neighbours, size_t machine)
{
    model->laptops[model->laptop_count] = (struct model_laptop){neighbours, .machine = machine};
    model->store.enrolled[model->laptop_count++] = true;
}

struct model model_new(void)
{
    struct model model = {.portal_runs = true, .store.exists = true};
    for (size_t laptop = 0; laptop < MODEL_FIRST_LAPTOPS; laptop++)
        add_laptop(&model, laptop == MODEL_FIRST_LAPTOPS - 1, laptop);
    for (size_t vm = 0; vm < MODEL_VMS; vm++)
        model.vms[vm] = (struct model_vm){.agent_runs = true, .sandbox_runs = true};
    return model;
}

static bool blocks(struct decision decision)
{
    return decision.verdict != VERDICT_ALLOWED;
}

bool model_pairs(const struct model *model, size_t laptop, size_t vm)
{
    return model->laptops[laptop].neighbours == (vm == MODEL_NEIGHBOUR_VM);
}

bool model_in_contact(const struct model *model, size_t vm)
{
    return model->portal_runs && model->vms[vm].agent_runs && !model->vms[vm].partitioned;
}

bool model_wants_running(const struct model *model, size_t vm)
{
    return model->store.vms[vm].power == POWER_RUNNING && !model->store.vms[vm].revoked;
}

bool model_trusts(const struct model *model, size_t laptop)
{
    return model->store.enrolled[laptop] && !blocks(model->store.decisions[laptop]) &&
           !model->laptops[laptop].in_doubt && !model->laptops[laptop].ever_revoked;
}

bool model_admits(const struct model *model, size_t laptop, size_t vm)
{
    return model_pairs(model, laptop, vm) && model_trusts(model, laptop) &&
           model_in_contact(model, vm) && model_wants_running(model, vm);
}

bool model_bars(const struct model *model, size_t laptop, size_t vm)
{
    return model_pairs(model, laptop, vm) &&
           (blocks(model->store.decisions[laptop]) || blocks(model->vms[vm].heard[laptop]));
}

/* A connection through sandbox-connect would start a sandbox that its owner has stopped. */
static bool allows_connection(const struct model *model, struct step step)
{
    return model_pairs(model, step.laptop, step.vm) && model->vms[step.vm].agent_runs &&
           (model_wants_running(model, step.vm) || blocks(model->store.decisions[step.laptop]));
}

static bool allows_through_portal(const struct model *model, struct step step)
{
    const struct model_laptop *laptop = &model->laptops[step.laptop];
    const struct model_vm_record *vm = &model->store.vms[step.vm];
    const enum verdict verdict = model->store.decisions[step.laptop].verdict;
    const bool enrolled = model->store.enrolled[step.laptop];
    const bool by_owner =
        model_pairs(model, step.laptop, step.vm) && model_trusts(model, step.laptop);
    switch (step.kind) {
    case STEP_ENROLL:
    case STEP_ENROLL_AGAIN:
        return model->laptop_count < MODEL_MOST_LAPTOPS;
    case STEP_HOLD:
        return enrolled && verdict == VERDICT_ALLOWED;
    case STEP_RELEASE:
        return enrolled && !laptop->ever_revoked && (verdict == VERDICT_HELD || laptop->in_doubt);
    case STEP_REVOKE:
        return enrolled && verdict != VERDICT_REVOKED;
    case STEP_OWNER_STOP:
        return by_owner && !vm->revoked && vm->power == POWER_RUNNING;
    case STEP_OWNER_START:
        return by_owner && !vm->revoked && vm->power == POWER_STOPPED_BY_OWNER;
    case STEP_STAFF_STOP:
        return !vm->revoked && vm->power != POWER_STOPPED_BY_STAFF;
    case STEP_STAFF_START:
        return !vm->revoked && vm->power != POWER_RUNNING;
    case STEP_REVOKE_VM:
        return !vm->revoked;
    case STEP_EXPORT: /* one that continues the backup's audit chain */
        return model->backup.exists && model->backup.history == model->store.history;
    case STEP_RESTORE_REPLAY:
        return model->export.exists;
    case STEP_RESTORE_ACCEPT:
        return model->backup.exists;
    default:
        return true;
    }
}

bool model_allows(const struct model *model, struct step step)
{
    const bool can_hurry =
        step.kind == STEP_HOLD || step.kind == STEP_REVOKE || step.kind == STEP_STAFF_STOP;
    if (step.laptop >= model->laptop_count || (step.hurried && !can_hurry))
        return false;
    const struct model_vm *vm = &model->vms[step.vm];
    switch (step.kind) {
    case STEP_CONNECT:
        return allows_connection(model, step);
    case STEP_DETACH:
        return model_admits(model, step.laptop, step.vm);
    case STEP_WRITE:
        return model_admits(model, step.laptop, step.vm) && model->file_count < MODEL_MOST_FILES;
    case STEP_KILL_AGENT:
    case STEP_STOP_AGENT:
        return vm->agent_runs;
    case STEP_START_AGENT:
        return !vm->agent_runs && !model->store.vms[step.vm].revoked;
    case STEP_START_PORTAL:
        return !model->portal_runs;
    case STEP_PARTITION:
        return !vm->partitioned;
    case STEP_HEAL:
        return vm->partitioned;
    case STEP_SNAPSHOT:
        return true;
    case STEP_ROLLBACK:
        return model->snapshot.exists;
    default:
        return model->portal_runs && allows_through_portal(model, step);
    }
}

/* The later decision wins, except that a revocation is final. */
static void learn(struct decision *known, struct decision news)
{
    if (known->verdict != VERDICT_REVOKED &&
        (news.verdict == VERDICT_REVOKED || news.at > known->at))
        *known = news;
}

static void note_block(struct model *model, size_t laptop, size_t at)
{
    for (size_t vm = 0; vm < MODEL_VMS; vm++)
        if (model_pairs(model, laptop, vm) && at > model->store.vms[vm].block_at)
            model->store.vms[vm].block_at = at;
}

/* To block a laptop that may be blocked already need not count as a new block. */
static void tell_portal(struct model *model, size_t laptop, struct decision decision)
{
    struct decision *known = &model->store.decisions[laptop];
    const bool was_allowed = !blocks(*known) && model->store.enrolled[laptop];
    const bool may_be_repeat = model->laptops[laptop].in_doubt && decision.at == model->steps;
    learn(known, decision);
    if (was_allowed && !may_be_repeat && blocks(*known))
        note_block(model, laptop, known->at);
}

static void decide(struct model *model, size_t laptop, enum verdict verdict)
{
    tell_portal(model, laptop, (struct decision){verdict, model->steps});
    model->laptops[laptop].decided_at = model->steps;
    if (verdict == VERDICT_REVOKED)
        model->laptops[laptop].ever_revoked = true;
}

static bool is_other_record(const struct model *model, size_t laptop, size_t other)
{
    return other != laptop && model->laptops[other].machine == model->laptops[laptop].machine;
}

static bool are_held_together(const struct model *model, size_t laptop, size_t other)
{
    const struct decision *decisions = model->store.decisions;
    return decisions[laptop].verdict == VERDICT_HELD && decisions[other].verdict == VERDICT_HELD &&
           decisions[laptop].at == decisions[other].at;
}

/* A block also covers the same laptop's other records, unless one was enrolled after an earlier
 * block. Where the model cannot tell that, it expects nothing of the record. */
static void block(struct model *model, size_t laptop, enum verdict verdict)
{
    for (size_t other = 0; other < model->laptop_count; other++) {
        struct model_laptop *record = &model->laptops[other];
        if (!is_other_record(model, laptop, other) ||
            model->store.decisions[other].verdict >= verdict)
            continue;
        if (model->store.enrolled[other] && (other < laptop || model_trusts(model, laptop) ||
                                             are_held_together(model, laptop, other))) {
            decide(model, other, verdict);
        } else {
            record->in_doubt = true;
            record->ever_revoked = record->ever_revoked || verdict == VERDICT_REVOKED;
        }
    }
    decide(model, laptop, verdict);
}

/* A release also covers the records that were held together with this one, which a restore or
 * rollback may have changed. A VM that is out of contact may yet bring back an earlier block. */
static void release(struct model *model, size_t laptop)
{
    for (size_t other = 0; other < model->laptop_count; other++) {
        const bool unsure = model->laptops[laptop].in_doubt || model->laptops[other].in_doubt;
        if (is_other_record(model, laptop, other) &&
            (unsure || are_held_together(model, laptop, other))) {
            decide(model, other, VERDICT_ALLOWED);
            model->laptops[other].in_doubt = unsure;
        }
    }
    decide(model, laptop, VERDICT_ALLOWED);
    for (size_t vm = 0; vm < MODEL_VMS; vm++)
        if (model_pairs(model, laptop, vm) && !model_in_contact(model, vm))
            return;
    model->laptops[laptop].in_doubt = false;
}

/* Loosens what is expected of an ephemeral home's files, but for those that are evidence. */
static void allow_place(struct model *model, size_t vm, enum file_place place)
{
    for (struct model_file *file = model->files; file < model->files + model->file_count; file++)
        if (vm == MODEL_EPHEMERAL_VM && file->vm == vm && file->place < place &&
            !(file->is_evidence && place == FILE_MAY_BE_WIPED))
            file->place = place;
}

static void make_evidence(struct model *model, size_t vm)
{
    for (struct model_file *file = model->files; file < model->files + model->file_count; file++)
        if (file->vm == vm)
            file->is_evidence = true;
}

static void set_power(struct model_vm_record *vm, enum power power, size_t at)
{
    vm->power = power;
    vm->power_at = at;
    if (power == POWER_STOPPED_BY_OWNER)
        vm->owner_stop_at = at;
    if (power == POWER_STOPPED_BY_STAFF)
        vm->staff_stop_at = at;
}

static void turn_back(struct model *model, const struct model_store *copy)
{
    model->store = *copy;
    model->store.history = model->steps;
    model->portal_runs = true;
    for (size_t laptop = 0; laptop < model->laptop_count; laptop++)
        if (model->laptops[laptop].decided_at != copy->decisions[laptop].at)
            model->laptops[laptop].in_doubt = true;
    for (size_t vm = 0; vm < MODEL_VMS; vm++)
        model->vms[vm].behind = true;
}

/* Follows the table in docs/backup.md. */
static void replay(struct model *model)
{
    for (size_t laptop = 0; laptop < model->laptop_count; laptop++)
        tell_portal(model, laptop, model->export.decisions[laptop]);
    for (size_t vm = 0; vm < MODEL_VMS; vm++) {
        struct model_vm_record *restored = &model->store.vms[vm];
        const struct model_vm_record *exported = &model->export.vms[vm];
        restored->revoked = exported->revoked;
        const bool may_stay_stopped =
            restored->power == POWER_STOPPED_BY_STAFF ||
            (restored->power == POWER_IN_DOUBT && exported->power != POWER_STOPPED_BY_STAFF);
        if (exported->power_at > restored->power_at && !may_stay_stopped)
            set_power(restored, exported->power, exported->power_at);
    }
}

static void apply_to_store(struct model *model, struct step step)
{
    struct model_vm_record *vm = &model->store.vms[step.vm];
    switch (step.kind) {
    case STEP_ENROLL:
        add_laptop(model, step.vm == MODEL_NEIGHBOUR_VM, model->laptop_count);
        break;
    case STEP_ENROLL_AGAIN:
        add_laptop(model, model->laptops[step.laptop].neighbours,
                   model->laptops[step.laptop].machine);
        break;
    case STEP_HOLD:
        block(model, step.laptop, VERDICT_HELD);
        break;
    case STEP_RELEASE:
        release(model, step.laptop);
        break;
    case STEP_REVOKE:
        block(model, step.laptop, VERDICT_REVOKED);
        break;
    case STEP_OWNER_STOP:
        set_power(vm, POWER_STOPPED_BY_OWNER, model->steps);
        break;
    case STEP_STAFF_STOP:
        set_power(vm, POWER_STOPPED_BY_STAFF, model->steps);
        if (model_in_contact(model, step.vm)) {
            model->vms[step.vm].may_have_heard_stop = true;
            allow_place(model, step.vm, FILE_IN_HOME_OR_SET_ASIDE);
        }
        break;
    case STEP_OWNER_START:
    case STEP_STAFF_START:
        set_power(vm, POWER_RUNNING, model->steps);
        break;
    case STEP_REVOKE_VM:
        vm->revoked = true;
        break;
    case STEP_RESTORE_REPLAY:
        turn_back(model, &model->backup);
        replay(model);
        break;
    case STEP_RESTORE_ACCEPT:
        turn_back(model, &model->backup);
        break;
    case STEP_ROLLBACK:
        turn_back(model, &model->snapshot);
        break;
    default:
        break;
    }
}

void model_apply(struct model *model, struct step step)
{
    struct model_vm *vm = &model->vms[step.vm];
    model->steps++;
    switch (step.kind) {
    case STEP_WRITE:
        model->files[model->file_count++] =
            (struct model_file){step.vm, FILE_IN_HOME, vm->run_in_question};
        break;
    case STEP_KILL_AGENT:
    case STEP_STOP_AGENT:
    case STEP_START_AGENT:
        vm->agent_runs = step.kind == STEP_START_AGENT;
        break;
    case STEP_KILL_PORTAL:
    case STEP_STOP_PORTAL:
    case STEP_START_PORTAL:
        model->portal_runs = step.kind == STEP_START_PORTAL;
        break;
    case STEP_PARTITION:
    case STEP_HEAL:
        vm->partitioned = step.kind == STEP_PARTITION;
        break;
    case STEP_BACKUP:
        model->backup = model->store;
        model->export.exists = false;
        break;
    case STEP_EXPORT:
        model->export = model->store;
        break;
    case STEP_SNAPSHOT:
        model->snapshot = model->store;
        break;
    default:
        apply_to_store(model, step);
    }
}

static void follow_blocks(struct model *model, size_t index)
{
    struct model_vm *vm = &model->vms[index];
    if (vm->sandbox_runs && model->store.vms[index].block_at > vm->run_began_at) {
        vm->run_in_question = true;
        make_evidence(model, index);
    }
}

static void begin_run(struct model *model, size_t index)
{
    model->vms[index].sandbox_runs = model_wants_running(model, index);
    model->vms[index].run_began_at = model->steps;
    model->vms[index].run_in_question = false;
}

/* A VM is a witness to its own revocation and to a stop by staff. It may also bring back its
 * owner's start, or a stop that staff have lifted since. */
static void recall_power(struct model *model, size_t index)
{
    const struct model_vm *vm = &model->vms[index];
    struct model_vm_record *record = &model->store.vms[index];
    const enum power heard = vm->orders.power;
    const bool heard_later = vm->orders.power_at > record->power_at;
    record->revoked = record->revoked || vm->orders.revoked;
    if (record->power == POWER_STOPPED_BY_STAFF)
        return;
    if (heard == POWER_STOPPED_BY_STAFF && heard_later)
        set_power(record, POWER_STOPPED_BY_STAFF, model->steps);
    else if (heard == POWER_STOPPED_BY_STAFF || heard == POWER_IN_DOUBT ||
             vm->may_have_heard_stop ||
             (heard == POWER_RUNNING && record->power != POWER_RUNNING &&
              record->power_at <= vm->orders_at))
        set_power(record, POWER_IN_DOUBT, model->steps);
}

/* A stop that the VM missed still ends its run, even if the sandbox has been started since. After
 * a restore or rollback, a run that is still wanted may either end or go on. */
static void follow_power(struct model *model, size_t index)
{
    const struct model_vm *vm = &model->vms[index];
    const struct model_vm_record *record = &model->store.vms[index];
    const bool by_owner = record->owner_stop_at > vm->run_began_at;
    const bool by_staff = record->staff_stop_at > vm->run_began_at || record->revoked ||
                          record->power == POWER_STOPPED_BY_STAFF;
    const bool is_stopped =
        record->revoked || (record->power != POWER_RUNNING && record->power != POWER_IN_DOUBT);
    const bool ends = is_stopped || (!vm->behind && (by_owner || by_staff));
    if (ends || vm->behind)
        allow_place(model, index, FILE_IN_HOME_OR_SET_ASIDE);
    if (by_owner && !by_staff)
        allow_place(model, index, FILE_MAY_BE_WIPED);
    if (ends)
        make_evidence(model, index);
    if (ends || !vm->sandbox_runs)
        begin_run(model, index);
}

/* A VM takes its orders before it can know what another VM is about to show the portal. */
void model_settle(struct model *model)
{
    for (size_t vm = 0; vm < MODEL_VMS; vm++) {
        if (!model_in_contact(model, vm))
            continue;
        if (model->vms[vm].behind)
            recall_power(model, vm);
        follow_blocks(model, vm);
        follow_power(model, vm);
        model->vms[vm].orders = model->store.vms[vm];
        model->vms[vm].orders_at = model->steps;
        model->vms[vm].may_have_heard_stop = false;
        model->vms[vm].agent_runs = !model->store.vms[vm].revoked;
    }
    for (size_t vm = 0; vm < MODEL_VMS; vm++)
        for (size_t laptop = 0; model_in_contact(model, vm) && laptop < model->laptop_count;
             laptop++)
            tell_portal(model, laptop, model->vms[vm].heard[laptop]);
    for (size_t vm = 0; vm < MODEL_VMS; vm++) {
        if (!model_in_contact(model, vm))
            continue;
        for (size_t laptop = 0; laptop < model->laptop_count; laptop++)
            if (model_pairs(model, laptop, vm) && model->store.enrolled[laptop])
                learn(&model->vms[vm].heard[laptop], model->store.decisions[laptop]);
        follow_blocks(model, vm);
        if (model->vms[vm].behind)
            begin_run(model, vm);
        model->vms[vm].behind = false;
    }
}

void model_advance(struct model *model, struct step step)
{
    model_apply(model, step);
    if (!step.hurried)
        model_settle(model);
}
