#include "portal/audit/refusals.h"

#include "portal/audit/store.h"
#include "portal/devices/store.h"
#include "portal/enrollment/anonymous.h"

static const char *optional(const json_t *refusal, const char *key)
{
    return json_string_value(json_object_get(refusal, key));
}

bool refusal_log(struct store *store, const json_t *refusal, struct error *err)
{
    const int64_t log_rate = json_number(refusal, "log_rate");
    bool logged = true;
    if (log_rate && !store_count_anonymous_request(
                        store, log_rate, GREATER(json_number(refusal, "repeats"), 1), &logged, err))
        return false;
    if (!logged)
        return true;
    const struct actor by = {json_text(refusal, "actor"), .address = optional(refusal, "address")};
    json_t *detail = json_pack("{ss}", "reason", json_text(refusal, "reason"));
    const int64_t last_try = json_number(refusal, "last_try");
    if (json_number(refusal, "repeats")) {
        json_object_set_new(detail, "repeats", json_integer(json_number(refusal, "repeats")));
        json_object_set_new(detail, "last_try", json_from_time(last_try));
    }
    if (optional(refusal, "device"))
        json_set_text(detail, "request", json_text(refusal, "request"));
    const char *device = optional(refusal, "device");
    const struct event_draft draft = {EVENT_ACCESS_REFUSED,
                                      json_text(refusal, device ? "name" : "request"),
                                      optional(refusal, "user"), device, .detail = detail};
    return store_record(store, &by, draft, err) &&
           (!device || store_note_refused_device(store, device, by.address, last_try, err));
}
