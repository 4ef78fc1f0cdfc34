#include "portal/audit/rows_routes.h"

#include "base/text.h"
#include "portal/audit/store.h"

/* It starts below zero, since the gate would find a row that someone had put there. */
bool audited_rows(struct call *call, struct error *err)
{
    int64_t from = INT64_MIN;
    if (!call_number(call, "from", INT64_MIN, INT64_MAX, &from, err))
        return false;
    const char *name = call_parameter(call, "resource");
    for (enum audited_kind kind = 0; kind < AUDITED_KIND_COUNT; kind++) {
        if (name && !text_equal(name, audited_kinds[kind].name))
            continue;
        call->reply = store_audited_rows(call->store, kind, from, err);
        return call->reply != NULL;
    }
    error_set(err, ERROR_USAGE, "the rows of \"%.100s\" are not compared with the audit log", name);
    return advise(err, "Ask for devices, users, admins or vms.");
}
