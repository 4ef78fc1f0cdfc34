#include "tests/support/model/plan.h"

#include "base/text.h"
#include "demo/rng.h"

#include <stdlib.h>

enum {
    HURRIED_PERCENT = 30,
    NEIGHBOUR_PERCENT = 12,
    LARGEST_BIAS = 4
};

/* A step that the model does not allow is drawn again, so those with narrow conditions weigh more.
 * So do those that end an outage, since little else can happen during one. */
static const struct step_form {
    const char *name;
    size_t weight;
    bool has_laptop, has_vm;
} forms[STEP_KINDS] = {
    [STEP_CONNECT] = {"connect", 6, .has_laptop = true, .has_vm = true},
    [STEP_DETACH] = {"detach", 10, .has_laptop = true, .has_vm = true},
    [STEP_WRITE] = {"write", 22, .has_laptop = true, .has_vm = true},
    [STEP_ENROLL] = {"enroll", 2, .has_vm = true},
    [STEP_ENROLL_AGAIN] = {"enroll-again", 2, .has_laptop = true},
    [STEP_HOLD] = {"hold", 8, .has_laptop = true},
    [STEP_RELEASE] = {"release", 20, .has_laptop = true},
    [STEP_REVOKE] = {"revoke", 3, .has_laptop = true},
    [STEP_OWNER_STOP] = {"owner-stop", 16, .has_laptop = true, .has_vm = true},
    [STEP_OWNER_START] = {"owner-start", 80, .has_laptop = true, .has_vm = true},
    [STEP_STAFF_STOP] = {"staff-stop", 2, .has_vm = true},
    [STEP_STAFF_START] = {"staff-start", 14, .has_vm = true},
    [STEP_REVOKE_VM] = {"revoke-vm", 1, .has_vm = true},
    [STEP_KILL_AGENT] = {"kill-agent", 2, .has_vm = true},
    [STEP_STOP_AGENT] = {"stop-agent", 2, .has_vm = true},
    [STEP_START_AGENT] = {"start-agent", 24, .has_vm = true},
    [STEP_KILL_PORTAL] = {"kill-portal", .weight = 1},
    [STEP_STOP_PORTAL] = {"stop-portal", .weight = 1},
    [STEP_START_PORTAL] = {"start-portal", .weight = 24},
    [STEP_PARTITION] = {"partition", 6, .has_vm = true},
    [STEP_HEAL] = {"heal", 18, .has_vm = true},
    [STEP_BACKUP] = {"backup", .weight = 2},
    [STEP_EXPORT] = {"export", .weight = 4},
    [STEP_RESTORE_REPLAY] = {"restore-replay", .weight = 4},
    [STEP_RESTORE_ACCEPT] = {"restore-accept", .weight = 2},
    [STEP_SNAPSHOT] = {"snapshot", .weight = 2},
    [STEP_ROLLBACK] = {"rollback", .weight = 4},
};

/* Every seeded plan begins with files to lose and a past to go back to. */
static const struct step opening[] = {
    {STEP_WRITE, .vm = MODEL_LASTING_VM},
    {STEP_WRITE, .vm = MODEL_EPHEMERAL_VM},
    {.kind = STEP_BACKUP},
    {.kind = STEP_SNAPSHOT},
};

const char *plan_step_name(enum step_kind kind)
{
    return forms[kind].name;
}

const char *plan_vm_name(size_t vm)
{
    static const char *const names[MODEL_VMS] = {"lasting", "ephemeral", "neighbour"};
    return names[vm];
}

static void add_step(struct plan *plan, struct model *model, struct step step)
{
    plan->steps = xreallocarray(plan->steps, plan->count + 1, sizeof step);
    plan->steps[plan->count++] = step;
    model_advance(model, step);
}

/* The model may not allow the result. */
static struct step draw_step(struct rng *rng, const size_t *weights, const struct model *model)
{
    size_t total = 0;
    for (size_t kind = 0; kind < STEP_KINDS; kind++)
        total += weights[kind];
    struct step step = {0};
    for (size_t lot = rng_index(rng, total); lot >= weights[step.kind]; step.kind++)
        lot -= weights[step.kind];
    if (forms[step.kind].has_laptop)
        step.laptop = rng_index(rng, model->laptop_count);
    if (forms[step.kind].has_vm)
        step.vm = rng_chance(rng, NEIGHBOUR_PERCENT) ? MODEL_NEIGHBOUR_VM
                                                     : rng_index(rng, MODEL_NEIGHBOUR_VM);
    step.hurried = rng_chance(rng, HURRIED_PERCENT);
    step.hurried = step.hurried && model_allows(model, step);
    return step;
}

/* Each seed favours its own kinds of step, which reaches rare states sooner than one mix would. */
struct plan plan_from_seed(uint64_t seed, size_t count)
{
    struct rng rng = {seed};
    size_t weights[STEP_KINDS];
    for (size_t kind = 0; kind < STEP_KINDS; kind++)
        weights[kind] = forms[kind].weight * (1 + rng_index(&rng, LARGEST_BIAS));
    struct model model = model_new();
    struct plan plan = {0};
    while (plan.count < count) {
        const struct step step =
            plan.count < COUNT(opening) ? opening[plan.count] : draw_step(&rng, weights, &model);
        if (model_allows(&model, step))
            add_step(&plan, &model, step);
    }
    return plan;
}

static void add_step_text(struct buf *text, struct step step)
{
    buf_join(text, " ", forms[step.kind].name);
    if (forms[step.kind].has_laptop)
        buf_printf(text, ":%zu", step.laptop);
    if (forms[step.kind].has_vm)
        buf_printf(text, ":%s", plan_vm_name(step.vm));
    if (step.hurried)
        buf_add(text, ":hurried");
}

char *plan_to_text(const struct plan *plan, size_t count)
{
    struct buf text = {0};
    for (size_t i = 0; i < count; i++)
        add_step_text(&text, plan->steps[i]);
    return buf_take(&text);
}

static bool is_written_as(struct step step, const char *word)
{
    AUTO_BUF struct buf text = {0};
    add_step_text(&text, step);
    return text_equal(buf_text(&text), word);
}

/* There are few enough steps to try them all, so reading cannot disagree with writing. */
static bool find_step(const char *word, struct step *step)
{
    for (enum step_kind kind = 0; kind < STEP_KINDS; kind++)
        for (size_t laptop = 0; laptop < MODEL_MOST_LAPTOPS; laptop++)
            for (size_t vm = 0; vm < MODEL_VMS; vm++)
                if (is_written_as(*step = (struct step){kind, laptop, vm, false}, word) ||
                    is_written_as(*step = (struct step){kind, laptop, vm, true}, word))
                    return true;
    return false;
}

bool plan_from_text(struct plan *plan, const char *text, struct error *err)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, text, " \n");
    struct model model = model_new();
    for (size_t i = 0; i < words.count; i++) {
        struct step step;
        if (!find_step(words.items[i], &step))
            return fail(err, ERROR_USAGE,
                        "\"%s\" is not a step; tests/support/model/plan.c lists them",
                        words.items[i]);
        if (!model_allows(&model, step))
            return fail(err, ERROR_USAGE, "step %zu, \"%s\", cannot follow the steps before it",
                        i + 1, words.items[i]);
        add_step(plan, &model, step);
    }
    return true;
}

void model_plan_free(struct plan *plan)
{
    free(plan->steps);
    *plan = (struct plan){0};
}
