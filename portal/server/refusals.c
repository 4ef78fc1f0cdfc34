#include "portal/server/refusals.h"

#include "base/clock.h"
#include "portal/dispatch/features.h"
#include "portal/dispatch/router.h"

#include <event2/event.h>
#include <stdlib.h>

/* Beyond this many kinds, callers that the portal does not know are counted together. */
enum {
    MOST_KINDS = 1000
};

struct refusals {
    struct pool *pool;
    const struct portal *portal;
    struct event *timer;
    json_t *open; /* by kind: the first refusal, with its `repeats` and when its window `ends` */
};

struct summary {
    struct job job;
    struct refusals *refusals;
    json_t *refusal;
    bool written;
};

static bool write_summary(void *context, struct store *store)
{
    struct summary *summary = context;
    AUTO_ERROR struct error err = {0};
    summary->written =
        summary->refusals->portal->features->log_refusal(store, summary->refusal, &err);
    if (!summary->written)
        job_log_failure(&err);
    return summary->written;
}

void refusals_put_back(struct refusals *refusals, json_t *refusal)
{
    const char *kind = json_text(refusal, "kind");
    json_t *open = json_object_get(refusals->open, kind);
    const int64_t repeats =
        json_number(open, "repeats") + GREATER(json_number(refusal, "repeats"), 1);
    if (!open)
        json_object_set(refusals->open, kind, open = refusal);
    json_object_set_new(open, "repeats", json_integer(repeats));
}

static void free_summary(void *context, const struct error *lost)
{
    struct summary *summary = context;
    if (lost)
        job_log_failure(lost);
    if (lost || !summary->written)
        refusals_put_back(summary->refusals, summary->refusal);
    json_decref(summary->refusal);
    free(summary);
}

/* A kind that had repeats stays open, so each window adds one event and not two. */
static void close_windows(struct refusals *refusals, int64_t ended_by)
{
    const char *kind = NULL;
    json_t *refusal = NULL;
    void *next = NULL;
    json_object_foreach_safe (refusals->open, next, kind, refusal) {
        if (json_number(refusal, "ends") > ended_by)
            continue;
        if (json_number(refusal, "repeats") == 0) {
            json_object_del(refusals->open, kind);
            continue;
        }
        struct summary *summary = xcalloc(1, sizeof *summary);
        *summary = (struct summary){{write_summary, free_summary, .context = summary},
                                    refusals,
                                    .refusal = json_deep_copy(refusal)};
        pool_submit(refusals->pool, LANE_WRITE, &summary->job);
        json_object_set_new(refusal, "repeats", json_integer(0));
        json_object_set_new(
            refusal, "ends",
            json_integer(clock_steady() + refusals->portal->settings.refusal_window));
    }
}

static void on_timer(UNUSED evutil_socket_t fd, UNUSED short events, void *context)
{
    close_windows(context, clock_steady());
}

struct refusals *refusals_new(struct event_base *base, struct pool *pool,
                              const struct portal *portal)
{
    struct refusals *refusals = xcalloc(1, sizeof *refusals);
    *refusals = (struct refusals){pool, portal, event_new(base, -1, EV_PERSIST, on_timer, refusals),
                                  json_object()};
    const struct timeval interval = timeval_of(SECOND);
    event_add(refusals->timer, &interval);
    return refusals;
}

void refusals_flush(struct refusals *refusals)
{
    close_windows(refusals, INT64_MAX);
}

void refusals_free(struct refusals *refusals)
{
    event_free(refusals->timer);
    json_decref(refusals->open);
    free(refusals);
}

json_t *refusals_note(struct refusals *refusals, const struct call *call, enum error_code code)
{
    const struct holder *holder = &call->holder;
    AUTO_FREE char *request =
        xasprintf("%s %s", method_name(call->route->method), call->route->path);

    /* Refusals are counted by route only if the holder's role was the reason. */
    AUTO_FREE char *kind =
        xasprintf("%s %s %s %s", error_code_name(code), call->address, holder->id ? holder->id : "",
                  code == ERROR_ROLE ? request : "");
    const bool lumped = !holder->id && !json_object_get(refusals->open, kind) &&
                        json_object_size(refusals->open) >= MOST_KINDS;
    if (lumped)
        string_set(&kind, error_code_name(code));

    json_t *refusal = json_object_get(refusals->open, kind);
    if (refusal) {
        json_object_set_new(refusal, "repeats", json_integer(json_number(refusal, "repeats") + 1));
        json_object_set_new(refusal, "last_try", json_integer(clock_now()));
        return NULL;
    }
    refusal = json_pack("{sssssssI}", "actor", call->actor.name, "reason", error_code_name(code),
                        "request", request, "ends",
                        (json_int_t)clock_steady() + refusals->portal->settings.refusal_window);
    json_object_set_new(refusal, "last_try", json_integer(clock_now()));
    json_set_text(refusal, "kind", kind);
    json_set_text(refusal, "address", lumped ? NULL : call->address);
    json_set_text(refusal, "user", holder->email);
    json_set_text(refusal, "name", holder->name);
    json_set_text(refusal, "device", holder->kind == HOLDER_DEVICE ? holder->id : NULL);
    if (!holder->id)
        json_object_set_new(refusal, "log_rate",
                            json_integer(call->portal->settings.anonymous_log_rate));
    json_object_set_new(refusals->open, kind, refusal);
    return json_deep_copy(refusal);
}
