/* What `audit verify` and `audit export` check the log with. The checking is the client's. */
#include "portal/audit/evidence_store.h"

#include "portal/audit/archived.h"
#include "portal/audit/evidence_store.h"
#include "portal/dispatch/handlers.h"

bool evidence_checkpoint(struct call *call, struct error *err)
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

/* From below zero, since lists would show a row that someone had put before the first event. */
bool evidence_chain(struct call *call, struct error *err)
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
