#include "import/directory/plan.h"

#include "api/model/user.h"
#include "base/text.h"

#include <inttypes.h>

/* In a small organisation, more than half may really leave. */
enum {
    ALWAYS_PLAUSIBLE = 10
};

bool plan_begin(struct plan *plan, const char *path, struct error *err)
{
    *plan = (struct plan){.missing = json_array(), .changed = json_array(), .added = json_array()};
    if (!directory_read(&plan->directory, path, err))
        return false;
    if (json_object_size(plan->directory.people))
        return true;
    error_set(err, ERROR_FAILED, "%s lists nobody%s", path,
              plan->directory.disabled ? " but disabled accounts" : "");
    return advise(err, "Nothing was changed. Check that it is the right file.");
}

static void compare(struct plan *plan, const json_t *user, const json_t *person)
{
    AUTO_JSON json_t *row = json_pack("{ss}", "email", json_text(user, "email"));
    for (const char *const *field = directory_fields; *field; field++)
        if (json_object_get(person, *field) &&
            !text_equal(json_text(person, *field), json_text(user, *field)))
            json_set_text(row, *field, json_text(person, *field));
    if (json_object_size(row) > 1)
        json_array_append(plan->changed, row);
    else
        plan->unchanged++;
}

void plan_compare(struct plan *plan, const json_t *users, const char *importer)
{
    for (size_t i = 0; i < json_array_size(users); i++) {
        const json_t *user = json_array_get(users, i);
        const char *email = json_text(user, "email");
        const json_t *person = json_object_get(plan->directory.people, email);
        const bool active = user_status_named(json_text(user, "status")) == USER_ACTIVE;
        const bool is_importer = text_equal(email, importer);
        plan->active += active && !is_importer;
        plan->blocked += person && !active;
        plan->lacks_importer |= is_importer && !person;
        if (person)
            compare(plan, user, person);
        else if (active && !is_importer)
            json_array_append_new(plan->missing, json_pack("{sssb}", "email", email, "suspend", 1));
        json_object_del(plan->directory.people, email);
    }
}

void plan_end(struct plan *plan)
{
    const char *email = NULL;
    json_t *person = NULL;
    json_object_foreach (plan->directory.people, email, person) {
        json_object_del(person, "line");
        json_set_text(person, "email", email);
        json_array_append(plan->added, person);
    }
    json_object_clear(plan->directory.people);
}

bool plan_check_missing(const struct plan *plan, int64_t most, struct error *err)
{
    const int64_t missing = (int64_t)json_array_size(plan->missing);
    const bool plausible =
        missing == 0 ||
        (missing < plan->active && (missing <= ALWAYS_PLAUSIBLE || missing <= plan->active / 2));
    if (most < 0 ? plausible : missing <= most)
        return true;
    error_set(err, ERROR_FAILED, "this file would suspend %" PRId64 " of %" PRId64 " active people",
              missing, plan->active);
    return advise(err,
                  "Nothing was changed. Check that it is the whole directory.\n"
                  "If that many have left, add --suspend-up-to %" PRId64 ".",
                  missing);
}

void plan_free(struct plan *plan)
{
    directory_free(&plan->directory);
    json_decref(plan->missing);
    json_decref(plan->changed);
    json_decref(plan->added);
    *plan = (struct plan){0};
}
