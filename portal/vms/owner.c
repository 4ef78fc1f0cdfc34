#include "portal/vms/owner.h"

#include "base/text.h"
#include "portal/db/reserve.h"
#include "portal/dispatch/call.h"
#include "portal/query/list.h"
#include "portal/vms/store.h"

#include <strings.h>

static json_t *fetch_own(const struct call *call, const char *id, struct error *err)
{
    json_t *row = store_row(call->store, &(struct selection){.resource = &vms_resource}, id, err);
    json_set_text(row, "stopped_by", "");
    json_set_text(row, "stop_reason", "");
    return row;
}

json_t *owner_vms(const struct call *call, struct error *err)
{
    AUTO_STRLIST struct strlist ids = {0};
    AUTO_JSON json_t *vms = json_array();
    if (!store_vms_of(call->store, call->holder.email, &ids, err))
        return NULL;
    for (size_t i = 0; i < ids.count; i++)
        if (json_array_append_new(vms, fetch_own(call, ids.items[i], err)) != 0)
            return NULL;
    return json_incref(vms);
}

/* Someone else's VM gets the same answer as one that does not exist. */
static json_t *choose_vm(const json_t *vms, const char *wanted, struct error *err)
{
    AUTO_BUF struct buf names = {0};
    size_t i = 0;
    json_t *vm = NULL;
    json_array_foreach (vms, i, vm) {
        if (*wanted ? text_equal(wanted, json_text(vm, "id")) ||
                          strcasecmp(wanted, json_text(vm, "name")) == 0
                    : json_array_size(vms) == 1)
            return vm;
        buf_join(&names, ", ", json_text(vm, "name"));
    }
    if (names.length == 0) {
        error_set(err, ERROR_NOT_FOUND, "you have no sandbox VM");
        error_set_next(err, "Ask your helpdesk for one.");
        return NULL;
    }
    if (*wanted)
        error_set(err, ERROR_NOT_FOUND, "you have no VM called \"%s\"", wanted);
    else
        error_set(err, ERROR_AMBIGUOUS, "you have more than one VM");
    error_set_next(err, "Name one of yours: %s.", buf_text(&names));
    return NULL;
}

json_t *owner_choose_vm(const struct call *call, struct error *err)
{
    const char *wanted = call_text(call, "vm", OPTIONAL, NAME_MAX_BYTES, err);
    AUTO_JSON json_t *vms = wanted ? owner_vms(call, err) : NULL;
    return vms ? json_incref(choose_vm(vms, wanted, err)) : NULL;
}

static bool change_own(struct call *call, store_change_fn *make, json_t **row, struct error *err)
{
    AUTO_JSON json_t *before = *row;
    const struct change change = {&call->actor, json_text(before, "id"), .reason = ""};
    bool changed = false;
    *row = make(call->store, &change, &changed, err) ? fetch_own(call, change.id, err) : NULL;
    return *row != NULL;
}

bool owner_start_vm(struct call *call, json_t **row, struct error *err)
{
    return text_equal(json_text(*row, "stop"), "staff") ||
           change_own(call, store_start_vm, row, err);
}

static bool owner_start(struct call *call, struct error *err)
{
    call->reply = owner_choose_vm(call, err);
    if (!call->reply || !owner_start_vm(call, &call->reply, err))
        return false;
    if (text_equal(json_text(call->reply, "wanted"), "running"))
        return true;
    error_set(err, ERROR_CONFLICT, "%s was stopped by your security team",
              json_text(call->reply, "name"));
    return advise(err, "Only staff can start it again. Ask your helpdesk.");
}

static bool owner_stop(struct call *call, struct error *err)
{
    store_use_reserve(call->store);
    call->reply = owner_choose_vm(call, err);
    return call->reply && change_own(call, store_stop_own_vm, &call->reply, err);
}

const struct route vm_owner_routes[] = {
    {POST, "/v1/device/vms/start", WRITES, owner_start, .audience = FOR_DEVICE},
    {POST, "/v1/device/vms/stop", WRITES, owner_stop, .audience = FOR_DEVICE},
    {0},
};
