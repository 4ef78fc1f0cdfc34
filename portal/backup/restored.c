#include "portal/backup/restored.h"

#include "portal/backup/restore_store.h"
#include "portal/dispatch/handlers.h"

/* A laptop that asks who it is would take an answer to mean that it is let in. */
static bool grants_nothing(const struct call *call)
{
    const struct route *route = call->route;
    return route->locks_out || route->handler == exports_record ||
           ((route->mode == READS || route->mode == STREAMS) &&
            (route->audience == FOR_ANYONE || call->holder.kind == HOLDER_ADMIN));
}

bool restored_admit(const struct call *call, struct error *err)
{
    return grants_nothing(call) || store_check_not_waiting(call->store, err);
}

bool restored_describe(const struct call *call, struct error *err)
{
    if (store_check_not_waiting(call->store, err))
        return true;
    if (err->code != ERROR_RESTORE_PENDING)
        return false;
    json_object_set_new(call->reply, "waiting",
                        json_pack("{ssss}", "detail", err->cause, "fix", err->next));
    error_clear(err);
    return true;
}
