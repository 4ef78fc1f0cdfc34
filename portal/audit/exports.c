/* Recording that someone has taken a list away. The rows themselves go by the list routes. */
#include "api/model/filter.h"
#include "base/text.h"
#include "portal/audit/store.h"
#include "portal/dispatch/handlers.h"
#include "portal/dispatch/router.h"

static const struct route *route_that_lists(const char *name, struct error *err)
{
    for (const struct route *route = routes; route < routes + route_count; route++)
        if (route->method == GET && route->resource && text_equal(route->resource->name, name))
            return route;
    error_set(err, ERROR_USAGE, "there is no list of \"%s\"", name);
    error_set_next(err, "Name it as its route does, such as devices or events.");
    return NULL;
}

bool exports_record(struct call *call, struct error *err)
{
    const char *name = call_text(call, "resource", REQUIRED, NAME_MAX_BYTES, err);
    const char *filter = name ? call_text(call, "filter", OPTIONAL, FILTER_MAX_BYTES, err) : NULL;
    const char *format = filter ? call_text(call, "format", OPTIONAL, NAME_MAX_BYTES, err) : NULL;
    const struct route *list = format ? route_that_lists(name, err) : NULL;
    if (!list || !roles_require(call->holder.roles, list->permit, err) ||
        !roles_require(call->holder.roles, list->resource->permit, err))
        return false;

    json_t *detail = json_object();
    json_set_nonempty(detail, "filter", filter);
    json_set_nonempty(detail, "format", format);
    call->reply = json_object();
    return store_record(call->store, &call->actor,
                        (struct event_draft){EVENT_EXPORT_MADE, .target = name, .detail = detail},
                        err);
}
