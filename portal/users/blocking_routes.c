/* What people add to the common routes: all that a suspension would cut, its receipts, and the
 * diagnosis. */
#include "api/model/email.h"
#include "portal/devices/store.h"
#include "portal/diagnosis/diagnosis.h"
#include "portal/dispatch/handlers.h"
#include "portal/staff/store.h"
#include "portal/users/blocking_store.h"
#include "portal/vms/store.h"

enum {
    MOST_STAFF_RECORDS = 10
};

bool people_resolve(struct call *call, struct error *err)
{
    if (!rows_resolve(call, err))
        return err->code == ERROR_NOT_FOUND &&
               advise(err, "%s\nFor staff who are not users, there is 'admins revoke'.", err->next);
    const json_t *rows = json_object_get(call->reply, "rows");
    const char *email =
        json_array_size(rows) == 1 ? json_text(json_array_get(rows, 0), "email") : "";
    AUTO_STRLIST struct strlist devices = {0};
    AUTO_STRLIST struct strlist vms = {0};
    AUTO_STRLIST struct strlist admins = {0};
    return store_devices_of(call->store, email, &devices, err) &&
           store_vms_of(call->store, email, &vms, err) &&
           store_admins_of(call->store, email, &admins, err) &&
           rows_attach(call, &devices_resource, &devices, call->reply, "devices", err) &&
           rows_attach(call, &vms_resource, &vms, call->reply, "vms", err) &&
           rows_attach(call, &admins_resource, &admins, call->reply, "admins", err);
}

/* Their own staff records, and the working ones that they added, which a block leaves alone. */
static bool add_staff(const struct call *call, json_t *user, struct error *err)
{
    AUTO_FREE char *filter = filter_exact("email", json_text(user, "email"));
    AUTO_STRLIST struct strlist added = {0};
    json_t *own = store_first_rows(call->store, rows_visible(call, &admins_resource), filter,
                                   "-added", MOST_STAFF_RECORDS + 1, err);
    json_object_set_new(user, "more_admins",
                        json_boolean(json_array_size(own) > MOST_STAFF_RECORDS));
    json_array_remove(own, MOST_STAFF_RECORDS);
    return json_object_set_new(user, "admins", own) == 0 &&
           store_admins_added_by(call->store, json_text(user, "email"), call->holder.id, &added,
                                 err) &&
           rows_attach(call, &admins_resource, &added, user, "has_added", err);
}

/* Gives each person the `devices` that were blocked with them or since, each with its receipt. */
static bool add_blocked_devices(const struct call *call, struct error *err)
{
    size_t i = 0;
    json_t *user = NULL;
    json_array_foreach (json_object_get(call->reply, "rows"), i, user) {
        AUTO_STRLIST struct strlist ids = {0};
        if (!store_devices_blocked_with(call->store, json_text(user, "email"), &ids, err) ||
            !rows_attach(call, &devices_resource, &ids, user, "devices", err) ||
            !devices_add_receipts(call, json_object_get(user, "devices"), err) ||
            !add_staff(call, user, err))
            return false;
    }
    return true;
}

bool people_block(struct call *call, struct error *err)
{
    return rows_change(call, err) && add_blocked_devices(call, err);
}

bool people_receipts(struct call *call, struct error *err)
{
    return rows_resolve_member(call, "ids", err) && add_blocked_devices(call, err);
}

bool people_diagnose(struct call *call, struct error *err)
{
    AUTO_FREE char *email = email_normalise(call->path_key, err);
    if (!email)
        return advise(err, "Find their address with 'sandbox-admin search NAME'.");
    call->reply = diagnose(call->store, call->portal, email, call_parameter(call, "device"), err);
    return call->reply != NULL;
}
