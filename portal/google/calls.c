#include "portal/google/calls.h"

#include "api/model/billing_day.h"
#include "api/model/model_call.h"
#include "api/model/spend.h"
#include "base/fold.h"
#include "base/text.h"
#include "portal/audit/store.h"
#include "portal/google/source_store.h"
#include "portal/spend/locations.h"
#include "portal/spend/review.h"
#include "portal/users/store.h"

/* Whoever had the project then, or else the caller if that is a user. */
static bool find_person(struct store *store, const json_t *call, struct strlist *person,
                        struct error *err)
{
    AUTO_FREE char *caller = fold(json_text(call, "caller"));
    bool is_user = false;
    if (!store_project_owner(store, json_text(call, "project"),
                             billing_day(json_time(call, "time")), person, err) ||
        (person->count == 0 && !store_user_exists(store, caller, &is_user, err)))
        return false;
    if (is_user)
        strlist_add(person, caller);
    return true;
}

static json_t *detail_of(const json_t *call, bool outside, const char *importer)
{
    static const char *const kept[] = {"location", "model", "project", "caller", "method"};
    json_t *detail = json_object();
    json_set_text(detail, "called", clock_rfc3339_ms(json_time(call, "time")).text);
    for (size_t i = 0; i < COUNT(kept); i++)
        json_set_nonempty(detail, kept[i], json_text(call, kept[i]));
    if (json_number(call, "status"))
        json_object_set_new(detail, "status", json_integer(json_number(call, "status")));
    json_set_text(detail, "residency", outside ? "outside_allowed" : NULL);
    json_set_text(detail, "imported_by", importer);
    return detail;
}

/* A call that was refused used no model. */
static bool is_outside(const struct settings *settings, const json_t *call)
{
    const char *location = json_text(call, "location");
    return *location && !location_is_allowed(settings->allowed_locations, location) &&
           !text_equal(model_call_outcome(call), "refused");
}

static bool record(struct store *store, const struct settings *settings, const json_t *call,
                   const char *importer, struct error *err)
{
    AUTO_STRLIST struct strlist person = {0};
    if (!find_person(store, call, &person, err))
        return false;
    const char *user = person.count ? person.items[0] : NULL;
    const char *caller = *json_text(call, "caller") ? json_text(call, "caller") : "unknown";
    const char *address = json_text(call, "address");
    const bool outside = is_outside(settings, call);
    return store_record(store,
                        &(struct actor){user ? user : caller, .address = *address ? address : NULL},
                        (struct event_draft){EVENT_MODEL_CALLED, json_text(call, "model"), user,
                                             .detail = detail_of(call, outside, importer),
                                             .outcome = model_call_outcome(call)},
                        err) &&
           (!outside || review_location(store, settings, user ? user : UNATTRIBUTED,
                                        json_text(call, "location"), json_time(call, "time"), err));
}

/* A stream that breaks off says so only in its last entry. */
static json_t *failures_by_id(const json_t *calls)
{
    json_t *failures = json_object();
    size_t i = 0;
    json_t *call = NULL;
    json_array_foreach (calls, i, call)
        if (json_number(call, "status"))
            json_object_set(failures, json_text(call, "id"), call);
    return failures;
}

json_t *calls_record(struct store *store, const struct settings *settings, const json_t *calls,
                     const char *importer, struct error *err)
{
    AUTO_JSON json_t *failures = failures_by_id(calls);
    json_int_t added = 0;
    json_int_t outside = 0;
    size_t i = 0;
    const json_t *call = NULL;
    json_array_foreach (calls, i, call) {
        const json_t *failure = json_object_get(failures, json_text(call, "id"));
        const json_t *told = failure ? failure : call;
        bool is_new = false;
        if (!store_take_model_call(store, json_text(call, "id"), &is_new, err) ||
            (is_new && !record(store, settings, told, importer, err)))
            return NULL;
        added += is_new;
        outside += is_new && is_outside(settings, told);
    }
    return json_pack("{sIsIsI}", "added", added, "repeated",
                     (json_int_t)json_array_size(calls) - added, "outside", outside);
}
