#include "portal/diagnosis/tries.h"

#include "portal/devices/lineage.h"
#include "portal/enrollment/attempt.h"

enum try_stage call_failed_stage(const struct call *call, const struct error *failure)
{
    if (failure->code == ERROR_NONE || call->holder.kind != HOLDER_DEVICE ||
        call->holder.status != STATUS_ACTIVE)
        return TRY_NONE;
    return failure->code == ERROR_CERTIFICATE_EXPIRED ? TRY_CERTIFICATE : call->route->stage;
}

bool call_note_try(struct call *call, enum try_stage stage, struct try try, struct error *err)
{
    if (!call->body) /* the gate refused it before that was read */
        call->body = json_loads(call->raw_body, 0, NULL);
    try.presented = call->peer.not_after;
    return store_note_try(call->store, call->holder.id, stage, &try, err) &&
           (!json_object_get(call->body, "clock") ||
            store_note_clock_skew(call->store, call->holder.id, call_clock_skew(call), err));
}
