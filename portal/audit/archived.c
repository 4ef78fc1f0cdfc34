#include "portal/audit/archived.h"

#include "base/text.h"
#include "portal/audit/evidence_store.h"
#include "portal/dispatch/handlers.h"

#include <inttypes.h>

static bool starts_later(const struct term *term, const json_t *anchor)
{
    if (!term->field || term->negated)
        return false;
    if (term->field->kind == FIELD_TIME)
        return term->low > json_time(anchor, "until");
    return text_equal(term->field->name, "seq") && term->low > json_number(anchor, "seq");
}

bool archived_describe(const struct call *call, struct error *err)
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

bool archived_list(struct call *call, struct error *err)
{
    return rows_list(call, err) && archived_describe(call, err);
}

bool archived_check_stream(struct call *call, struct error *err)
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
