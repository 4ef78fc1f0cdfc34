/* The event stream, as Server-Sent Events. Each run reads on from the stream's position in the
 * store, so a reader that is slow or was away falls behind but never misses an event. */
#include "portal/audit/store.h"

#include "base/clock.h"
#include "base/text.h"
#include "portal/audit/archived.h"
#include "portal/dispatch/handlers.h"

#include <inttypes.h>
#include <string.h>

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

bool events_stream(struct call *call, struct error *err)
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
