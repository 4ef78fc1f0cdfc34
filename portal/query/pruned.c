#include "portal/query/pruned.h"

#include "base/clock.h"
#include "base/text.h"
#include "portal/jobs/retention_store.h"

static bool read_until(const struct call *call, int64_t *until, struct error *err)
{
    const struct resource *resource = call->route->resource;
    *until = 0;
    return (resource != &sessions_resource && resource != &enrollments_resource) ||
           store_pruned_until(call->store, resource->name, until, err);
}

static bool rules_out_deleted_rows(const struct term *term, int64_t until)
{
    if (!term->field || term->negated)
        return false;
    if (text_equal(term->field->name, "status"))
        return term->values.count == 1 &&
               (strlist_has(&term->values, "open") || strlist_has(&term->values, "pending"));
    return text_equal(term->field->name, "started") && term->low > until;
}

bool pruned_describe(const struct call *call, const struct filter *filter, struct error *err)
{
    int64_t until = 0;
    if (!read_until(call, &until, err))
        return false;
    for (size_t i = 0; until && i < filter->count; i++)
        if (rules_out_deleted_rows(&filter->terms[i], until))
            return true;
    if (until)
        json_object_set_new(call->reply, "pruned",
                            json_pack("{ss}", "until", clock_rfc3339_ms(until).text));
    return true;
}

void pruned_advise(const struct call *call, struct error *err)
{
    AUTO_ERROR struct error unread = {0};
    int64_t until = 0;
    if (err->code == ERROR_NOT_FOUND && read_until(call, &until, &unread) && until)
        error_set_next(err,
                       "Check the spelling. Some %s from before %s have been deleted: "
                       "look for this one with 'sandbox-admin audit list'.",
                       call->route->resource->name, clock_rfc3339(until).text);
}
