#include "portal/metrics/requests.h"

#include "base/log.h"
#include "portal/dispatch/router.h"
#include "portal/metrics/exposition.h"

#include <inttypes.h>

/* More than base/error.c has. */
enum {
    MOST_STATUSES = 24
};

struct route_tally {
    struct answers {
        int status; /* 0 ends the list */
        int64_t count;
    } answers[MOST_STATUSES + 1];
    struct histogram durations;
};

/* One for each route, and a last one for every request that matched none. */
static struct route_tally *by_route;

/* A route is labelled by its pattern, because a path can hold a person's address. */
static const char *route_label(const struct route *route)
{
    return route->path ? route->path : "other";
}

static const char *method_label(const struct route *route)
{
    return route->path ? method_name(route->method) : "other";
}

void requests_count(const struct call *call, int status)
{
    const struct router *router = call->portal->router;
    if (!by_route)
        by_route = xcalloc(router->count + 1, sizeof *by_route);
    const struct route *route = call->route ? call->route : router->routes + router->count;
    const size_t index = (size_t)(route - router->routes);
    struct answers *answers = by_route[index].answers;
    for (int room = MOST_STATUSES - 1; room && answers->status && answers->status != status; room--)
        answers++;
    *answers = (struct answers){status, answers->count + 1};

    struct stopwatch stopwatch = call->stopwatch;
    const int64_t spent = stopwatch_stop(&stopwatch);
    histogram_note(&by_route[index].durations, spent);
    if (log_wants(LOG_LEVEL_DEBUG))
        LOG(DEBUG, "request", LOG_TEXT("method", method_label(route)),
            LOG_TEXT("route", route_label(route)), LOG_NUMBER("status", status),
            LOG_NUMBER("duration_us", spent), LOG_TEXT("address", call->address),
            LOG_TEXT("holder", call->holder.id));
}

static char *labels_of(const struct route *route)
{
    return xasprintf("method=\"%s\",route=\"%s\"", method_label(route), route_label(route));
}

void requests_describe(const struct router *router, struct buf *out)
{
    struct family family =
        family_begin(out, METRIC("requests_total"), "counter", "Requests that were answered.");
    for (size_t i = 0; by_route && i <= router->count; i++) {
        AUTO_FREE char *labels = labels_of(&router->routes[i]);
        for (const struct answers *answers = by_route[i].answers; answers->status; answers++)
            buf_printf(out, "%s{%s,status=\"%d\"} %" PRId64 "\n", family.name, labels,
                       answers->status, answers->count);
    }
    family = family_begin(out, METRIC("request_duration_seconds"), "histogram",
                          "From a whole request to its reply, less the time that a poll is held.");
    for (size_t i = 0; by_route && i <= router->count; i++) {
        AUTO_FREE char *labels = labels_of(&router->routes[i]);
        if (by_route[i].answers->status)
            family_add_histogram(family, labels, &by_route[i].durations);
    }
}
