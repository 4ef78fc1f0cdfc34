#include "portal/routes/restored.h"

#include "portal/routes/handlers.h"
#include "portal/store/admins.h"
#include "portal/store/devices.h"
#include "portal/store/people.h"
#include "portal/store/restores.h"
#include "portal/store/sessions.h"
#include "portal/store/vms.h"

static bool grants_nothing(const struct route *route)
{
    static store_change_fn *const takings[] = {
        store_revoke_device, store_hold_device, store_suspend_user, store_offboard_user,
        store_revoke_admin,  store_revoke_vm,   store_stop_vm,      store_end_session};
    for (size_t i = 0; i < COUNT(takings); i++)
        if (route->change == takings[i])
            return true;
    return route->handler == exports_record ||
           ((route->mode == READS || route->mode == STREAMS) && route->audience != FOR_DEVICE &&
            route->audience != FOR_VM);
}

bool restored_admit(const struct call *call, struct error *err)
{
    return grants_nothing(call->route) || store_check_not_waiting(call->store, err);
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
