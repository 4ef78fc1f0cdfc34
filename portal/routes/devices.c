/* What devices add to the common routes: a preview of what a block would cut, and its receipt. */
#include "portal/store/devices.h"

#include "portal/routes/handlers.h"
#include "portal/store/admins.h"
#include "portal/store/receipts.h"
#include "portal/store/sessions.h"
#include "portal/store/vms.h"

enum {
    MOST_OTHERS = 10
};

static json_t *new_list(json_t *object, const char *key)
{
    json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

bool devices_resolve(struct call *call, struct error *err)
{
    if (!rows_resolve(call, err))
        return false;
    const json_t *rows = json_object_get(call->reply, "rows");
    const char *id = json_text(json_array_get(rows, 0), "id");
    const char *owner = json_text(json_array_get(rows, 0), "user");
    AUTO_STRLIST struct strlist others = {0};
    AUTO_STRLIST struct strlist vms = {0};
    AUTO_STRLIST struct strlist sessions = {0};
    AUTO_STRLIST struct strlist admins = {0};
    const bool sees_admins = roles_permit(call->holder.roles, admins_resource.permit);
    if (json_array_size(rows) == 1 &&
        (!store_other_devices(call->store, id, MOST_OTHERS, &others, err) ||
         (sees_admins && !store_admins_of(call->store, owner, &admins, err)) ||
         !store_vms_of(call->store, owner, &vms, err) ||
         !store_open_sessions_of(call->store, id, &sessions, err)))
        return false;
    return rows_fetch(call, &devices_resource, &others, new_list(call->reply, "others"), err) &&
           rows_fetch(call, &admins_resource, &admins, new_list(call->reply, "admins"), err) &&
           rows_fetch(call, &vms_resource, &vms, new_list(call->reply, "vms"), err) &&
           rows_fetch(call, &sessions_resource, &sessions, new_list(call->reply, "sessions"), err);
}

static bool add_receipt(const struct call *call, json_t *device, struct error *err)
{
    return json_object_set_new(device, "receipt",
                               store_receipt(call->store, json_text(device, "id"), err)) == 0;
}

static bool add_receipts(const struct call *call, struct error *err)
{
    const json_t *rows = json_object_get(call->reply, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!add_receipt(call, json_array_get(rows, i), err))
            return false;
    return rows || add_receipt(call, call->reply, err);
}

bool devices_block(struct call *call, struct error *err)
{
    return rows_change(call, err) && add_receipts(call, err);
}

bool devices_receipts(struct call *call, struct error *err)
{
    return rows_resolve_member(call, "ids", err) && add_receipts(call, err);
}
