/* The routes of the audit log, and the periodic job that signs it. */
#include "api/model/filter.h"
#include "base/clock.h"
#include "base/text.h"
#include "portal/audit/evidence_store.h"
#include "portal/audit/store.h"
#include "portal/dispatch/router.h"
#include "portal/dispatch/rows.h"
#include "portal/jobs/scheduler.h"

#include <inttypes.h>
#include <string.h>

static bool starts_later(const struct term *term, const json_t *anchor)
{
    if (!term->field || term->negated)
        return false;
    if (term->field->kind == FIELD_TIME)
        return term->low > json_time(anchor, "until");
    return text_equal(term->field->name, "seq") && term->low > json_number(anchor, "seq");
}

/* Gives the reply `archived`: {seq, until}, unless `q` asks only for later events. */
static bool archived_describe(const struct call *call, struct error *err)
{
    AUTO_FILTER struct filter filter = {0};
    AUTO_JSON json_t *anchor = store_anchor(call->store, err);
    if (!json_is_object(anchor))
        return anchor != NULL;
    if (!rows_filter(call, &events_resource, &filter, err))
        return false;
    for (size_t i = 0; i < filter.count; i++)
        if (starts_later(&filter.terms[i], anchor))
            return true;
    json_object_set_new(call->reply, "archived",
                        json_pack("{sIss}", "seq", (json_int_t)json_number(anchor, "seq"), "until",
                                  json_text(anchor, "until")));
    return true;
}

static bool archived_list(struct call *call, struct error *err)
{
    return rows_list(call, err) && archived_describe(call, err);
}

/* Fails if the stream's next event has been archived. A new stream that was given no position
 * begins at the oldest event that is left. */
static bool archived_check_stream(struct call *call, struct error *err)
{
    AUTO_JSON json_t *anchor = store_anchor(call->store, err);
    const int64_t last = json_number(anchor, "seq");
    if (!anchor || call->stream.position >= last)
        return anchor != NULL;
    if (!call->stream.started && !call->last_event_id && !call_parameter(call, "after")) {
        call->stream.position = last;
        return true;
    }
    error_set(err, ERROR_ARCHIVED, "events %" PRId64 " to %" PRId64 " have been archived",
              call->stream.position + 1, last);
    return advise(err, "Take those from the archive, and go on with --after %" PRId64 ".", last);
}

/* The event stream, as Server-Sent Events. Each run reads on from the stream's position in the
 * store, so a reader that is slow or was away falls behind but never misses an event. */

enum {
    EVENTS_PER_RUN = 500,
    MOST_BACKLOG = 100,
};

/* `type` is NULL for an audit event, which is the stream's default type. */
static void send_message(struct call *call, const char *type, int64_t seq, const json_t *data)
{
    AUTO_FREE char *encoded = json_encode(data);
    if (type)
        buf_printf(&call->stream.text, "event: %s\n", type);
    buf_printf(&call->stream.text, "id: %s-%" PRId64 "\ndata: %s\n\n", store_epoch(call->store),
               seq, encoded);
}

static bool refuse_position(const char *position, int64_t last, struct error *err)
{
    error_set(err, ERROR_EPOCH_CHANGED,
              "event %s is not in this portal's log, which ends at %" PRId64, position, last);
    return advise(err, "The portal may have been restored from a backup. Start again from an "
                       "event that it has.");
}

static bool find_start(struct call *call, int64_t last, struct error *err)
{
    const char *text = call->last_event_id ? call->last_event_id : call_parameter(call, "after");
    if (!text) {
        int64_t backlog = 0;
        const bool valid = call_number(call, "backlog", 0, MOST_BACKLOG, &backlog, err);
        call->stream.position = GREATER(last - backlog, 0);
        return valid;
    }
    const char *dash = strrchr(text, '-');
    if (dash == text || !text_to_number(dash ? dash + 1 : text, &call->stream.position)) {
        error_set(err, ERROR_USAGE, "\"%.100s\" is not a place in the stream", text);
        return advise(err, "Give an event's seq, or the id of the last message received.");
    }
    AUTO_FREE char *epoch = dash ? xstrndup(text, (size_t)(dash - text)) : NULL;
    if ((epoch && !text_equal(epoch, store_epoch(call->store))) || call->stream.position > last)
        return refuse_position(text, last, err);
    return true;
}

static bool send_events(struct call *call, int64_t last, struct error *err)
{
    AUTO_FILTER struct filter filter = {0};
    if (!rows_filter(call, &events_resource, &filter, err))
        return false;
    if (call->stream.position == last)
        return true;
    if (call->stream.position > last) {
        AUTO_FREE char *position = xasprintf("%" PRId64, call->stream.position);
        return refuse_position(position, last, err);
    }
    filter_add_range(&filter, resource_field(&events_resource, "seq"), call->stream.position + 1,
                     INT64_MAX);
    struct selection selection = rows_visible(call, &events_resource);
    selection.filter = &filter;
    struct page_request request = {.limit = EVENTS_PER_RUN};
    sort_parse(&events_resource, NULL, &request.sort, err);
    AUTO_JSON json_t *page = store_page(call->store, &selection, &request, err);
    if (!page)
        return false;

    size_t i = 0;
    json_t *event = NULL;
    json_array_foreach (json_object_get(page, "rows"), i, event) {
        call->stream.position = json_number(event, "seq");
        send_message(call, NULL, call->stream.position, event);
    }
    call->stream.behind = *json_text(page, "next") != '\0';
    if (!call->stream.behind)
        call->stream.position = last;
    return true;
}

/* For a role that may not read events: only which of its lists may have changed. */
static bool send_changes(struct call *call, int64_t last, struct error *err)
{
    AUTO_STRLIST struct strlist types = {0};
    AUTO_STRLIST struct strlist sent = {0};
    if (!store_event_types_after(call->store, call->stream.position, &types, err))
        return false;
    for (size_t i = 0; i < types.count; i++) {
        const struct event_kind *kind = event_kind(event_type_named(types.items[i]));
        for (const struct resource *const *changed = kind->changes; *changed; changed++) {
            if (!roles_permit(call->holder.roles, (*changed)->permit) ||
                strlist_has(&sent, (*changed)->name))
                continue;
            strlist_add(&sent, (*changed)->name);
            AUTO_JSON json_t *data = json_pack("{ss}", "resource", (*changed)->name);
            send_message(call, "change", last, data);
        }
    }
    call->stream.position = last;
    return true;
}

static bool events_stream(struct call *call, struct error *err)
{
    struct stream_state *stream = &call->stream;
    const bool changes_only = text_equal(call_parameter(call, "changes"), "only");
    int64_t last = 0;
    if ((!changes_only && !roles_require(call->holder.roles, events_resource.permit, err)) ||
        !store_last_seq(call->store, &last, err) ||
        (!stream->started && !find_start(call, last, err)) ||
        (!changes_only && !archived_check_stream(call, err)) ||
        !(changes_only ? send_changes : send_events)(call, last, err))
        return false;

    if (stream->heartbeat_due || !stream->started) {
        AUTO_JSON json_t *data = json_pack("{sIss}", "seq", (json_int_t)stream->position, "time",
                                           clock_rfc3339_ms(store_now(call->store)).text);
        json_set_text(data, "authorities", call->notice);
        send_message(call, "heartbeat", stream->position, data);
    }
    stream->started = true;
    return true;
}

/* Recording an export in the audit log. The client fetches the rows through the list routes. */

static const struct route *route_that_lists(const struct router *router, const char *name,
                                            struct error *err)
{
    for (const struct route *route = router->routes; route->path; route++)
        if (route->method == GET && route->resource && text_equal(route->resource->name, name))
            return route;
    error_set(err, ERROR_USAGE, "there is no list of \"%s\"", name);
    error_set_next(err, "Name it as its route does, such as devices or events.");
    return NULL;
}

static bool exports_record(struct call *call, struct error *err)
{
    const char *name = call_text(call, "resource", REQUIRED, NAME_MAX_BYTES, err);
    const char *filter = name ? call_text(call, "filter", OPTIONAL, FILTER_MAX_BYTES, err) : NULL;
    const char *format = filter ? call_text(call, "format", OPTIONAL, NAME_MAX_BYTES, err) : NULL;
    const struct route *list = format ? route_that_lists(call->portal->router, name, err) : NULL;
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

/* What `audit verify` and `audit export` check the log with. The checking is the client's. */

static bool evidence_checkpoint(struct call *call, struct error *err)
{
    AUTO_FILTER struct filter filter = {0};
    const struct selection selection = {&events_resource, .filter = &filter};
    if (!rows_filter(call, &events_resource, &filter, err))
        return false;
    AUTO_JSON json_t *now = store_sign_events(call->store, &portal_keys(call->portal)->serving,
                                              &selection, json_text(call->query, "q"), err);
    json_t *kept = now ? store_last_checkpoint(call->store, err) : NULL;
    call->reply = kept ? json_pack("{sOsosssb}", "checkpoint", now, "last_kept", kept, "retired",
                                   portal_keys(call->portal)->retired, "has_rows", true)
                       : NULL;
    return kept &&
           json_object_set_new(call->reply, "anchor", store_anchor(call->store, err)) == 0 &&
           archived_describe(call, err);
}

/* Starts below zero, because lists would show a row that someone had inserted before the first
 * event. */
static bool evidence_chain(struct call *call, struct error *err)
{
    int64_t after = INT64_MIN;
    int64_t words_after = 0;
    if (!call_number(call, "after", 0, INT64_MAX, &after, err) ||
        !call_number(call, "words_after", 0, INT64_MAX, &words_after, err))
        return false;
    json_t *links = store_links(call->store, after, words_after, PAGE_MAX_ROWS, err);
    call->reply = links ? json_pack("{so}", "links", links) : NULL;
    return links && archived_describe(call, err);
}

/* Starts below zero, because `authorize` would accept a row that someone had inserted there. */
static bool audited_rows(struct call *call, struct error *err)
{
    int64_t from = INT64_MIN;
    if (!call_number(call, "from", INT64_MIN, INT64_MAX, &from, err))
        return false;
    const char *name = call_parameter(call, "resource");
    for (enum audited_kind kind = 0; kind < AUDITED_KIND_COUNT; kind++) {
        if (name && !text_equal(name, audited_kinds[kind].name))
            continue;
        call->reply = store_audited_rows(call->store, kind, from, err);
        return call->reply != NULL;
    }
    error_set(err, ERROR_USAGE, "the rows of \"%.100s\" are not compared with the audit log", name);
    return advise(err, "Ask for devices, users, admins or vms.");
}

const struct route audit_routes[] = {
    {GET, "/v1/events", LIST_BY(archived_list, events_resource)},
    {GET, "/v1/events/count", READS, rows_count, .resource = &events_resource, TAKES("q", "most")},
    {GET, "/v1/events/stream", STREAMS, events_stream, TAKES("q", "after", "backlog", "changes")},
    {GET, "/v1/events/{seq}", SHOW(events_resource)},
    {POST, "/v1/exports", WRITES, exports_record, FOR_STAFF, .grants_nothing = true},
    {GET, "/v1/audit/checkpoint", READS, evidence_checkpoint, .permit = PERMIT_VERIFY_AUDIT,
     TAKES("q")},
    {GET, "/v1/audit/chain", READS, evidence_chain, .permit = PERMIT_VERIFY_AUDIT, .bulky = true,
     TAKES("after", "words_after")},
    {GET, "/v1/audit/rows", READS, audited_rows, .permit = PERMIT_VERIFY_AUDIT, .bulky = true,
     TAKES("resource", "from")},
    {0},
};

static bool sign_log(struct job_state *job, struct error *err)
{
    job->delay = job->portal->settings.checkpoint_every;
    return store_keep_checkpoint(job->store, &portal_keys(job->portal)->serving, err);
}

const struct periodic_job audit_checkpoint_job = {sign_log, LANE_WRITE, .runs_last = true};
