/* One request, as a handler sees it: no sockets, no evhttp, a store in a transaction. */
#pragma once

#include "api/model/resource.h"
#include "base/buf.h"
#include "portal/dispatch/change.h"
#include "portal/dispatch/holders.h"
#include "portal/metrics/tally.h"
#include "portal/portal.h"

/* What the TLS handshake showed. Dates are checked for each request, since a connection outlives
 * them. */
struct peer {
    X509 *certificate; /* NULL if it showed none */
    bool trusted;      /* its chain leads to an authority; the rest holds only if so */
    bool is_card;      /* that is the organisation's own, so it has no id */
    int generation;    /* of the authority, unless it is a card */
    bool is_retired;   /* its authority has been retired; set by `authorize` */
    enum holder_kind kind;
    char *id;
    int64_t not_before;
    int64_t not_after;
};

/* Where an event stream stands between two runs of its handler. */
struct stream_state {
    bool started;
    int64_t position; /* the last seq that was sent or filtered out */
    bool behind;      /* there is more to send at once */
    bool heartbeat_due;
    struct buf text; /* what the handler wants sent */
};

/* What a route that calls out has from its call. */
struct outside_state {
    int64_t deadline; /* on the steady clock */
    json_t *result;
    struct error error;
};

struct call {
    const struct portal *portal;
    const struct route *route;
    struct store *store;

    struct peer peer;
    char *address;
    char *path_key; /* what stood for {...} in the route's path */
    json_t *query;  /* text values */
    char *raw_body;
    json_t *body; /* an object, once the call is authorized */
    char *idempotency_key;
    char *last_event_id;
    struct stopwatch stopwatch;

    /* Set by `authorize`, even if it refuses. On a public route the holder may be any or none. */
    struct holder holder;
    struct actor actor;
    const char *notice; /* for the reply, as in api/model/trust.h; may be NULL */

    json_t *reply;
    bool keep_changes; /* commit although the handler failed: the failure itself was recorded */
    struct stream_state stream;
    struct outside_state outside;

    /* What one handler of a route leaves for the next. A page of failure shows its `reference` and
     * `step`. */
    json_t *notes;

    /* A handler sets `wait` to make the call a long poll: it is held until a change touches the
     * holder, or for that long. It is then authorized and run again, read-only, with `has_waited`
     * set. If it timed out and the handler had given a reply, that reply is sent instead. */
    int64_t wait;
    bool has_waited;

    /* A call that a reader has marked with `needs_writer` is run again, with `may_write`. */
    bool may_write;
    bool needs_writer;

    const struct periodic_job *follow_up; /* optional: the reply waits for a round of it */
};

/* Sets call->reply and returns true, or fails, and then its changes are undone. */
typedef bool route_handler(struct call *call, struct error *err);

/* Records a failed call on the writer, after the call's own changes have been undone. */
typedef bool failure_handler(struct call *call, const struct error *failure, struct error *err);

enum method {
    GET,
    POST,
};

enum audience {
    FOR_STAFF, /* the default, because it is the narrowest */
    FOR_DEVICE,
    FOR_VM,
    FOR_HOLDER, /* any valid certificate */
    FOR_ANYONE,
};

enum route_mode {
    READS,
    MOSTLY_READS, /* an agent's, on their own lane; see `needs_writer` */
    WRITES,
    WRITES_ONCE, /* takes an Idempotency-Key; the reply is stored, so it must hold no secret */
    STREAMS,     /* authorized and run again after each commit and heartbeat */
    PROBES,      /* no authorization or handler: portal/server/monitor.h answers */
    CALLS_OUT,   /* `handler` writes, then `outside` runs with no store, then `after` writes */
};

struct route {
    enum method method;
    const char *path;
    enum route_mode mode;
    route_handler *handler;
    enum audience audience;
    enum permit permit;
    const struct resource *resource; /* optional; its permit is demanded too */
    store_change_fn *change;         /* for rows_change */
    bool takes_expired;              /* also admits one of a retired authority, by its key */
    bool takes_revoked;              /* the holder need only be on record */
    bool costly;                     /* it may read for seconds, like a call with a filter */
    bool bulky;                      /* it reads much, and should give way to all else */
    bool locks_out;            /* removes access, so it works on a full disk or after a restore */
    bool grants_nothing;       /* it writes, but works in the wait after a restore */
    bool for_browser;          /* a reply is a `location` to go to, and a failure is a page */
    route_handler *prepare;    /* optional: a reader runs it before `handler`, to fill `notes` */
    route_handler *if_unknown; /* optional: runs before a holder that the store lacks is refused */
    route_handler *outside, *after; /* `after` runs even if `outside` failed */
    failure_handler *on_failure;    /* optional: for an active laptop's failed calls */
    const char *const *parameters;  /* the query parameters that it takes, ended by NULL */
};

#define TAKES(...)                                                                                 \
    .parameters = (const char *const[])                                                            \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }

void call_free(struct call *call);

enum {
    NAME_MAX_BYTES = 200,
    REASON_MAX_BYTES = 500,
    CSR_MAX_BYTES = 4096,
};

enum presence {
    OPTIONAL, /* absent reads as "" */
    REQUIRED,
};

/* A text member of the body; NULL if it is wrong. */
const char *call_text(const struct call *call, const char *key, enum presence presence,
                      size_t max_bytes, struct error *err);

/* A member of the body that is one of the choices of the resource's field of that name. */
const char *call_choice(const struct call *call, const char *key, const struct resource *resource,
                        struct error *err);

/* A member of the body that is a list of texts; NULL if it is wrong. Absent, it is empty. */
const json_t *call_texts(struct call *call, const char *key, enum presence presence,
                         size_t max_count, struct error *err);

/* A query parameter; NULL if it is absent. */
const char *call_parameter(const struct call *call, const char *name);

/* Leaves *number alone if the parameter is absent. */
bool call_number(const struct call *call, const char *name, int64_t least, int64_t most,
                 int64_t *number, struct error *err);
