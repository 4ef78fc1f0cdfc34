#include "portal/google/plan.h"

#include "base/crypto/secret.h"
#include "base/text.h"
#include "portal/google/machine_store.h"
#include "portal/google/steps.h"
#include "portal/query/list.h"

#include <ctype.h>
#include <string.h>

enum {
    PROJECT_MAX_BYTES = 30,
    HASH_DIGITS = 6,
    NAME_MAX_BYTES = 30,
};

/* "m-papadopoulou" for m.papadopoulou@example.com. The caller frees it. */
static char *slug_of(const char *email, size_t most)
{
    struct buf slug = {0};
    for (const char *c = email; *c && *c != '@' && slug.length < most; c++) {
        const bool plain = isascii(*c) && isalnum(*c);
        if (plain || (slug.length && slug.data[slug.length - 1] != '-'))
            buf_add_char(&slug, (char)(plain ? tolower(*c) : '-'));
    }
    if (slug.length && slug.data[slug.length - 1] == '-')
        buf_truncate(&slug, slug.length - 1);
    buf_add(&slug, slug.length ? "" : "user");
    return buf_take(&slug);
}

/* Not random, so that a dry run shows the real names, and a restored portal finds them again. */
static char *unique_name(const struct google_settings *settings, const char *prefix,
                         const char *email)
{
    AUTO_FREE char *seed = xasprintf("%s %s", settings->folder, email);
    AUTO_FREE char *slug = slug_of(email, PROJECT_MAX_BYTES - strlen(prefix) - 1 - HASH_DIGITS);
    return xasprintf("%s%s-%.*s", prefix, slug, HASH_DIGITS, secret_hash(seed).text);
}

static bool choose_project(struct store *store, const struct settings *settings,
                           const struct provision_request *asked, struct provision *run,
                           struct error *err)
{
    AUTO_JSON json_t *user =
        store_row(store, &(struct selection){.resource = &users_resource}, asked->email, err);
    const char *named = *asked->project ? asked->project : json_text(user, "project");
    AUTO_FREE char *made =
        unique_name(&settings->google, settings->google.project_prefix, asked->email);
    AUTO_STRLIST struct strlist others = {0};
    string_set(&run->project, *named ? named : made);
    run->adopts_project = !text_equal(run->project, made);
    if (!user || !google_check_project(run->project, err) ||
        !store_others_with_project(store, run->project, asked->email, &others, err))
        return false;
    if (others.count == 0)
        return true;
    error_set(err, ERROR_CONFLICT, "%s is the project of %s", run->project, others.items[0]);
    return advise(err, "Each person needs their own, for spend and calls to be theirs.");
}

static bool adopt_machine(const struct settings *settings, const char *given, struct provision *run,
                          struct error *err)
{
    const char *slash = strchr(given, '/');
    const char *name = slash ? slash + 1 : given;
    AUTO_FREE char *zone =
        slash ? xstrndup(given, (size_t)(slash - given)) : xstrdup(settings->google.zone);
    if (!google_check_zone(zone, err) || !google_check_name(name, err) ||
        !google_check_zone_allowed(settings, zone, err))
        return false;
    string_release(&run->machine);
    run->machine = machine_path(run->project, zone, name);
    run->adopts_machine = true;
    return true;
}

/* The earlier run's machine is kept if it is a VM in service or is still to be adopted. Otherwise
 * the settings decide, since they may have been corrected. */
static bool keeps_machine(struct store *store, const struct provision *run, bool *keeps,
                          struct error *err)
{
    struct machine_name earlier;
    AUTO_HOLDER struct holder vm = {0};
    if (!run->machine || !machine_parse(run->machine, &earlier) ||
        !text_equal(earlier.project, run->project))
        return true;
    if (!store_find_vm_of_machine(store, run->machine, "", "", "", &vm, err))
        return false;
    *keeps = vm.kind == HOLDER_NONE
                 ? run->adopts_machine && step_named(run->step) < step_named(STEP_VM)
                 : vm.status != STATUS_REVOKED;
    return true;
}

static bool choose_machine(struct store *store, const struct settings *settings,
                           const struct provision_request *asked, struct provision *run,
                           struct error *err)
{
    if (*asked->instance)
        return adopt_machine(settings, asked->instance, run, err);

    bool keeps = false;
    if (!keeps_machine(store, run, &keeps, err) || keeps)
        return keeps;
    AUTO_FREE char *slug = slug_of(asked->email, NAME_MAX_BYTES);
    AUTO_FREE char *name = xasprintf("vm-%s", slug);
    bool taken = false;
    if (!store_vm_name_is_taken(store, name, asked->email, &taken, err))
        return false;
    AUTO_FREE char *unique = unique_name(&settings->google, "vm-", asked->email);
    string_release(&run->machine);
    run->machine = machine_path(run->project, settings->google.zone, taken ? unique : name);
    run->adopts_machine = false;
    return true;
}

static bool check_same(const struct provision_request *asked, const struct provision *run,
                       struct error *err)
{
    const char *slash = strchr(asked->instance, '/');
    if ((!*asked->project || text_equal(asked->project, run->project)) &&
        (!*asked->instance ||
         text_equal(slash ? slash + 1 : asked->instance, strrchr(run->machine, '/') + 1)))
        return true;
    error_set(err, ERROR_CONFLICT, "%s is being given %s right now", run->user, run->machine);
    return advise(err, "Wait for that to end: 'sandbox-admin users provision %s'.", run->user);
}

bool plan_provision(struct store *store, const struct settings *settings,
                    const struct provision_request *asked, struct provision *provision,
                    struct error *err)
{
    if (provision->state == PROVISION_RUNNING)
        return check_same(asked, provision, err);
    if (!choose_project(store, settings, asked, provision, err) ||
        !choose_machine(store, settings, asked, provision, err))
        return false;
    provision->restart_due |=
        provision->state == PROVISION_FAILED && text_equal(provision->step, STEP_JOIN);
    provision->state = PROVISION_NONE;
    provision->started = store_now(store);
    string_set(&provision->user, asked->email);
    json_release(&provision->notes);
    provision->notes = json_object();
    step_enter(provision, steps, provision->started);
    return true;
}

static const char *status_of(const struct provision *run, const struct step *step)
{
    const struct step *current = step_named(run->step);
    if (run->state == PROVISION_NONE)
        return "planned";
    if (run->state == PROVISION_DONE || step < current)
        return "done";
    return step == current ? provision_state_names[run->state] : "planned";
}

/* Google has no API that accepts a partner's terms, or that grants a quota. */
static json_t *left_to_a_person(const struct provision *run)
{
    return json_pack(
        "[oo]",
        json_sprintf("Enable each Claude model for %s in Model Garden, and accept its "
                     "terms.",
                     run->project),
        json_string("Ask for more quota for those models, if the project's is too low."));
}

json_t *plan_describe(const struct settings *settings, const struct provision *provision)
{
    json_t *list = json_array();
    for (const struct step *step = steps; step < steps + step_count; step++) {
        AUTO_FREE char *action = step->describe(&settings->google, provision);
        json_array_append_new(list,
                              json_pack("{ssssssssss}", "step", step->name, "title", step->title,
                                        "status", status_of(provision, step), "action", action,
                                        "note", json_text(provision->notes, step->name)));
    }
    const bool planned = provision->state == PROVISION_NONE;
    return json_pack("{sssssssssssssssososo}", "email", provision->user, "status",
                     planned ? "planned" : provision_state_names[provision->state], "project",
                     provision->project, "machine", provision->machine, "step",
                     planned || provision->state == PROVISION_DONE ? "" : provision->step, "error",
                     provision->error, "fix", provision->fix, "started",
                     json_from_time(planned ? 0 : provision->started), "steps", list, "by_hand",
                     left_to_a_person(provision));
}
